package keyspace

import (
	"fmt"
	"hash/crc32"
	"math/bits"
	"strconv"
	"strings"
)

// rowsInBucket is the mean. One that is next to be split has twice as many, and must stay well within
// the 128 fields up to which Redis keeps a hash compact.
const rowsInBucket = 32

// A Field names a row within its bucket.
type Field string

// FieldOf joins the text of a key's columns, which can hold no zero byte.
func FieldOf(key []string) Field { return Field(strings.Join(key, "\x00")) }

// Key returns the text of each column.
func (f Field) Key() []string { return strings.Split(string(f), "\x00") }

// bucket places a field among n buckets by linear hashing: when there is one more, it takes its rows
// from a single other.
func (f Field) bucket(n int) int {
	span := 1 << bits.Len(uint(n))
	b := int(crc32.ChecksumIEEE([]byte(f))) % span
	if b >= n {
		b -= span / 2
	}
	return b
}

// parent is the bucket that b takes its rows from.
func parent(b int) int { return b - 1<<(bits.Len(uint(b))-1) }

// labelField is not UTF-8, and so no key's.
const labelField = "\xff"

// A label says how a bucket was last written.
type label struct {
	step    uint64
	buckets int // that there were by then; it holds none of the rows that belong in the others
	// hidden says that its rows may be in a state that no commit had, until the step is settled.
	hidden bool
}

func (l label) String() string {
	suffix := ""
	if l.hidden {
		suffix = " v"
	}
	return fmt.Sprintf("%d %d%s", l.step, l.buckets, suffix)
}

// parseLabel reports false for a bucket that is lost or damaged.
func parseLabel(text string) (l label, ok bool) {
	text, l.hidden = strings.CutSuffix(text, " v")
	step, buckets, _ := strings.Cut(text, " ")
	var stepErr, bucketsErr error
	l.step, stepErr = strconv.ParseUint(step, 10, 64)
	l.buckets, bucketsErr = strconv.Atoi(buckets)
	return l, stepErr == nil && bucketsErr == nil
}

// A Stride is how many things of unknown size to fetch at a time. The zero value starts with one.
type Stride struct{ n int }

// Len returns how many to fetch next.
func (s Stride) Len() int { return max(s.n, 1) }

// Fit aims the next fetch at about a megabyte, given the size of the last one.
func (s *Stride) Fit(bytes int) {
	s.n = min(2*s.Len(), s.Len()<<20/max(bytes, 1), pipelineLength)
}
