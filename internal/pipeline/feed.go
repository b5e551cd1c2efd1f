package pipeline

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/batches"
	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/source/poll"
	"github.com/pgrank/pgrank/internal/source/scan"
	indexing "github.com/pgrank/pgrank/internal/store/index"
	"github.com/pgrank/pgrank/internal/verify/reconcile"
)

// A feed writes one polled index: by polls, and by sweeps, which reconcile it in place and so find
// the deleted rows. Each poll and each page of a sweep takes its snapshot after the last has been
// stored, so neither can bring an older row back.
type feed struct {
	Options
	conns  database.Pair
	writer *indexing.Writer
	source *scan.Side // nil until the table has been seen

	polled time.Time // when the last poll ended

	sweep      *reconcile.Pass // nil between sweeps
	comparison *reconcile.Comparison
	swept      time.Duration // the work that the latest sweep has been
}

// sweepEvery is how often a sweep is due, or zero for never. Unless the user says, sweeps take at
// most a twentieth of the time.
func (f *feed) sweepEvery() time.Duration {
	if f.ReconcileEvery != nil {
		return *f.ReconcileEvery
	}
	return max(10*time.Second, 20*f.swept)
}

// look runs work in a new snapshot of the source, if the index still follows from that.
func (f *feed) look(ctx context.Context, work func(poll.Moment, scan.Table, poll.Offset) error) error {
	offset, err := poll.Decode(f.writer.Poll)
	if err != nil {
		return errNoOffset
	}
	snapshot, moment, err := poll.Begin(ctx, f.conns.Source, f.LookBack)
	if err != nil {
		return err
	}
	defer snapshot.Rollback(ctx) //nolint:errcheck // it only read, and a broken connection fails the next look
	if !moment.Follows(f.writer.Lineage, offset) {
		return errOtherSource
	}
	if err := checkTable(ctx, f.conns.Source, f.writer.Consumer, ""); err != nil {
		return err
	}
	table, err := scan.Sight(ctx, f.conns.Source, f.writer.TableOID)
	if err != nil {
		return err
	}
	if f.source == nil || f.source.Name() != table.Name {
		if f.source, err = scan.Source(ctx, f.conns, f.writer.Name, table); err != nil {
			return err
		}
	}
	return work(moment, table, offset)
}

func (f *feed) poll(ctx context.Context) error {
	defer func() { f.polled = time.Now() }()
	return f.look(ctx, func(moment poll.Moment, table scan.Table, from poll.Offset) error {
		p := poll.Poll{Moment: moment, Source: f.source, File: table.File, Identity: f.writer.Identity, BatchBytes: f.stepBytes()}
		return p.Run(ctx, from, func(changes *batches.Changes, to poll.Offset) error {
			if f.Counters.Changes(f.writer.Consumer, changes.Len(), changes.Len()); changes.Len() > 0 {
				defer func(began time.Time) { f.Counters.Batch(time.Since(began)) }(time.Now())
			}
			return pgx.BeginFunc(ctx, f.conns.Target, func(tx pgx.Tx) error {
				if err := f.writer.Advance(ctx, tx, to.LSN, to.AsOf); err != nil {
					return err
				}
				if err := f.writer.SetPoll(ctx, tx, to.Encode()); err != nil {
					return err
				}
				return f.apply(ctx, tx, changes)
			})
		})
	})
}

func (f *feed) apply(ctx context.Context, tx pgx.Tx, changes *batches.Changes) error {
	if err := f.writer.Apply(ctx, tx, changes); err != nil {
		return err
	}
	return f.writer.Settle(ctx, tx)
}

func (f *feed) beginSweep(ctx context.Context, index catalog.Consumer, now time.Time) error {
	f.sweep, f.swept = reconcile.NewPass(index, true, now), 0
	return f.sweep.Resume(ctx, f.conns.Target, index.WantedAsOf)
}

// sweepPage mends the rows of one page, or audits one. What an audit finds takes a repair.
func (f *feed) sweepPage(ctx context.Context) error {
	defer func(began time.Time) { f.swept += time.Since(began) }(time.Now())
	if !f.sweep.Cursor.Done {
		return f.look(ctx, func(moment poll.Moment, _ scan.Table, offset poll.Offset) error {
			return pgx.BeginFunc(ctx, f.conns.Target, func(tx pgx.Tx) error { return f.mendPage(ctx, tx, pollLag(moment.Since(offset))) })
		})
	}

	pass := f.sweep
	if err := pass.Audit.Next(ctx, f.conns.Target, f.writer.Consumer, &pass.Findings); err != nil {
		return err
	} else if pass.Drift() > 0 {
		f.Counters.Drift(f.writer.Consumer, pass.Drift())
		return errDrift
	} else if pass.Audit.Done {
		f.sweep = nil
	}
	return pass.Save(ctx, f.conns.Target)
}

func (f *feed) mendPage(ctx context.Context, tx pgx.Tx, unpolled lag) (err error) {
	if err := f.writer.Hold(ctx, tx); err != nil {
		return err
	}
	if f.comparison == nil || f.comparison.Source != f.source {
		if f.comparison, err = f.newComparison(ctx, f.conns.Target, f.writer.Consumer, f.source); err != nil {
			return err
		}
	}
	page, err := f.comparison.Next(ctx, f.sweep.Cursor)
	if err != nil {
		return err
	}
	var folder batches.Folder
	for _, d := range page.Differences {
		d.Mend(&folder, batches.Time(f.writer.Position))
	}
	if err := f.apply(ctx, tx, folder.Take()); err != nil {
		return err
	}
	written := slices.DeleteFunc(page.Differences, func(d reconcile.Difference) bool { return d.Kind == reconcile.Extra })
	if len(written) > 0 {
		if missed, err := unpolled(ctx, f.source, written); err != nil {
			return err
		} else if len(missed) > 0 {
			f.Counters.Drift(f.writer.Consumer, int64(len(missed)))
			f.Log.Warn("a sweep mended rows that no poll would have read", "index", f.writer.Name, "rows", len(missed))
		}
	}
	f.sweep.Cursor = page.Next
	return f.sweep.Save(ctx, f.conns.Target)
}
