package batches

import "math"

// blockLen is the number of offsets in a block. A regular block costs two
// bits for each.
const blockLen = 64

// offsets is an append-only, non-decreasing list of the upper bounds of
// adjacent runs, the first of which starts at zero.
//
// Each block stores its leading arithmetic progression as a stride and a
// length, and spells out the rest. Blocks of a fixed length keep look-ups
// O(1), and let the list be regular again after an irregular stretch.
type offsets struct {
	blocks    []block
	irregular []uint32
	len       int
}

type block struct {
	first, stride, length uint32
	rest                  uint32 // where the block continues in irregular
}

func (o *offsets) push(offset int) {
	if uint64(offset) > math.MaxUint32 {
		panic("batches: a batch has outgrown its 32-bit offsets")
	}
	v, i := uint32(offset), uint32(o.len%blockLen)
	o.len++
	if i == 0 {
		o.blocks = append(o.blocks, block{first: v, length: 1, rest: uint32(len(o.irregular))})
		return
	}
	b := &o.blocks[len(o.blocks)-1]
	if i == 1 {
		b.stride = v - b.first
	}
	if b.length == i && v == b.first+i*b.stride {
		b.length++
	} else {
		o.irregular = append(grow(o.irregular, 1), v)
	}
}

// bound returns the upper bound of run n.
func (o *offsets) bound(n int) int {
	b, i := &o.blocks[uint(n)/blockLen], uint32(n)%blockLen
	if i < b.length {
		return int(b.first + i*b.stride)
	}
	return int(o.irregular[b.rest+i-b.length])
}

// run returns the half-open bounds of run n.
func (o *offsets) run(n int) (lo, hi int) {
	if n > 0 {
		lo = o.bound(n - 1)
	}
	return lo, o.bound(n)
}

func (o *offsets) trim() {
	o.blocks, o.irregular = trim(o.blocks), trim(o.irregular)
}

func (o *offsets) size() int {
	return sizeOf(o.blocks) + sizeOf(o.irregular)
}

// byteStrings is an append-only list of byte strings, laid end to end.
type byteStrings struct {
	data []byte
	ends offsets
}

func (s *byteStrings) len() int { return s.ends.len }

func (s *byteStrings) push(b []byte) {
	s.data = append(s.data, b...)
	s.ends.push(len(s.data))
}

func (s *byteStrings) at(n int) []byte {
	lo, hi := s.ends.run(n)
	return s.data[lo:hi:hi]
}

func (s *byteStrings) trim() {
	s.data = trim(s.data)
	s.ends.trim()
}

func (s *byteStrings) size() int {
	return sizeOf(s.data) + s.ends.size()
}
