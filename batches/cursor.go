package batches

import (
	"bytes"
	"iter"
	"sort"
)

// A Cursor moves forward through the keys of a batch, and through the values
// of the current key. The bytes that it returns belong to the batch: they stay
// valid, and must not be modified.
type Cursor struct {
	batch           *Batch
	index           int    // of the current key
	key             []byte // cached, since a merge compares it many times
	value, valueEnd int    // the current key's remaining values
}

// Cursor returns a cursor at the first value of the first key.
func (b *Batch) Cursor() *Cursor {
	c := &Cursor{batch: b}
	c.moveTo(0)
	return c
}

// HasKey reports whether the cursor is at a key rather than past the last.
func (c *Cursor) HasKey() bool { return c.index < c.batch.keys.len() }

// Key returns the current key, or nil past the last.
func (c *Cursor) Key() []byte { return c.key }

// StepKey moves to the first value of the next key.
func (c *Cursor) StepKey() { c.moveTo(c.index + 1) }

// SeekKey moves to the first value of the first key, from the current one on,
// that is not less than key. It reports whether the two are equal. The cost is
// logarithmic in the distance moved.
func (c *Cursor) SeekKey(key []byte) bool {
	keys := &c.batch.keys
	reached := func(i int) bool { return i >= keys.len() || bytes.Compare(keys.at(i), key) >= 0 }

	// Gallop until the answer lies in [lo, hi], then bisect.
	lo, hi := c.index, c.index
	for step := 1; !reached(hi); step *= 2 {
		lo, hi = hi+1, hi+step
	}
	c.moveTo(lo + sort.Search(hi-lo, func(i int) bool { return reached(lo + i) }))
	return c.HasKey() && bytes.Equal(c.key, key)
}

// HasValue reports whether the cursor is at a value rather than past the
// current key's last. Every key has at least one.
func (c *Cursor) HasValue() bool { return c.value < c.valueEnd }

// Value returns the current value. HasValue must be true.
func (c *Cursor) Value() []byte { return c.batch.values.at(c.value) }

// StepValue moves to the current key's next value.
func (c *Cursor) StepValue() { c.value++ }

// Pairs yields the times and diffs of the current value, earliest first.
// There is at least one. HasValue must be true.
func (c *Cursor) Pairs() iter.Seq2[Time, int64] {
	pairs := c.pairs()
	return func(yield func(Time, int64) bool) {
		for _, p := range pairs {
			if !yield(p.time, p.diff) {
				return
			}
		}
	}
}

func (c *Cursor) pairs() []pair {
	lo, hi := c.batch.pairRuns.run(c.value)
	if lo == hi {
		lo--
	}
	return c.batch.pairs[lo:hi]
}

func (c *Cursor) moveTo(index int) {
	c.index = index
	if !c.HasKey() {
		c.key, c.value, c.valueEnd = nil, 0, 0
		return
	}
	c.key = c.batch.keys.at(index)
	c.value, c.valueEnd = c.batch.valueRuns.run(index)
}
