package keyspace

import (
	"context"
	"math/bits"
)

func bucketsFor(rows int64) int { return int(max(rows, 0)/rowsInBucket) + 1 }

// MakeRoom splits buckets until there are enough for so many rows.
func (w *Writer) MakeRoom(ctx context.Context, rows int64) error {
	var stride Stride
	for n := w.state.Buckets; n < bucketsFor(rows); n = w.state.Buckets {
		// Up to the next power of two, their parents are a run of buckets that exist.
		more := min(bucketsFor(rows), n+stride.Len(), 1<<bits.Len(uint(n))) - n
		moving, lost, err := w.readBuckets(ctx, parent(n), parent(n)+more, &stride)
		if err != nil {
			return err
		} else if lost > 0 {
			return ErrLost
		}
		if err := w.split(ctx, n, n+more, moving); err != nil {
			return err
		}
	}
	return nil
}

// split deals rows out between the buckets from first up to last, and their parents. The new ones are
// all written before any label tells of them.
func (w *Writer) split(ctx context.Context, first, last int, rows []Row) error {
	children, parents := step{Buckets: first}, step{Buckets: last}
	for b := first; b < last; b++ {
		children.write(b).Reset, parents.write(parent(b)).Reset = true, true
	}
	for _, row := range rows {
		b, among := row.Field.bucket(last), &parents
		if b >= first {
			among = &children
		}
		among.write(b).Rows = append(among.write(b).Rows, row)
	}

	u := w.Begin(w.state.Partial)
	u.step, u.next.Buckets = children, last
	if err := u.cut(ctx); err != nil {
		return err
	}
	u.step = parents
	return u.Commit(ctx, w.state.Offset, w.state.Rows)
}
