package index

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/batches"
	"github.com/pgrank/pgrank/internal/build"
	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/monitor"
	"github.com/pgrank/pgrank/internal/source/scan"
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
	source *scan.Side

	tx     pgx.Tx
	folder batches.Folder
	meter  monitor.Meter
}

// Fill copies the rows into side tables that are empty, and otherwise compares them.
func (Store) Fill(ctx context.Context, snapshot *build.Snapshot) (_ stream.Writer, err error) {
	f := &fill{Snapshot: snapshot, writer: &Writer{Claim: snapshot.Claim}}
	if f.source, err = scan.Source(ctx, f.Conns, f.Claim.Consumer, f.Table); err != nil {
		return nil, err
	}
	f.meter = f.NewMeter()
	defer f.meter.Close()
	return f.writer, f.run(ctx)
}

// stepBytes is the size of a batch. One that is not read from a stream gains little by being large.
func (f *fill) stepBytes() int { return min(f.BatchBytes/2, 4<<20) }

func (f *fill) run(ctx context.Context) error {
	if err := f.begin(ctx); err != nil {
		return err
	}
	if f.FromScratch {
		f.folder.Truncate()
		if err := f.flush(ctx); err != nil {
			return err
		}
	}
	empty, err := f.writer.beginRefill(ctx, f.tx)
	if err != nil {
		return err
	}
	if !empty {
		err = f.compare(ctx)
	} else if err = f.keep(ctx); err == nil {
		err = f.copy(ctx)
	}
	if err != nil {
		return err
	}

	if err := f.Release(ctx); err != nil {
		return err
	}
	if err := f.flush(ctx); err != nil {
		return err
	}
	if err := f.writer.endRefill(ctx, f.tx, f.Read); err != nil {
		return err
	}
	if err := f.Record(ctx, f.tx); err != nil {
		return err
	}
	return f.tx.Commit(ctx)
}

// compare keeps the groups and the tree if they are sound. Changes cannot repair them if they are not.
func (f *fill) compare(ctx context.Context) error {
	sound, err := reconcile.Sound(ctx, f.Conns.Target, f.Claim.Consumer)
	if err == nil && !sound {
		err = f.writer.uncount(ctx, f.tx)
	}
	if err != nil {
		return err
	}
	comparison, err := NewComparison(ctx, f.Conns.Target, f.Claim.Consumer, f.source, f.BatchBytes)
	if err != nil {
		return err
	}
	for page := (reconcile.Page{}); !page.Next.Done; {
		if page, err = comparison.Next(ctx, page.Next); err != nil {
			return err
		}
		for _, d := range page.Differences {
			d.Undo(&f.folder, batches.Time(f.Position))
		}
		f.Read, f.Written = f.Read+int64(page.Rows), f.Written+int64(len(page.Differences))
		_ = f.meter.Add(page.Rows)
		if f.folder.Size() < f.stepBytes() {
			continue
		} else if err := f.flush(ctx); err != nil {
			return err
		} else if err := f.keep(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (f *fill) begin(ctx context.Context) (err error) {
	if f.tx, err = f.Conns.Target.Begin(ctx); err != nil {
		return fmt.Errorf("begin a batch: %w", err)
	}
	return f.writer.Hold(ctx, f.tx)
}

func (f *fill) flush(ctx context.Context) error { return f.writer.Store(ctx, f.tx, f.folder.Take()) }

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
