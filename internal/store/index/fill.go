package index

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/batches"
	"github.com/pgrank/pgrank/internal/build"
	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/monitor"
	"github.com/pgrank/pgrank/internal/stream"
	"github.com/pgrank/pgrank/internal/verify/reconcile"
)

// A fill brings the side tables to a snapshot, by applying what differs.
//
// An index that still answers is repaired in one transaction. One that does not commits each
// batch, so that an interrupted build keeps its rows.
type fill struct {
	*build.Snapshot
	writer *Writer
	inputs []*reconcile.Comparison

	tx     pgx.Tx
	folder batches.Folder // of one input at a time
	meter  monitor.Meter
}

// Fill copies the rows into side tables that are empty, and otherwise compares them.
func (Store) Fill(ctx context.Context, snapshot *build.Snapshot) (_ stream.Writer, err error) {
	f := &fill{Snapshot: snapshot, writer: &Writer{Claim: snapshot.Claim}}
	if f.inputs, err = NewComparisons(ctx, f.Conns, f.Claim.Consumer, f.Tables, f.BatchBytes); err != nil {
		return nil, err
	}
	f.meter = f.NewMeter()
	defer f.meter.Close()
	return f.writer, f.run(ctx)
}

// stepBytes is the size of a batch. One that is not read from a stream gains little by being large.
func stepBytes(batchBytes int) int { return min(batchBytes/2, 4<<20) }

func (f *fill) run(ctx context.Context) error {
	empty, err := f.prepare(ctx)
	if err != nil {
		return err
	}
	rows := make([]int64, len(f.inputs))
	for input := range f.inputs {
		before := f.Read
		if !empty[input] {
			err = f.compare(ctx, input)
		} else if err = f.keep(ctx); err == nil {
			err = f.copy(ctx, input)
		}
		if err != nil {
			return err
		}
		rows[input] = f.Read - before
	}

	if err := f.Release(ctx); err != nil {
		return err
	}
	for input := range f.inputs {
		if err := f.writer.endRefill(ctx, f.tx, input, rows[input]); err != nil {
			return err
		}
	}
	if err := f.Record(ctx, f.tx); err != nil {
		return err
	}
	f.writer.reached = moment{AsOf: f.AsOf, Awaited: true}
	if err := f.writer.Finish(ctx, f.tx); err != nil {
		return err
	}
	return f.tx.Commit(ctx)
}

// prepare reports for each input whether it has no rows to compare with. It keeps the groups and the tree if they
// are sound. Changes cannot repair them if they are not.
func (f *fill) prepare(ctx context.Context) (empty []bool, err error) {
	if err := f.begin(ctx); err != nil {
		return nil, err
	}
	empty = make([]bool, len(f.inputs))
	for input := range f.inputs {
		if f.FromScratch {
			f.folder.Truncate()
			if err := f.flush(ctx, input); err != nil {
				return nil, err
			}
		}
		if empty[input], err = f.writer.beginRefill(ctx, f.tx, input); err != nil {
			return nil, err
		}
	}
	if slices.Contains(empty, true) { // which has dropped the tree already
		return empty, nil
	}
	sound, err := reconcile.Sound(ctx, f.Conns.Target, f.Claim.Consumer)
	if err == nil && !sound {
		err = f.writer.uncount(ctx, f.tx)
	}
	return empty, err
}

func (f *fill) compare(ctx context.Context, input int) (err error) {
	for page := (reconcile.Page{}); !page.Next.Done; {
		if page, err = f.inputs[input].Next(ctx, page.Next); err != nil {
			return err
		}
		for _, d := range page.Differences {
			d.Undo(&f.folder, batches.Time(f.Position))
		}
		f.Read, f.Written = f.Read+int64(page.Rows), f.Written+int64(len(page.Differences))
		_ = f.meter.Add(page.Rows)
		if f.folder.Size() < stepBytes(f.BatchBytes) {
			continue
		} else if err := f.flush(ctx, input); err != nil {
			return err
		} else if err := f.keep(ctx); err != nil {
			return err
		}
	}
	return f.flush(ctx, input)
}

func (f *fill) begin(ctx context.Context) (err error) {
	if f.tx, err = f.Conns.Target.Begin(ctx); err != nil {
		return fmt.Errorf("begin a batch: %w", err)
	}
	return f.writer.Hold(ctx, f.tx)
}

func (f *fill) flush(ctx context.Context, input int) error {
	return f.writer.Store(ctx, f.tx, input, f.folder.Take())
}

// keep commits what has been written, unless readers would see that.
func (f *fill) keep(ctx context.Context) error {
	if f.writer.State == catalog.Stale {
		return nil
	}
	if err := f.tx.Commit(ctx); err != nil {
		return err
	}
	return f.begin(ctx)
}
