package pipeline

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/batches"
	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/source/scan"
	indexing "github.com/pgrank/pgrank/internal/store/index"
	"github.com/pgrank/pgrank/internal/verify/reconcile"
)

// A refill brings the side tables to a snapshot, by applying what differs.
//
// An index that still answers is repaired in one transaction. One that does not commits each
// batch, so that an interrupted build keeps its rows.
type refill struct {
	*job
	sighting
	writer *indexing.Writer
	source *scan.Side

	tx     pgx.Tx
	folder batches.Folder
	meter  Meter
}

func newRefill(ctx context.Context, j *job, seen sighting) (r *refill, err error) {
	r = &refill{job: j, sighting: seen, writer: &indexing.Writer{Claim: j.claim}}
	r.source, err = scan.Source(ctx, j.conns, j.claim.Name, seen.table)
	return r, err
}

func (j *job) fillIndex(ctx context.Context, seen sighting) (sink, error) {
	r, err := newRefill(ctx, j, seen)
	if err != nil {
		return nil, err
	}
	return indexSink{r.writer}, r.run(ctx, seen.table.Seen, func(pgx.Tx) error { return nil })
}

// run ends the snapshot's transaction. It calls last in the final one on the target.
func (r *refill) run(ctx context.Context, asOf time.Time, last func(pgx.Tx) error) error {
	r.meter = r.Meter(r.claim.Consumer, r.table.Rows)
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
	if !empty {
		err = r.compare(ctx)
	} else if err = r.keep(ctx); err == nil {
		err = r.copy(ctx)
	}
	if err != nil {
		return err
	}

	if err := r.release(ctx, r.sighting); err != nil {
		return err
	}
	if err := r.flush(ctx); err != nil {
		return err
	}
	if err := r.writer.EndRefill(ctx, r.tx, r.rows); err != nil {
		return err
	}
	if err := r.claim.Filled(ctx, r.tx, r.lineage, r.located, r.position, asOf); err != nil {
		return err
	}
	if err := last(r.tx); err != nil {
		return err
	}
	return r.tx.Commit(ctx)
}

// compare keeps the groups and the tree if they are sound. Changes cannot mend them if they are not.
func (r *refill) compare(ctx context.Context) error {
	sound, err := reconcile.Sound(ctx, r.conns.Target, r.claim.Consumer)
	if err == nil && !sound {
		err = r.writer.Uncount(ctx, r.tx)
	}
	if err != nil {
		return err
	}
	comparison, err := r.newComparison(ctx, r.conns.Target, r.claim.Consumer, r.source)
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

func (o Options) newComparison(ctx context.Context, target *pgx.Conn, index catalog.Consumer, source *scan.Side) (*reconcile.Comparison, error) {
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
	if r.writer.State == catalog.Stale {
		return nil
	}
	if err := r.tx.Commit(ctx); err != nil {
		return err
	}
	return r.begin(ctx)
}
