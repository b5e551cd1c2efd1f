package batches

// A writer encodes a batch from sorted updates, innermost level first: the
// pairs of a value and then endValue, the values of a key and then endKey.
// That order lets it leave out a value or a key whose updates all cancel.
type writer struct {
	batch      Batch
	firstPair  int // of the value being written
	firstValue int // of the key being written
}

// newWriter reserves room for the given totals of key and value bytes.
func newWriter(keyBytes, valueBytes int) *writer {
	w := new(writer)
	w.batch.keys.data = make([]byte, 0, keyBytes)
	w.batch.values.data = make([]byte, 0, valueBytes)
	return w
}

// addPair adds to the value being written, whose times must not decrease.
func (w *writer) addPair(t Time, diff int64) {
	pairs := w.batch.pairs
	if last := len(pairs) - 1; last >= w.firstPair && pairs[last].time == t {
		diff += pairs[last].diff
		pairs = pairs[:last]
	}
	if diff != 0 {
		pairs = append(grow(pairs, 1), pair{t, diff})
	}
	w.batch.pairs = pairs
}

func (w *writer) endValue(value []byte) {
	b, first := &w.batch, w.firstPair
	n := len(b.pairs) - first
	if n == 0 {
		return
	}
	if n == 1 && first > 0 && b.pairs[first] == b.pairs[first-1] {
		b.pairs = b.pairs[:first]
	}
	b.updates += n
	b.values.push(value)
	b.pairRuns.push(len(b.pairs))
	w.firstPair = len(b.pairs)
}

func (w *writer) endKey(key []byte) {
	b := &w.batch
	if b.values.len() == w.firstValue {
		return
	}
	b.keys.push(key)
	b.valueRuns.push(b.values.len())
	w.firstValue = b.values.len()
}

// finish returns the batch, without the room reserved for what cancelled.
func (w *writer) finish() *Batch {
	b := &w.batch
	b.keys.trim()
	b.valueRuns.trim()
	b.values.trim()
	b.pairRuns.trim()
	b.pairs = trim(b.pairs)
	return b
}
