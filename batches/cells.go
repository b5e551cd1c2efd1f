package batches

import "encoding/binary"

// A Cell is one column of a key or of a row. The zero value is NULL.
type Cell struct {
	Kind CellKind
	Text []byte // ignored unless Kind is Text; under 2 GiB
}

// CellKind says what a Cell holds.
type CellKind byte

const (
	// Null is SQL's NULL.
	Null CellKind = iota
	// Text is a value, which may be empty.
	Text
	// Carried stands for the value that this column had in an earlier version
	// of the row, such as a TOASTed value that an update left alone.
	Carried
)

// The first byte of an encoded cell.
const (
	tagNull      = 0
	tagCarried   = 1
	tagShortText = 2   // plus the length
	tagLongText  = 255 // the length follows, in four big-endian bytes
)

// AppendCells appends the encoding of cells to dst and returns the result.
//
// Different lists have different encodings, which sort cell by cell: NULL
// first, and text by its length and then by its bytes. Natural numbers thus
// sort by value, which is kind to a B-tree that is written in this order.
func AppendCells(dst []byte, cells []Cell) []byte {
	for _, c := range cells {
		switch n := len(c.Text); {
		case c.Kind == Null:
			dst = append(dst, tagNull)
		case c.Kind == Carried:
			dst = append(dst, tagCarried)
		case n < tagLongText-tagShortText:
			dst = append(dst, tagShortText+byte(n))
			dst = append(dst, c.Text...)
		default:
			dst = binary.BigEndian.AppendUint32(append(dst, tagLongText), uint32(n))
			dst = append(dst, c.Text...)
		}
	}
	return dst
}

// ParseCells appends the cells in encoded to dst and returns the result. Their
// text points into encoded, which must have come from AppendCells: other bytes
// may cause a panic.
func ParseCells(dst []Cell, encoded []byte) []Cell {
	for len(encoded) > 0 {
		tag, rest := encoded[0], encoded[1:]
		kind, n := Text, 0
		switch tag {
		case tagNull:
			kind = Null
		case tagCarried:
			kind = Carried
		case tagLongText:
			n, rest = int(binary.BigEndian.Uint32(rest)), rest[4:]
		default:
			n = int(tag - tagShortText)
		}
		cell := Cell{Kind: kind}
		if kind == Text {
			cell.Text = rest[:n:n]
		}
		dst, encoded = append(dst, cell), rest[n:]
	}
	return dst
}
