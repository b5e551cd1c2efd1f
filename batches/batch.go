package batches

import "iter"

// Time orders updates. For changes from a replication slot it is the commit LSN.
type Time uint64

// An Update says that at Time the count of (Key, Value) changed by Diff.
type Update struct {
	Key, Value []byte
	Time       Time
	Diff       int64
}

// A Batch is an immutable, sorted and consolidated set of updates. It is safe
// for concurrent use. The zero value is empty.
type Batch struct {
	keys      byteStrings
	valueRuns offsets // for each key, its run of values
	values    byteStrings
	pairRuns  offsets // for each value, its run of pairs; empty repeats the last pair
	pairs     []pair
	updates   int
}

type pair struct {
	time Time
	diff int64
}

// Updates returns the number of updates. Many of them may share one stored
// (time, diff) pair, so this and not Size measures the work of reading them.
func (b *Batch) Updates() int { return b.updates }

// Size returns the number of bytes that the batch holds.
func (b *Batch) Size() int {
	return b.keys.size() + b.valueRuns.size() + b.values.size() + b.pairRuns.size() + sizeOf(b.pairs)
}

// All yields the updates in order of key, value and time. Their bytes belong
// to the batch: they stay valid, and must not be modified.
func (b *Batch) All() iter.Seq[Update] {
	return func(yield func(Update) bool) {
		for c := b.Cursor(); c.HasKey(); c.StepKey() {
			for ; c.HasValue(); c.StepValue() {
				for t, diff := range c.Pairs() {
					if !yield(Update{Key: c.Key(), Value: c.Value(), Time: t, Diff: diff}) {
						return
					}
				}
			}
		}
	}
}
