package poller

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/failure"
	"github.com/pgrank/pgrank/internal/source"
	"github.com/pgrank/pgrank/internal/source/poll"
	"github.com/pgrank/pgrank/internal/source/scan"
	"github.com/pgrank/pgrank/internal/store/index"
	"github.com/pgrank/pgrank/internal/verify/reconcile"
)

// A polledIndex writes one index: by polls, and by sweeps, which reconcile it in place and so find
// the deleted rows. Each poll and each page of a sweep takes its snapshot after the last has been
// stored, so neither can bring an older row back.
type polledIndex struct {
	*Config
	conns  database.Pair
	writer *index.Writer
	inputs []*reconcile.Comparison // nil until the tables have been seen

	awaited bool      // somebody waits for the outcome of this turn
	polled  time.Time // when the last poll ended

	sweep *reconcile.Pass // nil between sweeps
	swept time.Duration   // the work that the latest sweep has been
}

var errNoOffset = failure.Repair.New("its offset cannot be read")

// turn does what is due of one poll and one page of a sweep, and returns when there will be more to do.
func (x *polledIndex) turn(ctx context.Context, c catalog.Consumer) (due time.Time, err error) {
	x.awaited = c.CurrentAsOf.Before(c.WantedAsOf) || c.ReconciledAsOf.Before(c.WantedAsOf)
	if c.CurrentAsOf.Before(c.WantedAsOf) || !x.OnRequest && time.Since(x.polled) >= x.PollEvery {
		err = x.poll(ctx)
	} else if wanted := x.writer.Due(); !wanted.IsZero() && time.Now().After(wanted) {
		err = x.settle(ctx)
	}
	if err != nil {
		return due, err
	}
	if x.sweep == nil {
		now, err := source.Now(ctx, x.conns.Source)
		if err != nil {
			return due, err
		}
		every := x.sweepEvery()
		if c.ReconciledAsOf.Before(c.WantedAsOf) || !x.OnRequest && every > 0 && now.Sub(c.ReconciledAsOf) >= every {
			if err := x.beginSweep(ctx, c, now); err != nil {
				return due, err
			}
		}
	}
	switch {
	case x.sweep != nil:
		return time.Now(), x.sweepPage(ctx)
	case x.OnRequest:
		return time.Now().Add(x.Tick), nil
	}
	due = x.polled.Add(x.PollEvery)
	if wanted := x.writer.Due(); !wanted.IsZero() && wanted.Before(due) {
		due = wanted
	}
	return due, nil
}

// PollOnce applies one poll to an index that the caller has claimed.
func (c *Config) PollOnce(ctx context.Context, conns database.Pair, claim *catalog.Claim) error {
	return (&polledIndex{Config: c, conns: conns, writer: &index.Writer{Claim: claim}, awaited: true}).poll(ctx)
}

// giveUp has the index failed or repaired.
func (x *polledIndex) giveUp(ctx context.Context, cause error) error {
	if cause = x.writer.Reconsider(ctx, x.conns, "", cause); failure.Of(cause) == failure.Retry {
		return cause
	}
	return x.writer.GiveUp(ctx, x.conns.Target, x.Log, cause)
}

// A snapshot is the index's tables in the open transaction on the source.
type snapshot struct {
	poll.Moment
	catalog.TableCheck
	tables  []scan.Table
	offsets poll.Offsets // as they are stored
	// attached says that the new partitions may have rows from before the offsets.
	attached bool
}

// look runs work in a new snapshot of the source, if the index still follows from that.
func (x *polledIndex) look(ctx context.Context, work func(snapshot) error) (err error) {
	var s snapshot
	if s.offsets, err = poll.Decode(x.writer.Poll); err != nil || len(s.offsets) != len(x.writer.Inputs) {
		return errNoOffset
	}
	var tx pgx.Tx
	if tx, s.Moment, err = poll.Begin(ctx, x.conns.Source, x.LookBack); err != nil {
		return err
	}
	defer tx.Rollback(ctx) //nolint:errcheck // it only read, and a broken connection fails the next look
	if !s.Follows(x.writer.Lineage, s.offsets[0]) {
		return catalog.ErrOtherSource
	}
	if s.TableCheck, err = x.writer.CheckTables(ctx, x.conns, ""); err != nil {
		return err
	} else if s.Partitions.AnyGone() {
		return catalog.ErrPartitionsChanged
	} else if s.Partitions.Any() {
		empty, err := x.writer.CheckNewPartitions(ctx, x.conns.Source, s.TableCheck)
		if s.attached = !empty; err != nil {
			return err
		}
	}
	if s.tables, err = scan.FindAll(ctx, x.conns.Source, s.Facts); err != nil {
		return err
	}
	if !slices.EqualFunc(x.inputs, s.tables, func(c *reconcile.Comparison, t scan.Table) bool { return c.Source.Name() == t.Name }) {
		if x.inputs, err = index.NewComparisons(ctx, x.conns, x.writer.Consumer, s.tables, 2*x.BatchBytes); err != nil {
			return err
		}
	}
	return work(s)
}

// write runs work in a transaction that readers will see.
func (x *polledIndex) write(ctx context.Context, work func(pgx.Tx) error) error {
	before := x.writer.Consumer
	err := pgx.BeginFunc(ctx, x.conns.Target, func(tx pgx.Tx) error {
		if err := x.writer.MoveTo(ctx, tx, x.writer.Position, time.Time{}, x.awaited); err != nil {
			return err
		} else if err := work(tx); err != nil {
			return err
		}
		return x.writer.Finish(ctx, tx)
	})
	if err != nil {
		x.writer.Consumer = before
		x.writer.RolledBack()
	}
	return err
}
