package batches

import (
	"cmp"
	"encoding/binary"
	"slices"
)

// minRadixSort is the length below which a radix sort's tables cost more than
// comparisons do.
const minRadixSort = 128

// prefixed stands for a key while it is sorted, so that sorting need not
// fetch keys from all over memory.
type prefixed struct {
	prefix uint64 // the key's first eight bytes, big-endian, padded with zeros
	index  int
}

// A prefixSorter orders keys by their first eight bytes, in linear time.
type prefixSorter struct {
	items, spare []prefixed
}

// sort orders key(0) to key(n-1), and leaves ties to the caller. The result
// is valid until the next call.
func (s *prefixSorter) sort(n int, key func(int) []byte) []prefixed {
	s.items = slices.Grow(s.items[:0], n)[:n]
	var varying uint64 // the bits in which any two prefixes differ
	for i := range s.items {
		var prefix [8]byte
		copy(prefix[:], key(i))
		s.items[i] = prefixed{binary.BigEndian.Uint64(prefix[:]), i}
		varying |= s.items[i].prefix ^ s.items[0].prefix
	}
	if n < minRadixSort {
		slices.SortFunc(s.items, func(a, b prefixed) int { return cmp.Compare(a.prefix, b.prefix) })
		return s.items
	}
	s.spare = slices.Grow(s.spare[:0], n)[:n]
	for shift := uint(0); shift < 64; shift += 8 {
		if byte(varying>>shift) != 0 {
			sortByByte(s.spare, s.items, shift)
			s.items, s.spare = s.spare, s.items
		}
	}
	return s.items
}

// sortByByte copies src to dst in order of one byte of the prefix, stably.
func sortByByte(dst, src []prefixed, shift uint) {
	var next [256]int
	for _, item := range src {
		next[byte(item.prefix>>shift)]++
	}
	start := 0
	for digit, count := range next {
		next[digit] = start
		start += count
	}
	for _, item := range src {
		digit := byte(item.prefix >> shift)
		dst[next[digit]] = item
		next[digit]++
	}
}

func (s *prefixSorter) size() int { return sizeOf(s.items) + sizeOf(s.spare) }
