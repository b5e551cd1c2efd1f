package poller

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/batches"
	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/store/index"
	"github.com/pgrank/pgrank/internal/verify/reconcile"
)

// sweepEvery is how often a sweep is due, or zero for never. Unless the user says, sweeps take at
// most a twentieth of the time.
func (x *polledIndex) sweepEvery() time.Duration {
	if x.SweepEvery != nil {
		return *x.SweepEvery
	}
	return max(10*time.Second, 20*x.swept)
}

func (x *polledIndex) beginSweep(ctx context.Context, c catalog.Consumer, now time.Time) error {
	x.sweep, x.swept = reconcile.NewPass(c, true, now), 0
	if err := x.sweep.Resume(ctx, x.conns.Target, c.WantedAsOf); err != nil {
		return err
	}
	return x.sweep.CheckBTrees(ctx, x.conns.Target)
}

// sweepPage repairs the rows of one page, or audits one. What an audit finds takes a repair.
func (x *polledIndex) sweepPage(ctx context.Context) error {
	defer func(began time.Time) { x.swept += time.Since(began) }(time.Now())
	pass := x.sweep
	if !pass.Cursor.Done {
		return x.look(ctx, func(s snapshot) error {
			return x.orSweepAll(ctx, s, x.write(ctx, func(tx pgx.Tx) error { return x.repairPage(ctx, tx, s) }))
		})
	}

	if !pass.Audit.Done {
		if err := pass.Audit.Next(ctx, x.conns.Target, x.writer.Consumer, &pass.Findings); err != nil {
			return err
		}
	}
	if pass.Drift() > 0 {
		x.Counters.Drift(x.writer.Consumer, pass.Drift())
		return catalog.ErrDrift
	} else if pass.Audit.Done {
		x.sweep = nil
	}
	return pass.Save(ctx, x.conns.Target)
}

func (x *polledIndex) repairPage(ctx context.Context, tx pgx.Tx, s snapshot) error {
	input := x.sweep.Input
	page, err := x.repair(ctx, tx, input, x.sweep.Cursor)
	if err != nil {
		return err
	}
	written := slices.DeleteFunc(page.Differences, func(d reconcile.Difference) bool { return d.Kind == reconcile.Extra })
	if len(written) > 0 && !s.attached {
		if missed, err := index.Unpolled(s.Since(s.offsets[input]))(ctx, x.inputs[input].Source, written); err != nil {
			return err
		} else if len(missed) > 0 {
			x.Counters.Drift(x.writer.Consumer, int64(len(missed)))
			x.Log.Warn("a sweep repaired rows that no poll would have read", "index", x.writer.Name, "rows", len(missed))
		}
	}
	x.sweep.MoveTo(x.writer.Consumer, page.Next)
	return x.sweep.Save(ctx, x.conns.Target)
}

// sweepInput repairs all the rows of an input.
func (x *polledIndex) sweepInput(ctx context.Context, tx pgx.Tx, input int) (err error) {
	for page := (reconcile.Page{}); !page.Next.Done && err == nil; {
		page, err = x.repair(ctx, tx, input, page.Next)
	}
	return err
}

// repair writes what differs in the page of an input that starts at a cursor.
func (x *polledIndex) repair(ctx context.Context, tx pgx.Tx, input int, from reconcile.Cursor) (reconcile.Page, error) {
	page, err := x.inputs[input].Next(ctx, from)
	if err != nil {
		return page, err
	}
	var folder batches.Folder
	for _, d := range page.Differences {
		d.Undo(&folder, batches.Time(x.writer.Position))
	}
	return page, x.writer.Store(ctx, tx, input, folder.Take())
}
