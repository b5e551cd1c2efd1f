package web

import (
	"net/url"
	"slices"
	"strconv"

	"github.com/pgrank/pgrank/internal/board"
)

// A boardView is a page of an index. It has a Page, a Listing or a Problem.
type boardView struct {
	frame
	Index   board.Index // zero if it could not be described
	Page    *pageView
	Listing *listing
	Problem string

	query boardQuery
}

type pageView struct {
	board.Page
	Sought           int64 // the number of the row that was looked up, or zero
	FirstRow, EndRow int64 // the numbers of those that are shown
	// These are links, which are empty where there is nothing to go to.
	First, Previous, Next, Last string
}

type listing struct {
	Partitions []board.Partition
	Cut        bool // there are more
}

// A field is one input of a form.
type field struct {
	board.Column
	Value string
}

// A shownColumn is one of the table's.
type shownColumn struct {
	board.Column
	Place int // among a row's values
}

func newBoardView(index board.Index, q boardQuery) boardView {
	return boardView{frame: frame{Title: index.Name, Root: "../"}, Index: index, query: q}
}

func (v *boardView) list(partitions []board.Partition) {
	v.Listing = &listing{partitions[:min(mostPartitions, len(partitions))], len(partitions) > mostPartitions}
}

func (v *boardView) show(page board.Page, sought int64) {
	v.query.partition = page.Partition.Typed()
	p := &pageView{Page: page, Sought: sought, FirstRow: page.Size + 1, EndRow: page.Size}
	if len(page.Rows) > 0 {
		p.FirstRow, p.EndRow = page.Rows[0].RowNumber, page.Rows[len(page.Rows)-1].RowNumber
	}
	if p.FirstRow > 1 {
		p.First, p.Previous = v.PageLink(page.Partition, 1), v.PageLink(page.Partition, max(1, p.FirstRow-pageRows))
	}
	if p.EndRow < page.Size {
		p.Next, p.Last = v.PageLink(page.Partition, p.EndRow+1), v.PageLink(page.Partition, (page.Size-1)/pageRows*pageRows+1)
	}
	v.Page = p
}

// Path leads to the index's first page, or to the list of its partitions.
func (v boardView) Path() string { return v.Root + boardPath(v.Index.Name) }

// PageLink leads to the rows of a partition from one on.
func (v boardView) PageLink(partition board.Values, from int64) string {
	return v.Path() + "?" + url.Values{"partition": partition.Typed(), "from": {strconv.FormatInt(from, 10)}}.Encode()
}

// ShownColumns leave out the partition, which is the same in every row, unless it is needed for the key.
func (v boardView) ShownColumns() (shown []shownColumn) {
	for place, column := range v.Index.Columns {
		same := func(other board.Column) bool { return other.Name == column.Name }
		if !slices.ContainsFunc(v.Index.Partition, same) || slices.ContainsFunc(v.Index.Key, same) {
			shown = append(shown, shownColumn{column, place})
		}
	}
	return shown
}

// PartitionFields hold the partition that is shown, or else what was typed.
func (v boardView) PartitionFields() []field { return fields(v.Index.Partition, v.query.partition) }

// KeyFields hold the key that was typed.
func (v boardView) KeyFields() []field { return fields(v.Index.Key, v.query.key) }

func fields(columns []board.Column, typed []string) []field {
	all := make([]field, len(columns))
	for i, column := range columns {
		if all[i].Column = column; i < len(typed) {
			all[i].Value = typed[i]
		}
	}
	return all
}
