package rank

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/batches"
	"github.com/pgrank/pgrank/logical"
)

// ErrTaken says that an index has been dropped, marked for repair, or claimed by another writer.
var ErrTaken = errors.New("the index is no longer this writer's")

// A Writer is the right to write one index. Each transaction starts with [Writer.Advance] or
// [Writer.Hold], and ends with [Writer.Settle] if readers will see it. After one has rolled back,
// the writer is good only for [Writer.Demote]. It is not safe for concurrent use.
type Writer struct {
	Index
	unsettled int64 // changes since the last Settle
}

// Claim makes a writer, once the open transaction of the last one has ended. That one can write no more.
func Claim(ctx context.Context, target *pgx.Conn, name string) (*Writer, error) {
	var w Writer
	err := pgx.BeginFunc(ctx, target, func(tx pgx.Tx) error {
		claimed, err := tx.Exec(ctx, `UPDATE pgrank.positions SET writer = gen_random_uuid() WHERE name = $1`, name)
		if err != nil {
			return err
		} else if claimed.RowsAffected() == 0 {
			return ErrTaken
		}
		w.Index, err = Find(ctx, tx.Conn(), name)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("claim index %q: %w", name, err)
	}
	return &w, nil
}

// Hold keeps the index from being taken until tx ends, or fails with [ErrTaken].
func (w *Writer) Hold(ctx context.Context, tx pgx.Tx) error {
	return w.Advance(ctx, tx, w.Position, time.Time{})
}

// Advance holds the index, and records that tx brings it to a position, which the source had
// reached by asOf. That time never moves back, and may be zero if it is unknown. It stores
// the writer's LastCommit with them.
func (w *Writer) Advance(ctx context.Context, tx pgx.Tx, to logical.LSN, asOf time.Time) error {
	const query = `
		UPDATE pgrank.positions
		SET lsn = nullif($4::pg_lsn, '0/0'), current_as_of = greatest(current_as_of, nullif($5::timestamptz, '0001-01-01')),
		    last_commit = nullif($6::pg_lsn, '0/0'), last_commit_at = nullif($7::timestamptz, '0001-01-01')
		WHERE name = $1 AND writer = $2 AND coalesce(lsn, '0/0') = $3`

	moved, err := tx.Exec(ctx, query, w.Name, w.Writer, w.Position, to, asOf, w.LastCommit, w.LastCommitAt)
	if err != nil {
		return fmt.Errorf("store the position: %w", err)
	} else if moved.RowsAffected() == 0 {
		return ErrTaken
	}
	w.Position = to
	return nil
}

// SetPoll records where the next poll starts. It follows [Writer.Advance] in the same transaction.
func (w *Writer) SetPoll(ctx context.Context, tx pgx.Tx, poll []byte) error {
	if _, err := tx.Exec(ctx, `UPDATE pgrank.positions SET poll = $2 WHERE name = $1`, w.Name, poll); err != nil {
		return fmt.Errorf("store the offset: %w", err)
	}
	w.Poll = poll
	return nil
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
	records, err := w.changeRecords(changes)
	if err != nil {
		return err
	}
	w.unsettled += int64(changes.Len())
	_, err = tx.Exec(ctx, "SELECT "+w.object("_apply")+"($1, $2)", records, w.unsettled)
	return err
}

// Settle brings the counts up to date where Apply has put that off.
func (w *Writer) Settle(ctx context.Context, tx pgx.Tx) error {
	if w.unsettled == 0 {
		return nil
	}
	w.unsettled = 0
	return w.call(ctx, tx, "_settle")
}

// Demote gives the index up, as failed or else to be repaired. It reports false, and does nothing,
// if the index has been taken already.
func (w *Writer) Demote(ctx context.Context, target *pgx.Conn, failed bool, reason string) (bool, error) {
	var demoted bool
	if err := target.QueryRow(ctx, `SELECT pgrank.demote($1, $2, $3, $4)`, w.Name, w.Writer, failed, reason).Scan(&demoted); err != nil {
		return false, fmt.Errorf("give up index %q: %w", w.Name, err)
	}
	return demoted, nil
}

// call runs one of the index's own functions that takes and returns nothing.
func (w *Writer) call(ctx context.Context, tx pgx.Tx, function string) error {
	_, err := tx.Exec(ctx, "SELECT "+w.object(function)+"()")
	return err
}

func (i Index) object(name string) string { return pgx.Identifier{i.Name, name}.Sanitize() }
