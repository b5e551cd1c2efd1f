package index

import (
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/batches"
	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/database"
)

// A batchError is the failure of one batch, with what it takes to send parts of the batch again.
type batchError struct {
	error
	input     int
	changes   *batches.Changes
	records   [][]byte // one for each change, in their order; for ErrRowTooLarge, those before that row
	statement string   // takes records
}

func (e *batchError) Unwrap() error { return e.error }

// notOfARow are the classes of SQLSTATE that any row would get: a missing object or right, an object in the
// wrong state, and an internal error.
var notOfARow = []string{"42", "55", "XX"}

// FailingRow returns the key of a source row that causes the error all by itself, or nil if there is none.
// It halves the batch in transactions that it rolls back, so the batch's own transaction must have ended.
func (e *batchError) FailingRow(ctx context.Context, target *pgx.Conn) (*catalog.RowKey, error) {
	if errors.Is(e, ErrRowTooLarge) {
		return e.key(len(e.records)), nil
	} else if code := database.SQLState(e); code == "" || slices.Contains(notOfARow, code[:2]) {
		return nil, nil
	}
	first, end := 0, len(e.records)
	for end-first > 1 {
		middle := (first + end) / 2
		if fails, err := e.failsAlike(ctx, target, first, middle); err != nil {
			return nil, err
		} else if fails {
			end = middle
		} else {
			first = middle
		}
	}
	if fails, err := e.failsAlike(ctx, target, first, end); !fails {
		return nil, err
	}
	return e.key(first), nil
}

// failsAlike reports whether some of the records get the SQLSTATE that the whole batch did.
func (e *batchError) failsAlike(ctx context.Context, target *pgx.Conn, first, end int) (bool, error) {
	tx, err := target.Begin(ctx)
	if err != nil {
		return false, err
	}
	_, outcome := tx.Exec(ctx, e.statement, textArray(e.records[first:end]))
	if err := tx.Rollback(ctx); err != nil {
		return false, err
	}
	return outcome != nil && database.SQLState(outcome) == database.SQLState(e), nil
}

func (e *batchError) key(place int) *catalog.RowKey {
	key := &catalog.RowKey{Input: e.input}
	for change := range e.changes.All() {
		if place--; place >= 0 {
			continue
		}
		for _, cell := range change.Key {
			key.Values = append(key.Values, string(cell.Text))
		}
		break
	}
	return key
}
