package index

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/batches"
	"github.com/pgrank/pgrank/internal/catalog"
)

// A Writer writes the side tables of a claimed index. Each transaction starts by checking the claim,
// and ends with [Writer.Settle] if readers will see it. It is not safe for concurrent use.
type Writer struct {
	*catalog.Claim
	unsettled int64 // changes since the last Settle
}

// Apply writes changes to the entries. It fails with SQLSTATE XX001 or 23505 if they cannot follow
// from what the side tables hold, and with [ErrRowTooLarge].
func (w *Writer) Apply(ctx context.Context, tx pgx.Tx, changes *batches.Changes) error {
	if changes.Truncated() {
		if err := w.call(ctx, tx, "_clear"); err != nil {
			return err
		}
		w.unsettled++
	}
	if changes.Len() == 0 {
		return nil
	}
	w.unsettled += int64(changes.Len())
	records, err := w.changeRecords(changes)
	if err == nil {
		_, err = tx.Exec(ctx, "SELECT "+w.object("_apply")+"($1, $2)", records, w.unsettled)
	}
	if err != nil {
		return &batchError{err, changes, records, "SELECT " + w.object("_apply") + "($1, 1)"}
	}
	return nil
}

// Settle brings the counts up to date where Apply has put that off.
func (w *Writer) Settle(ctx context.Context, tx pgx.Tx) error {
	if w.unsettled == 0 {
		return nil
	}
	w.unsettled = 0
	return w.call(ctx, tx, "_settle")
}

// call runs one of the index's own functions that takes and returns nothing.
func (w *Writer) call(ctx context.Context, tx pgx.Tx, function string) error {
	_, err := tx.Exec(ctx, "SELECT "+w.object(function)+"()")
	return err
}

func (w *Writer) object(name string) string { return pgx.Identifier{w.Name, name}.Sanitize() }
