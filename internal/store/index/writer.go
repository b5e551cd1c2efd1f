package index

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/batches"
	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/failure"
	"github.com/pgrank/pgrank/internal/stream"
	"github.com/pgrank/pgrank/logical"
)

var errBrokenTree = failure.Repair.New("a part of its tree is missing")

// A Writer writes the side tables of a claimed index. Each transaction starts by checking the claim,
// and ends with [Writer.Finish] if readers will see it. It is not safe for concurrent use.
type Writer struct {
	*catalog.Claim
	unsettled int64  // changes since the last Finish
	reached   moment // by the open transaction
	query     queryState
}

// A moment is where on the source a transaction brings an index's rows.
type moment struct {
	Position logical.LSN
	AsOf     time.Time // by the source's clock; zero if that is unknown
	Awaited  bool      // somebody waits for the answers of this moment
}

// Transactional is true: entries and counts commit with the position.
func (w *Writer) Transactional() bool { return true }

// Apply moves the position, which checks the claim, and stores the batch.
func (w *Writer) Apply(ctx context.Context, _ *pgx.Conn, tx pgx.Tx, b stream.Batch) error {
	if err := w.MoveTo(ctx, tx, b.To, b.AsOf, b.Awaited); err != nil {
		return err
	}
	for input, changes := range b.Changes {
		if err := w.Store(ctx, tx, input, changes); err != nil {
			return err
		}
	}
	return nil
}

// MoveTo is [catalog.Claim.Advance], and tells [Writer.Finish] of the moment, and whether somebody waits for it.
func (w *Writer) MoveTo(ctx context.Context, tx pgx.Tx, to logical.LSN, asOf time.Time, awaited bool) error {
	if asOf.After(w.reached.AsOf) {
		w.reached.AsOf = asOf
	}
	w.reached.Awaited = w.reached.Awaited || awaited
	return w.Advance(ctx, tx, to, asOf)
}

// Store writes the changes of an input, which counts from 0. It fails with SQLSTATE XX001 or 23505 if they
// cannot follow from what the side tables hold, and with [ErrRowTooLarge].
func (w *Writer) Store(ctx context.Context, tx pgx.Tx, input int, changes *batches.Changes) error {
	in := w.Inputs[input]
	if changes.Truncated() {
		if err := call(ctx, tx, w.InputFunction(in, "clear")); err != nil {
			return err
		}
		w.unsettled++
	}
	if changes.Len() == 0 {
		return nil
	}
	w.unsettled += int64(changes.Len())
	apply := "SELECT " + w.InputFunction(in, "apply")
	records, err := changeRecords(in, changes)
	if err == nil {
		_, err = tx.Exec(ctx, apply+"($1, $2)", records, w.unsettled)
	}
	if err != nil {
		return w.classify(&batchError{err, input, changes, records, apply + "($1, 1)"})
	}
	return nil
}

// Finish brings the entries of a query up to date, and the counts where Store has put that off.
func (w *Writer) Finish(ctx context.Context, tx pgx.Tx) (err error) {
	if w.reached.Position = w.Position; w.Query {
		err = w.settleQuery(ctx, tx, w.reached)
	} else if w.unsettled > 0 {
		err = call(ctx, tx, w.Function("settle"))
	}
	w.unsettled, w.reached = 0, moment{}
	return w.classify(err)
}

// RolledBack forgets the changes of the transaction.
func (w *Writer) RolledBack() { *w = Writer{Claim: w.Claim} }

// Due returns when the entries of a query next need a transaction, even with no changes.
func (w *Writer) Due() time.Time {
	if !w.Query {
		return time.Time{}
	}
	return w.queryDue()
}

// classify asks for a repair after the error that a damaged tree raises. If the cause is a user's function
// instead, the repair meets that error too, and fails the index.
func (w *Writer) classify(err error) error {
	if w.State == catalog.Ready && database.SQLState(err) == database.NoDataFound {
		return fmt.Errorf("%w: %w", errBrokenTree, err)
	}
	return err
}

// call runs one of the index's own functions that takes and returns nothing.
func call(ctx context.Context, tx pgx.Tx, function string) error {
	_, err := tx.Exec(ctx, "SELECT "+function+"()")
	return err
}
