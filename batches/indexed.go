package batches

import (
	"bytes"
	"hash/maphash"
)

var hashSeed = maphash.MakeSeed()

// An indexedBuilder is a Builder that can find the latest update of a key.
//
// The index is a hash table with linear probing, at most half full, whose
// slots refer to the builder's entries. A map would need its own copy of each
// key, at an allocation apiece, and could not say how much memory it holds.
type indexedBuilder struct {
	Builder
	slots []slot // a power of two of them
	used  int
}

type slot struct {
	hash  uint32
	entry uint32 // counting from 1; 0 marks a free slot
}

// addIndexed is Add for an update that latest should find.
func (b *indexedBuilder) addIndexed(key, value []byte, t Time, diff int64) {
	if 2*b.used >= len(b.slots) {
		b.growIndex()
	}
	s, hash := b.probe(key)
	if s.entry == 0 {
		b.used++
	}
	b.Add(key, value, t, diff)
	*s = slot{hash, uint32(len(b.entries))}
}

// latest returns the value last given to addIndexed for key, if its diff was
// positive. The value is borrowed until the next build.
func (b *indexedBuilder) latest(key []byte) (value []byte, ok bool) {
	if b.used == 0 {
		return nil, false
	}
	s, _ := b.probe(key)
	i := int(s.entry) - 1
	if i < 0 || b.entries[i].diff <= 0 {
		return nil, false
	}
	return b.value(i), true
}

// probe returns the slot that holds key, or else the free one that would.
func (b *indexedBuilder) probe(key []byte) (s *slot, hash uint32) {
	hash = uint32(maphash.Bytes(hashSeed, key))
	for i, mask := hash, uint32(len(b.slots)-1); ; i++ {
		s = &b.slots[i&mask]
		if s.entry == 0 || s.hash == hash && bytes.Equal(b.key(int(s.entry)-1), key) {
			return s, hash
		}
	}
}

func (b *indexedBuilder) growIndex() {
	slots := make([]slot, max(8, 2*len(b.slots)))
	mask := uint32(len(slots) - 1)
	for _, s := range b.slots {
		if s.entry == 0 {
			continue
		}
		i := s.hash
		for slots[i&mask].entry != 0 {
			i++
		}
		slots[i&mask] = s
	}
	b.slots = slots
}

// Build also empties the index.
func (b *indexedBuilder) Build() *Batch {
	clear(b.slots)
	b.used = 0
	return b.Builder.Build()
}

func (b *indexedBuilder) footprint() int {
	return b.Builder.footprint() + sizeOf(b.slots)
}
