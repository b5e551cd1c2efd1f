package codec

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"
)

// Append appends the value that stands for row to dst, and returns the result. The key's cells are
// ignored. It fails only if the row has the wrong number of cells or the pattern has no version.
func (p *Pattern) Append(dst []byte, row Row) ([]byte, error) {
	if p.Version() == 0 {
		return dst, errors.New("the pattern has no version. Give it one with Train or WithVersion")
	}
	if err := p.checkRow(row); err != nil {
		return dst, err
	}
	w := bitWriter{bytes: binary.AppendUvarint(dst, uint64(p.Version()))}
	for i := range p.columns {
		if c := &p.columns[i]; !c.inKey {
			c.write(&w, row[i], row)
		}
	}
	return w.finish(), nil
}

func (p *Pattern) checkRow(row Row) error {
	if len(row) != len(p.columns) {
		return fmt.Errorf("a row has %d cells, and the pattern has %d columns", len(row), len(p.columns))
	}
	return nil
}

// write takes the shortest way that stands for the whole cell, and otherwise spells it out.
func (c *column) write(w *bitWriter, cell []byte, row Row) {
	if cell == nil {
		c.code.write(w, wayNull)
		return
	}
	way, shortest := -1, 0
	consider := func(candidate, payload int) {
		if width := c.code.words[candidate].width + payload; way < 0 || width < shortest {
			way, shortest = candidate, width
		}
	}
	text := string(cell)
	if i, found := slices.BinarySearch(c.values, text); found {
		consider(c.firstValue+i, 0)
	}
	for i, other := range c.same {
		if row[other] != nil && bytes.Equal(row[other], cell) {
			consider(firstSame+i, 0)
		}
	}
	n, isNumber := parseNumber(c.kind, text)
	if isNumber {
		consider(wayNumber, scaleBits+sizedWidth(zigzag(n.digits)))
		for i, r := range c.ranges {
			if r.holds(n) {
				consider(c.firstRange+i, r.width())
			}
		}
	}
	u, isUUID := parseUUID(text)
	if isUUID {
		consider(wayUUID, 128)
	}
	if way < 0 {
		c.spell(w, text)
		return
	}

	c.code.write(w, way)
	switch {
	case way == wayNumber:
		w.write(uint64(n.scale), scaleBits)
		w.writeSized(zigzag(n.digits))
	case way == wayUUID:
		w.write(u[0], 64)
		w.write(u[1], 64)
	case c.firstRange <= way && way < c.firstValue:
		r := c.ranges[way-c.firstRange]
		w.write(uint64(n.digits-r.from), r.width())
	}
}

// spell writes text as symbols, unless its bytes are shorter or are not UTF-8.
func (c *column) spell(w *bitWriter, text string) {
	if utf8.ValidString(text) {
		start := *w
		c.code.write(w, wayText)
		c.symbols.write(w, text)
		raw := int64(c.code.words[wayRaw].width+sizedWidth(uint64(len(text)))) + 8*int64(len(text))
		if w.position()-start.position() <= raw {
			return
		}
		*w = start
	}
	c.code.write(w, wayRaw)
	w.writeSized(uint64(len(text)))
	for i := range len(text) {
		w.write(uint64(text[i]), 8)
	}
}
