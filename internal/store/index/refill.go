package index

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/batches"
)

// beginRefill starts a build or a repair. It reports whether there are no entries to compare with.
func (w *Writer) beginRefill(ctx context.Context, tx pgx.Tx) (empty bool, err error) {
	err = tx.QueryRow(ctx, "SELECT "+w.Object("begin_refill")+"()").Scan(&empty)
	return empty, err
}

// load adds rows where beginRefill found none. It can fail with [ErrRowTooLarge].
func (w *Writer) load(ctx context.Context, tx pgx.Tx, inserts *batches.Changes) error {
	statement := "SELECT " + w.Object("load") + "($1)"
	records, err := w.changeRecords(inserts)
	if err == nil {
		_, err = tx.Exec(ctx, statement, records)
	}
	if err != nil {
		return &batchError{err, inserts, records, statement}
	}
	return nil
}

// uncount drops the tree, so that the refill ends by deriving it and the groups afresh.
func (w *Writer) uncount(ctx context.Context, tx pgx.Tx) error { return w.call(ctx, tx, "uncount") }

// endRefill settles the counts. It fails with SQLSTATE XX001 unless the side tables hold as many rows
// as the source did.
func (w *Writer) endRefill(ctx context.Context, tx pgx.Tx, rows int64) error {
	w.unsettled = 0
	_, err := tx.Exec(ctx, "SELECT "+w.Object("end_refill")+"($1)", rows)
	return err
}
