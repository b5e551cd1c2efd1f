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
	keys, values []byte
	entries      []entry
	sorter       prefixSorter
}

// An entry is one update. Its key and value start where the previous entry's end.
type entry struct {
	keyEnd, valueEnd int
	pair
}

// Add records an update. It copies key and value.
func (b *Builder) Add(key, value []byte, t Time, diff int64) {
	b.keys = append(grow(b.keys, len(key)), key...)
	b.values = append(grow(b.values, len(value)), value...)
	b.entries = append(grow(b.entries, 1), entry{len(b.keys), len(b.values), pair{t, diff}})
}

// Size returns the number of bytes held for the updates added since the last
// Build. It leaves out spare capacity, which is kept for reuse.
func (b *Builder) Size() int {
	return len(b.keys) + len(b.values) + len(b.entries)*int(unsafe.Sizeof(entry{}))
}

// Build sorts the updates, sums those with the same key, value and time, and
// returns the ones whose diff is not zero. It leaves the builder empty.
func (b *Builder) Build() *Batch {
	w := newWriter(len(b.keys), len(b.values))
	var key, value []byte
	for _, item := range b.sort() {
		nextKey, nextValue := b.key(item.index), b.value(item.index)
		if !bytes.Equal(key, nextKey) {
			w.endValue(value)
			w.endKey(key)
		} else if !bytes.Equal(value, nextValue) {
			w.endValue(value)
		}
		key, value = nextKey, nextValue
		e := &b.entries[item.index]
		w.addPair(e.time, e.diff)
	}
	w.endValue(value)
	w.endKey(key)

	b.keys, b.values, b.entries = b.keys[:0], b.values[:0], b.entries[:0]
	return w.finish()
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
		return b.keys[:b.entries[0].keyEnd]
	}
	return b.keys[b.entries[i-1].keyEnd:b.entries[i].keyEnd]
}

func (b *Builder) value(i int) []byte {
	if i == 0 {
		return b.values[:b.entries[0].valueEnd]
	}
	return b.values[b.entries[i-1].valueEnd:b.entries[i].valueEnd]
}

// footprint is Size with spare capacity and scratch space counted in.
func (b *Builder) footprint() int {
	return sizeOf(b.keys) + sizeOf(b.values) + sizeOf(b.entries) + b.sorter.size()
}
