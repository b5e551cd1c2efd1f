package cache

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/batches"
	"github.com/pgrank/pgrank/internal/store/cache/keyspace"
	"github.com/pgrank/pgrank/internal/stream"
)

// A chunk is rows on their way into an update, which are completed together.
type chunk struct {
	rows    [][]batches.Cell
	origins []keyspace.Field // of the rows that have carried cells
	heirs   []int            // and which those are
}

const chunkRows = 1000

// Transactional is false: Redis shares no transaction with the target.
func (w *Writer) Transactional() bool { return false }

// Apply writes a batch to Redis, and with it the position and the claim's LastCommit. It locks nothing on
// the target meanwhile. Generated columns are computed by the source.
func (w *Writer) Apply(ctx context.Context, source *pgx.Conn, tx pgx.Tx, b stream.Batch) error {
	if err := w.Stands(ctx, tx.Conn()); err != nil {
		return err
	}
	changes := b.Changes[0]
	rows := rowsAfter(w.Rows(), changes)
	if err := w.keys.MakeRoom(ctx, rows); err != nil {
		return err
	}
	update := w.keys.Begin(b.Partial)
	if changes.Truncated() {
		if err := update.Clear(ctx); err != nil {
			return err
		}
	}

	var c chunk
	for change := range changes.All() {
		if change.Row == nil {
			if err := update.Set(ctx, FieldOf(change.Key), nil); err != nil {
				return err
			}
			continue
		}
		if change.Origin != nil {
			c.origins, c.heirs = append(c.origins, FieldOf(change.Origin)), append(c.heirs, len(c.rows))
		}
		if c.rows = append(c.rows, slices.Clone(change.Row)); len(c.rows) < chunkRows && len(c.origins) < w.stride.Len() {
			continue
		} else if err := w.flush(ctx, source, update, c); err != nil {
			return err
		}
		c = chunk{}
	}
	if err := w.flush(ctx, source, update, c); err != nil {
		return err
	}
	w.written, w.writtenAsOf = b.To, b.AsOf
	return update.Commit(ctx, w.offset(b.To, b.AsOf), rows)
}

// Finish has the catalog's position follow the one in Redis.
func (w *Writer) Finish(ctx context.Context, tx pgx.Tx) error {
	return w.Advance(ctx, tx, w.written, w.writtenAsOf)
}

// RolledBack has nothing to undo. The writer is spent.
func (w *Writer) RolledBack() {}

// Due is never, since nothing but changes moves a cache.
func (w *Writer) Due() time.Time { return time.Time{} }

func rowsAfter(rows int64, changes *batches.Changes) int64 {
	if changes.Truncated() {
		rows = 0
	}
	for change := range changes.All() {
		if change.Retracts {
			rows--
		}
		if change.Row != nil {
			rows++
		}
	}
	return rows
}

func (w *Writer) flush(ctx context.Context, source *pgx.Conn, update *keyspace.Update, c chunk) error {
	if err := w.inherit(ctx, c); err != nil {
		return err
	}
	if len(w.Inputs[0].Generated) > 0 && len(c.rows) > 0 {
		if err := w.formulas.compute(ctx, source, c.rows); err != nil {
			return err
		}
	}
	for _, cells := range c.rows {
		if err := w.set(ctx, update, cells); err != nil {
			return err
		}
	}
	return nil
}

// inherit sets the carried cells, from rows that the update has not touched yet.
func (w *Writer) inherit(ctx context.Context, c chunk) error {
	if len(c.origins) == 0 {
		return nil
	}
	findings, err := w.keys.Fetch(ctx, c.origins)
	if err != nil {
		return err
	}
	bytes := 0
	for i, finding := range findings {
		origin, err := w.packer.unpack(c.origins[i], finding.Value)
		if err != nil {
			return err
		}
		heir := c.rows[c.heirs[i]]
		for column, cell := range heir {
			if bytes += len(origin[column].Text); cell.Kind == batches.Carried {
				heir[column] = origin[column]
			}
		}
	}
	w.stride.Fit(bytes)
	return nil
}
