package poller

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/batches"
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
	source *scan.Side // nil until the table has been seen

	polled time.Time // when the last poll ended

	sweep      *reconcile.Pass // nil between sweeps
	comparison *reconcile.Comparison
	swept      time.Duration // the work that the latest sweep has been
}

var errNoOffset = failure.Repair.New("its offset cannot be read")

// turn does what is due of one poll and one page of a sweep, and returns when there will be more to do.
func (x *polledIndex) turn(ctx context.Context, c catalog.Consumer) (due time.Time, err error) {
	if c.CurrentAsOf.Before(c.WantedAsOf) || !x.OnRequest && time.Since(x.polled) >= x.PollEvery {
		if err := x.poll(ctx); err != nil {
			return due, err
		}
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
	return x.polled.Add(x.PollEvery), nil
}

// PollOnce applies one poll to an index that the caller has claimed.
func (c *Config) PollOnce(ctx context.Context, conns database.Pair, claim *catalog.Claim) error {
	return (&polledIndex{Config: c, conns: conns, writer: &index.Writer{Claim: claim}}).poll(ctx)
}

// sweepEvery is how often a sweep is due, or zero for never. Unless the user says, sweeps take at
// most a twentieth of the time.
func (x *polledIndex) sweepEvery() time.Duration {
	if x.SweepEvery != nil {
		return *x.SweepEvery
	}
	return max(10*time.Second, 20*x.swept)
}

// look runs work in a new snapshot of the source, if the index still follows from that.
func (x *polledIndex) look(ctx context.Context, work func(poll.Moment, scan.Table, poll.Offset) error) error {
	offset, err := poll.Decode(x.writer.Poll)
	if err != nil {
		return errNoOffset
	}
	snapshot, moment, err := poll.Begin(ctx, x.conns.Source, x.LookBack)
	if err != nil {
		return err
	}
	defer snapshot.Rollback(ctx) //nolint:errcheck // it only read, and a broken connection fails the next look
	if !moment.Follows(x.writer.Lineage, offset) {
		return catalog.ErrOtherSource
	}
	if err := x.writer.CheckTable(ctx, x.conns.Source, ""); err != nil {
		return err
	}
	table, err := scan.Find(ctx, x.conns.Source, x.writer.TableOID)
	if err != nil {
		return err
	}
	if x.source == nil || x.source.Name() != table.Name {
		if x.source, err = scan.Source(ctx, x.conns, x.writer.Consumer, table); err != nil {
			return err
		}
	}
	return work(moment, table, offset)
}

func (x *polledIndex) poll(ctx context.Context) error {
	defer func() { x.polled = time.Now() }()
	return x.look(ctx, func(moment poll.Moment, table scan.Table, from poll.Offset) error {
		p := poll.Poll{Moment: moment, Source: x.source, File: table.File, Identity: x.writer.Identity, BatchBytes: x.BatchBytes}
		return p.Run(ctx, from, func(changes *batches.Changes, to poll.Offset) error {
			if x.Counters.Changes(x.writer.Consumer, changes.Len(), changes.Len()); changes.Len() > 0 {
				defer func(began time.Time) { x.Counters.Batch(time.Since(began)) }(time.Now())
			}
			return pgx.BeginFunc(ctx, x.conns.Target, func(tx pgx.Tx) error {
				if err := x.writer.Advance(ctx, tx, to.LSN, to.AsOf); err != nil {
					return err
				}
				if err := x.writer.SetPoll(ctx, tx, to.Encode()); err != nil {
					return err
				}
				return x.apply(ctx, tx, changes)
			})
		})
	})
}

func (x *polledIndex) apply(ctx context.Context, tx pgx.Tx, changes *batches.Changes) error {
	if err := x.writer.Store(ctx, tx, changes); err != nil {
		return err
	}
	return x.writer.Finish(ctx, tx)
}

func (x *polledIndex) beginSweep(ctx context.Context, c catalog.Consumer, now time.Time) error {
	x.sweep, x.swept = reconcile.NewPass(c, true, now), 0
	return x.sweep.Resume(ctx, x.conns.Target, c.WantedAsOf)
}

// sweepPage repairs the rows of one page, or audits one. What an audit finds takes a repair.
func (x *polledIndex) sweepPage(ctx context.Context) error {
	defer func(began time.Time) { x.swept += time.Since(began) }(time.Now())
	if !x.sweep.Cursor.Done {
		return x.look(ctx, func(moment poll.Moment, _ scan.Table, offset poll.Offset) error {
			return pgx.BeginFunc(ctx, x.conns.Target, func(tx pgx.Tx) error { return x.repairPage(ctx, tx, index.Unpolled(moment.Since(offset))) })
		})
	}

	pass := x.sweep
	if err := pass.Audit.Next(ctx, x.conns.Target, x.writer.Consumer, &pass.Findings); err != nil {
		return err
	} else if pass.Drift() > 0 {
		x.Counters.Drift(x.writer.Consumer, pass.Drift())
		return catalog.ErrDrift
	} else if pass.Audit.Done {
		x.sweep = nil
	}
	return pass.Save(ctx, x.conns.Target)
}

func (x *polledIndex) repairPage(ctx context.Context, tx pgx.Tx, unpolled index.DriftFilter) (err error) {
	if err := x.writer.Hold(ctx, tx); err != nil {
		return err
	}
	if x.comparison == nil || x.comparison.Source != x.source {
		if x.comparison, err = index.NewComparison(ctx, x.conns.Target, x.writer.Consumer, x.source, 2*x.BatchBytes); err != nil {
			return err
		}
	}
	page, err := x.comparison.Next(ctx, x.sweep.Cursor)
	if err != nil {
		return err
	}
	var folder batches.Folder
	for _, d := range page.Differences {
		d.Undo(&folder, batches.Time(x.writer.Position))
	}
	if err := x.apply(ctx, tx, folder.Take()); err != nil {
		return err
	}
	written := slices.DeleteFunc(page.Differences, func(d reconcile.Difference) bool { return d.Kind == reconcile.Extra })
	if len(written) > 0 {
		if missed, err := unpolled(ctx, x.source, written); err != nil {
			return err
		} else if len(missed) > 0 {
			x.Counters.Drift(x.writer.Consumer, int64(len(missed)))
			x.Log.Warn("a sweep repaired rows that no poll would have read", "index", x.writer.Name, "rows", len(missed))
		}
	}
	x.sweep.Cursor = page.Next
	return x.sweep.Save(ctx, x.conns.Target)
}
