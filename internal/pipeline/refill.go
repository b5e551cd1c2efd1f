package pipeline

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/batches"
	"github.com/pgrank/pgrank/internal/reconcile"
	"github.com/pgrank/pgrank/internal/scan"
	"github.com/pgrank/pgrank/logical"
	"github.com/pgrank/pgrank/rank"
)

// A refill brings the side tables to a snapshot, by applying what differs.
//
// An index that still answers is repaired in one transaction. One that does not commits each
// batch, so that an interrupted build keeps its rows.
type refill struct {
	*job
	snapshot pgx.Tx
	position logical.LSN
	located  rank.Table
	table    scan.Table
	source   *scan.Side

	tx     pgx.Tx
	folder batches.Folder
	meter  Meter
}

// newRefill makes sure that the snapshot has the table that the index was fitted to.
func newRefill(ctx context.Context, j *job, snapshot pgx.Tx, position logical.LSN) (_ *refill, err error) {
	r := &refill{job: j, snapshot: snapshot, position: position}
	if r.located, err = j.writer.Locate(ctx, j.conns.Source, j.installed.Publication()); err != nil {
		return nil, err
	}
	if description, err := r.located.Describe(ctx, j.conns.Source); err != nil {
		return nil, err
	} else if string(description) != string(j.description) {
		return nil, scan.ErrMoved
	}
	if r.table, err = scan.Sight(ctx, j.conns.Source, r.located.OID); err != nil {
		return nil, err
	}
	r.source, err = scan.Source(ctx, j.conns, j.writer.Name, r.table)
	return r, err
}

// run ends the snapshot's transaction. It calls last in the final one on the target.
func (r *refill) run(ctx context.Context, asOf time.Time, last func(pgx.Tx) error) error {
	r.meter = r.Meter(r.writer.Name, r.table.Rows)
	defer r.meter.Close()

	if err := r.begin(ctx); err != nil {
		return err
	}
	if r.fromScratch {
		r.folder.Truncate()
		if err := r.flush(ctx); err != nil {
			return err
		}
	}
	empty, err := r.writer.BeginRefill(ctx, r.tx)
	if err != nil {
		return err
	}
	if empty {
		err = r.copy(ctx)
	} else {
		err = r.compare(ctx)
	}
	if err != nil {
		return err
	}

	// Queries go by the columns' latest names, which DDL between two pages can have changed.
	if err := r.snapshot.Commit(ctx); err != nil {
		return err
	} else if now, err := r.writer.Locate(ctx, r.conns.Source, r.installed.Publication()); err != nil {
		return err
	} else if now.Fingerprint != r.located.Fingerprint {
		return scan.ErrMoved
	}

	if err := r.flush(ctx); err != nil {
		return err
	}
	if err := r.writer.EndRefill(ctx, r.tx, r.rows, r.lineage, r.located, asOf); err != nil {
		return err
	}
	if err := r.writer.Advance(ctx, r.tx, r.position, asOf); err != nil {
		return err
	}
	if err := last(r.tx); err != nil {
		return err
	}
	return r.tx.Commit(ctx)
}

// compare keeps the groups and the tree if they are sound. Changes cannot mend them if they are not.
func (r *refill) compare(ctx context.Context) error {
	sound, err := reconcile.Sound(ctx, r.conns.Target, r.writer.Index)
	if err == nil && !sound {
		err = r.writer.Uncount(ctx, r.tx)
	}
	if err != nil {
		return err
	}
	comparison, err := r.newComparison(ctx, r.conns.Target, r.writer.Index, r.source)
	if err != nil {
		return err
	}
	for page := (reconcile.Page{}); !page.Next.Done; {
		if page, err = comparison.Next(ctx, page.Next); err != nil {
			return err
		}
		for _, d := range page.Differences {
			d.Mend(&r.folder, batches.Time(r.position))
		}
		r.rows, r.differences = r.rows+int64(page.Rows), r.differences+int64(len(page.Differences))
		_ = r.meter.Add(page.Rows)
		if r.folder.Size() < r.stepBytes() {
			continue
		} else if err := r.flush(ctx); err != nil {
			return err
		} else if err := r.keep(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (o Options) newComparison(ctx context.Context, target *pgx.Conn, index rank.Index, source *scan.Side) (*reconcile.Comparison, error) {
	stored, err := scan.Stored(ctx, target, index.Name)
	return &reconcile.Comparison{Source: source, Stored: stored, Identity: index.Identity, PageBytes: o.batchBytes() / 4}, err
}

func (r *refill) begin(ctx context.Context) (err error) {
	if r.tx, err = r.conns.Target.Begin(ctx); err != nil {
		return fmt.Errorf("begin a batch: %w", err)
	}
	return r.writer.Hold(ctx, r.tx)
}

func (r *refill) flush(ctx context.Context) error { return r.writer.Apply(ctx, r.tx, r.folder.Take()) }

// keep commits what has been written, unless readers would see that.
func (r *refill) keep(ctx context.Context) error {
	if r.writer.State == rank.Stale {
		return nil
	}
	if err := r.tx.Commit(ctx); err != nil {
		return err
	}
	return r.begin(ctx)
}
