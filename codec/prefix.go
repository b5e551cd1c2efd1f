package codec

import (
	"cmp"
	"slices"
)

// A prefixCode is a canonical Huffman code over choices numbered from zero. The limits on a
// pattern keep the sum of weights under 2³⁷, and so every code word within one peek.
type prefixCode struct {
	words []codeWord // by choice

	ordered  []int32   // choices, by code word
	levels   []level   // one for each width in use, narrowest first
	shortcut [64]uint8 // by a window's first six bits, the first level that it can be in
}

type codeWord struct {
	bits  uint64
	width int
}

// A level is the code words of one width, which are consecutive numbers.
type level struct {
	last  uint64 // the greatest window that starts with one of them
	base  uint64 // a code word less this is its place in ordered
	width int
}

// newPrefixCode takes at least two positive weights.
func newPrefixCode(weights []int) prefixCode {
	widths := codeWidths(weights)
	c := prefixCode{words: make([]codeWord, len(weights)), ordered: orderBy(widths)}
	var next codeWord
	for place, choice := range c.ordered {
		if width := widths[choice]; width > next.width {
			next = codeWord{next.bits << (width - next.width), width}
			c.levels = append(c.levels, level{base: next.bits - uint64(place), width: width})
		}
		c.words[choice] = next
		next.bits++
		c.levels[len(c.levels)-1].last = next.bits<<(64-next.width) - 1
	}
	var at uint8
	for start := range c.shortcut {
		for uint64(start)<<58 > c.levels[at].last {
			at++
		}
		c.shortcut[start] = at
	}
	return c
}

// orderBy returns the indexes of keys in ascending order of key, and then of index.
func orderBy(keys []int) []int32 {
	order := make([]int32, len(keys))
	for i := range order {
		order[i] = int32(i)
	}
	slices.SortFunc(order, func(a, b int32) int { return cmp.Or(cmp.Compare(keys[a], keys[b]), cmp.Compare(a, b)) })
	return order
}

// codeWidths returns each choice's depth in Huffman's tree. How it breaks ties is part of the format.
func codeWidths(weights []int) []int {
	leaves := orderBy(weights)
	n := len(leaves)
	// Nodes are the choices, and then the joins in the order made.
	sums, parents := make([]int64, n, 2*n-1), make([]int, 2*n-1)
	for choice, weight := range weights {
		sums[choice] = int64(weight)
	}
	nextJoin := n
	takeLightest := func() int64 {
		node := nextJoin
		if len(leaves) > 0 && (nextJoin == len(sums) || sums[leaves[0]] <= sums[nextJoin]) {
			node, leaves = int(leaves[0]), leaves[1:]
		} else {
			nextJoin++
		}
		parents[node] = len(sums)
		return sums[node]
	}
	for range n - 1 {
		sum := takeLightest() + takeLightest()
		sums = append(sums, sum)
	}
	depths := make([]int, len(sums))
	for node := len(sums) - 2; node >= 0; node-- {
		depths[node] = depths[parents[node]] + 1
	}
	return depths[:n]
}

func (c *prefixCode) write(w *bitWriter, choice int) {
	w.write(c.words[choice].bits, c.words[choice].width)
}

// read cannot fail, since every string of bits starts with a code word.
func (c *prefixCode) read(r *bitReader) int {
	window := r.peek()
	at := c.shortcut[window>>58]
	for window > c.levels[at].last {
		at++
	}
	l := &c.levels[at]
	r.position += int64(l.width)
	return int(c.ordered[window>>(64-l.width)-l.base])
}
