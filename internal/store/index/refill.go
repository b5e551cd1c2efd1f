package index

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/batches"
)

// beginRefill starts a build or a repair of an input. It reports whether there are no rows to compare with.
func (w *Writer) beginRefill(ctx context.Context, tx pgx.Tx, input int) (empty bool, err error) {
	err = tx.QueryRow(ctx, "SELECT "+w.InputObject(w.Inputs[input], "begin_refill")+"()").Scan(&empty)
	return empty, err
}

// load adds rows where beginRefill found none. It can fail with [ErrRowTooLarge].
func (w *Writer) load(ctx context.Context, tx pgx.Tx, input int, inserts *batches.Changes) error {
	statement := "SELECT " + w.InputObject(w.Inputs[input], "load") + "($1)"
	records, err := changeRecords(w.Inputs[input], inserts)
	if err == nil {
		_, err = tx.Exec(ctx, statement, records)
	}
	if err != nil {
		return &batchError{err, input, inserts, records, statement}
	}
	return nil
}

// uncount drops the tree, so that the refill ends by deriving it and the groups afresh.
func (w *Writer) uncount(ctx context.Context, tx pgx.Tx) error {
	return call(ctx, tx, w.Object("uncount"))
}

// endRefill settles the counts of a single table, and readies an input of a query for [Writer.Finish]. It fails
// with SQLSTATE XX001 unless the input holds as many rows as the source did.
func (w *Writer) endRefill(ctx context.Context, tx pgx.Tx, input int, rows int64) error {
	if !w.Query {
		w.unsettled = 0
	}
	_, err := tx.Exec(ctx, "SELECT "+w.InputObject(w.Inputs[input], "end_refill")+"($1)", rows)
	return err
}
