package codec

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sync"
)

var (
	// ErrVersion means that a value was packed by another pattern. [Version] tells which.
	ErrVersion = errors.New("the value was packed by another version of the pattern")
	// ErrDamaged means that bytes are not a packed row.
	ErrDamaged = errors.New("the value is damaged")
)

// Version returns the version of the pattern that packed a value.
func Version(value []byte) (int, error) {
	version, _, err := cutVersion(value)
	return version, err
}

func cutVersion(value []byte) (version int, rest []byte, err error) {
	n, size := binary.Uvarint(value)
	if size <= 0 || n == 0 || n > maxVersion {
		return 0, nil, ErrDamaged
	}
	return int(n), value[size:], nil
}

// Decode returns the row that value stands for, in memory of its own. Key has PostgreSQL's text for
// each column of [Pattern.Key].
func (p *Pattern) Decode(key []string, value []byte) (Row, error) {
	u, err := p.unpack(key, value)
	if err != nil {
		return nil, err
	}
	defer u.release()
	row := make(Row, len(u.cells))
	for i, c := range u.cells {
		if !c.null {
			row[i] = []byte(c.text)
		}
	}
	return row, nil
}

// A cell is a column's value, or a part of one.
type cell struct {
	text   string
	null   bool
	nested bool // an inner dimension of an array, rather than an element
}

// An unpacker holds one row's cells until it is released. Their strings outlive that.
type unpacker struct {
	cells []cell
	spans []span // by column
	text  []byte // all that the pattern does not hold, so that a row takes one allocation
}

// A span is a part of an unpacker's text. It is empty for a cell that has its text already.
type span struct{ start, end int }

var unpackers = sync.Pool{New: func() any { return new(unpacker) }}

func (u *unpacker) release() {
	const worthKeeping = 64 << 10
	if cap(u.text) <= worthKeeping {
		unpackers.Put(u)
	}
}

func (p *Pattern) unpack(key []string, value []byte) (*unpacker, error) {
	version, packed, err := cutVersion(value)
	switch {
	case err != nil:
		return nil, err
	case version != p.Version():
		return nil, fmt.Errorf("%w: %d, and this is %d", ErrVersion, version, p.Version())
	case len(key) != len(p.key):
		return nil, fmt.Errorf("the key has %d values. Give one for each of %q", len(key), p.document.Key)
	}
	n := len(p.columns)
	u := unpackers.Get().(*unpacker)
	u.cells, u.spans, u.text = slices.Grow(u.cells[:0], n)[:n], slices.Grow(u.spans[:0], n)[:n], u.text[:0]
	clear(u.cells)
	clear(u.spans)

	r, ok := bitReader{bytes: packed}, true
	for i := 0; i < n && ok; i++ {
		ok = p.columns[i].inKey || u.read(&r, &p.columns[i], i)
	}
	if left := r.left(); !ok || left < 0 || left >= 8 || r.peek() != 0 {
		u.release()
		return nil, ErrDamaged
	}
	text := string(u.text)
	for i, s := range u.spans {
		if s.start < s.end {
			u.cells[i].text = text[s.start:s.end]
		}
	}
	for part, i := range p.key {
		u.cells[i].text = key[part]
	}
	return u, nil
}

// read unpacks the cell of column i, and reports whether its bits made sense.
func (u *unpacker) read(r *bitReader, c *column, i int) (ok bool) {
	start := len(u.text)
	switch way := c.code.read(r); {
	case way >= c.firstValue:
		u.cells[i].text = c.values[way-c.firstValue]
	case way >= c.firstRange:
		within := c.ranges[way-c.firstRange]
		n := number{within.from + int64(r.read(within.width())), within.scale}
		if n.digits > within.to {
			return false
		}
		u.text = appendNumber(u.text, c.kind, n)
	case way >= firstSame:
		other := c.same[way-firstSame]
		u.cells[i], u.spans[i] = u.cells[other], u.spans[other]
		return !u.cells[i].null
	case way == wayNull:
		u.cells[i].null = true
	case way == wayText:
		if u.text, ok = c.symbols.read(u.text, r); !ok {
			return false
		}
	case way == wayUUID:
		u.text = appendUUID(u.text, uuid{r.read(64), r.read(64)})
	case way == wayNumber:
		n := number{scale: int(r.read(scaleBits))}
		if n.digits = unzigzag(r.readSized()); !n.printable(c.kind) {
			return false
		}
		u.text = appendNumber(u.text, c.kind, n)
	default:
		size := r.readSized()
		if int64(size) > r.left()/8 {
			return false
		}
		for range size {
			u.text = append(u.text, byte(r.read(8)))
		}
	}
	u.spans[i] = span{start, len(u.text)}
	return true
}
