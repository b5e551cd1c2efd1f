package keyspace

import (
	"context"
	"encoding/json"
	"time"
)

// stepBytes is about the most that a step holds, and so that an update keeps in memory.
const stepBytes = 1 << 20

// An Update is a set of writes that takes effect whole or not at all, whatever is interrupted. Until
// it commits, the writer still fetches the rows as they were before it.
type Update struct {
	w      *Writer
	next   state
	step   step // the latest, which is not in the log yet
	bytes  int  // of that
	hidden bool
}

// Begin starts an update. A partial one ends inside a transaction, and readers wait for the rest of that
// before they trust the buckets written.
func (w *Writer) Begin(partial bool) *Update {
	u := &Update{w: w, next: w.state, hidden: partial || w.state.Partial, step: step{Buckets: w.state.Buckets}}
	u.next.Partial = partial
	return u
}

// Clear removes every row. It must precede the other writes.
func (u *Update) Clear(ctx context.Context) error {
	u.hidden = true // the same transaction may put a row back
	for b := range u.next.Buckets {
		u.step.write(b).Reset = true
		if err := u.grow(ctx, 0); err != nil {
			return err
		}
	}
	return nil
}

// Set writes a row, or with a nil value deletes it. It keeps value.
func (u *Update) Set(ctx context.Context, field Field, value []byte) error {
	w := u.step.write(field.bucket(u.next.Buckets))
	w.Rows = append(w.Rows, Row{field, value})
	return u.grow(ctx, len(field)+len(value))
}

// grow counts one more thing into the step, and logs that when it is full.
func (u *Update) grow(ctx context.Context, bytes int) error {
	const overhead = 32
	if u.bytes += bytes + overhead; u.bytes < stepBytes {
		return nil
	}
	return u.cut(ctx)
}

// cut logs the step, and starts another.
func (u *Update) cut(ctx context.Context) error {
	err := u.w.setHeader(ctx, u.seal()...)
	u.step, u.bytes = step{Buckets: u.next.Buckets}, 0
	return err
}

// seal numbers the step, and returns it as a field of the header.
func (u *Update) seal() []any {
	u.next.Logged++
	u.step.Veiled = u.hidden
	return []any{logField(u.next.Logged), u.step.encode()}
}

// Commit makes the update, after which there are so many rows. If it is partial, the offset is that of
// the last whole transaction.
func (u *Update) Commit(ctx context.Context, to Offset, rows int64) error {
	w, patrolDue := u.w, time.Since(u.w.patrolled) >= patrolEvery
	writes := u.next.Logged > w.state.Logged || len(u.step.Writes) > 0
	if writes || patrolDue {
		// After the fetches that the update was worked out from.
		if err := w.attend(ctx); err != nil {
			return err
		}
	}
	u.next.Offset, u.next.Rows = to, rows
	if to.AsOf.Before(w.state.AsOf) {
		u.next.AsOf = w.state.AsOf
	}
	if writes {
		last := u.seal()
		if err := w.setHeader(ctx, append(last, "state", u.next.encode())...); err != nil {
			return err
		}
	}
	w.state = u.next
	if err := w.finish(ctx, &u.step); err != nil || !patrolDue {
		return err
	}
	return w.patrol(ctx)
}

func (s state) encode() []byte {
	text, _ := json.Marshal(s) // numbers, strings, and the times of commits cannot fail
	return text
}
