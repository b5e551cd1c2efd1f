package index

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// beginRefill starts a build or a repair of an input. It reports whether there are no rows to compare with.
func (w *Writer) beginRefill(ctx context.Context, tx pgx.Tx, input int) (empty bool, err error) {
	err = tx.QueryRow(ctx, "SELECT "+w.InputFunction(w.Inputs[input], "begin_refill")+"()").Scan(&empty)
	return empty, err
}

// uncount drops the tree, so that the refill ends by deriving it and the groups afresh.
func (w *Writer) uncount(ctx context.Context, tx pgx.Tx) error {
	return call(ctx, tx, w.Function("uncount"))
}

// endRefill settles the counts of a single table, and readies an input of a query for [Writer.Finish]. It fails
// with SQLSTATE XX001 unless the input holds as many rows as the source did.
func (w *Writer) endRefill(ctx context.Context, tx pgx.Tx, input int, rows int64) error {
	if !w.Query {
		w.unsettled = 0
	}
	_, err := tx.Exec(ctx, "SELECT "+w.InputFunction(w.Inputs[input], "end_refill")+"($1)", rows)
	return err
}
