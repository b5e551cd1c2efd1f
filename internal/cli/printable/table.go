package printable

import (
	"fmt"
	"io"
	"strings"

	"github.com/rivo/uniseg"
)

// A Table lines its columns up by their width on a terminal, where a character can take two places or none.
// Each column must have as many cells as the others.
type Table []Column

// A Column is left out if its title and all of its cells are empty.
type Column struct {
	Title string
	Cells []string
	Right bool // it is aligned on the right, as numbers are
}

// Print writes the titles and then the rows, each escaped as [Line] does.
func (t Table) Print(w io.Writer) {
	if len(t) == 0 {
		return
	}
	lines := make([][]string, 1+len(t[0].Cells))
	for _, column := range t {
		cells, width := append([]string{column.Title}, column.Cells...), 0
		for i, cell := range cells {
			cells[i] = Line(cell)
			width = max(width, uniseg.StringWidth(cells[i]))
		}
		if width == 0 {
			continue
		}
		for i, cell := range cells {
			if padding := strings.Repeat(" ", width-uniseg.StringWidth(cell)); column.Right {
				lines[i] = append(lines[i], padding+cell)
			} else {
				lines[i] = append(lines[i], cell+padding)
			}
		}
	}
	for _, cells := range lines {
		fmt.Fprintln(w, strings.TrimRight(strings.Join(cells, "  "), " "))
	}
}
