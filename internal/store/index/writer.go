package index

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/batches"
	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/failure"
	"github.com/pgrank/pgrank/internal/stream"
)

var errBrokenTree = failure.Repair.New("a part of its tree is missing")

// A Writer writes the side tables of a claimed index. Each transaction starts by checking the claim,
// and ends with [Writer.Finish] if readers will see it. It is not safe for concurrent use.
type Writer struct {
	*catalog.Claim
	unsettled int64 // changes since the last Finish
}

// Transactional is true: entries and counts commit with the position.
func (w *Writer) Transactional() bool { return true }

// Apply moves the position, which checks the claim, and stores the batch.
func (w *Writer) Apply(ctx context.Context, _ *pgx.Conn, tx pgx.Tx, b stream.Batch) error {
	if err := w.Advance(ctx, tx, b.To, b.AsOf); err != nil {
		return err
	}
	return w.Store(ctx, tx, b.Changes)
}

// Store writes changes to the entries. It fails with SQLSTATE XX001 or 23505 if they cannot follow
// from what the side tables hold, and with [ErrRowTooLarge].
func (w *Writer) Store(ctx context.Context, tx pgx.Tx, changes *batches.Changes) error {
	if changes.Truncated() {
		if err := w.call(ctx, tx, "clear"); err != nil {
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
		_, err = tx.Exec(ctx, "SELECT "+w.Object("apply")+"($1, $2)", records, w.unsettled)
	}
	if err != nil {
		return w.classify(&batchError{err, changes, records, "SELECT " + w.Object("apply") + "($1, 1)"})
	}
	return nil
}

// Finish brings the counts up to date where Store has put that off.
func (w *Writer) Finish(ctx context.Context, tx pgx.Tx) error {
	if w.unsettled == 0 {
		return nil
	}
	w.unsettled = 0
	return w.classify(w.call(ctx, tx, "settle"))
}

// RolledBack forgets the changes of the transaction.
func (w *Writer) RolledBack() { w.unsettled = 0 }

// classify asks for a repair after the error that a damaged tree raises. If the cause is a user's function
// instead, the repair meets that error too, and fails the index.
func (w *Writer) classify(err error) error {
	if w.State == catalog.Ready && database.SQLState(err) == database.NoDataFound {
		return fmt.Errorf("%w: %w", errBrokenTree, err)
	}
	return err
}

// call runs one of the index's own functions that takes and returns nothing.
func (w *Writer) call(ctx context.Context, tx pgx.Tx, function string) error {
	_, err := tx.Exec(ctx, "SELECT "+w.Object(function)+"()")
	return err
}
