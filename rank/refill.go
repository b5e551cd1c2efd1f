package rank

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/batches"
)

// Refit fits the index to its table, as [Table.Describe] found it, before a build or a repair. It
// refuses a table that can no longer be followed. The index is then stale if it still answers, and
// otherwise building.
func (w *Writer) Refit(ctx context.Context, tx pgx.Tx, description []byte) (err error) {
	if _, err := tx.Exec(ctx, `SELECT pgrank.refit($1, $2)`, w.Name, description); err != nil {
		return err
	}
	w.Index, err = Find(ctx, tx.Conn(), w.Name)
	return err
}

// BeginRefill starts a build or a repair. It reports whether there are no entries to compare with.
func (w *Writer) BeginRefill(ctx context.Context, tx pgx.Tx) (empty bool, err error) {
	err = tx.QueryRow(ctx, "SELECT "+w.object("_begin_refill")+"()").Scan(&empty)
	return empty, err
}

// Load adds rows where [Writer.BeginRefill] found none. It can fail with [ErrRowTooLarge].
func (w *Writer) Load(ctx context.Context, tx pgx.Tx, inserts *batches.Changes) error {
	records, err := w.changeRecords(inserts)
	if err == nil {
		_, err = tx.Exec(ctx, "SELECT "+w.object("_load")+"($1)", records)
	}
	return err
}

// Uncount drops the tree, so that the refill ends by deriving it and the groups afresh.
func (w *Writer) Uncount(ctx context.Context, tx pgx.Tx) error { return w.call(ctx, tx, "_uncount") }

// EndRefill settles the counts, and records what the entries were read from, and when. It fails with
// SQLSTATE XX001 unless the side tables hold as many rows as the source did.
func (w *Writer) EndRefill(ctx context.Context, tx pgx.Tx, rows int64, lineage string, table Table, asOf time.Time) error {
	const record = `
		WITH reconciled AS (UPDATE pgrank.positions SET reconciled_as_of = $4 WHERE name = $1)
		UPDATE pgrank.indexes SET lineage = $2, fingerprint = $3, filled_as_of = $4, partitions = $5 WHERE name = $1`

	if _, err := tx.Exec(ctx, "SELECT "+w.object("_end_refill")+"($1)", rows); err != nil {
		return err
	}
	w.unsettled, w.LastCommit, w.LastCommitAt = 0, 0, time.Time{}
	w.Lineage, w.Partitions, w.Fingerprint = lineage, table.Partitions, table.Fingerprint
	_, err := tx.Exec(ctx, record, w.Name, w.Lineage, w.Fingerprint, asOf, w.Partitions)
	return err
}

// MarkReady ends a build or a repair.
func (w *Writer) MarkReady(ctx context.Context, tx pgx.Tx) error {
	if _, err := tx.Exec(ctx, `UPDATE pgrank.indexes SET state = 'ready', error = NULL WHERE name = $1`, w.Name); err != nil {
		return fmt.Errorf("mark the index ready: %w", err)
	}
	w.State, w.Error = Ready, ""
	return nil
}
