package batches

import "slices"

// Row changes become updates of a batch as follows. A key is a side byte and
// then the cells of the table's key.
//
// On the stored side the value is empty and the diff is -1: "the row that this
// key had before the batch goes". What that row held need not be known.
//
// On the new side the value is a version of the row, with +1 when it is
// written and -1 when it is replaced, so that all but the last cancel.
//
// With the side byte first, a compacted batch is all its -1s and then all its
// +1s, and stores at most two pairs.
const (
	sideStored byte = iota
	sideNew
)

func appendKey(dst []byte, side byte, key []Cell) []byte {
	return AppendCells(append(dst, side), key)
}

// A version is a value on the new side.
type version struct {
	origin []byte // the encoded key of the stored row that Carried cells refer to
	cells  []Cell
}

// append encodes the origin as an extra first cell, which is empty when no
// cell needs it.
func (v version) append(dst []byte) []byte {
	origin := Cell{Kind: Text}
	if hasCarried(v.cells) {
		origin.Text = v.origin
	}
	return AppendCells(AppendCells(dst, []Cell{origin}), v.cells)
}

// parseVersion borrows encoded, and keeps the cells in *scratch.
func parseVersion(scratch *[]Cell, encoded []byte) version {
	cells := ParseCells((*scratch)[:0], encoded)
	*scratch = cells
	return version{origin: cells[0].Text, cells: cells[1:]}
}

// overwrite makes v the next version of its row: row, with whatever v has in
// place of its Carried cells.
func (v version) overwrite(row []Cell) {
	for i, c := range row {
		if c.Kind != Carried {
			v.cells[i] = c
		}
	}
}

func hasCarried(cells []Cell) bool {
	return slices.ContainsFunc(cells, func(c Cell) bool { return c.Kind == Carried })
}
