package batches

import (
	"bytes"
	"cmp"
	"slices"
	"unsafe"
)

// A Builder collects updates in any order and makes a Batch of them.
// The zero value is ready to use. It is not safe for concurrent use.
type Builder struct {
	data     []byte // each update's key and then its value
	keyBytes int    // how much of data is keys
	entries  []entry
	sorter   prefixSorter
}

// An entry is one update. Its key starts where the previous entry's value ends.
type entry struct {
	keyEnd, valueEnd int
	pair
}

// Add records an update. It copies key and value.
func (b *Builder) Add(key, value []byte, t Time, diff int64) {
	b.data = append(append(grow(b.data, len(key)+len(value)), key...), value...)
	b.keyBytes += len(key)
	b.entries = append(grow(b.entries, 1), entry{len(b.data) - len(value), len(b.data), pair{t, diff}})
}

// Size returns the number of bytes held for the updates added since the last
// Build. It leaves out spare capacity, which is kept for reuse.
func (b *Builder) Size() int {
	return len(b.data) + len(b.entries)*int(unsafe.Sizeof(entry{}))
}

// Build sorts the updates, sums those with the same key, value and time, and
// returns the ones whose diff is not zero. It leaves the builder empty.
func (b *Builder) Build() *Batch {
	w := newWriter(b.keyBytes, len(b.data)-b.keyBytes)
	var last Update
	for u := range b.sorted {
		if !bytes.Equal(last.Key, u.Key) {
			w.endValue(last.Value)
			w.endKey(last.Key)
		} else if !bytes.Equal(last.Value, u.Value) {
			w.endValue(last.Value)
		}
		w.addPair(u.Time, u.Diff)
		last = u
	}
	w.endValue(last.Value)
	w.endKey(last.Key)

	b.data, b.keyBytes, b.entries = b.data[:0], 0, b.entries[:0]
	return w.finish()
}

// sorted yields the updates in order, which scatters its reads across memory.
// Fetching a chunk ahead in a tight loop lets their cache misses overlap.
func (b *Builder) sorted(yield func(Update) bool) {
	var ahead [32]Update
	for chunk := range slices.Chunk(b.sort(), len(ahead)) {
		for i, item := range chunk {
			e := &b.entries[item.index]
			ahead[i] = Update{b.key(item.index), b.value(item.index), e.time, e.diff}
		}
		for _, u := range ahead[:len(chunk)] {
			if !yield(u) {
				return
			}
		}
	}
}

// sort returns the entries' indexes in order of key, value and time.
func (b *Builder) sort() []prefixed {
	items := b.sorter.sort(len(b.entries), b.key)
	for rest := items; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].prefix == rest[0].prefix {
			n++
		}
		if n > 1 {
			slices.SortFunc(rest[:n], b.compare)
		}
		rest = rest[n:]
	}
	return items
}

func (b *Builder) compare(x, y prefixed) int {
	if order := bytes.Compare(b.key(x.index), b.key(y.index)); order != 0 {
		return order
	}
	if order := bytes.Compare(b.value(x.index), b.value(y.index)); order != 0 {
		return order
	}
	return cmp.Compare(b.entries[x.index].time, b.entries[y.index].time)
}

func (b *Builder) key(i int) []byte {
	if i == 0 {
		return b.data[:b.entries[0].keyEnd]
	}
	return b.data[b.entries[i-1].valueEnd:b.entries[i].keyEnd]
}

func (b *Builder) value(i int) []byte {
	return b.data[b.entries[i].keyEnd:b.entries[i].valueEnd]
}

// footprint is Size with spare capacity and scratch space counted in.
func (b *Builder) footprint() int {
	return sizeOf(b.data) + sizeOf(b.entries) + b.sorter.size()
}
