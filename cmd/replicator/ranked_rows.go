package main

import (
	"fmt"
	"io"
	"strconv"

	"github.com/dustin/go-humanize"

	"github.com/pgrank/pgrank/internal/board"
	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/cli/printable"
)

// A pageReport is consecutive ranked rows of one partition.
type pageReport struct {
	Name       string             `json:"name"`
	State      catalog.State      `json:"state"`
	WaitingFor *string            `json:"waiting_for"`
	Columns    []typedColumn      `json:"columns"`
	Partition  map[string]*string `json:"partition"`
	Size       *int64             `json:"size"` // of the partition; null if a key was not found, so that there is none
	Rows       []rankedRow        `json:"rows"`

	index   board.Index
	page    board.Page
	sought  int64 // the number of the row to point at, or zero
	watched bool
}

type typedColumn struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

type rankedRow struct {
	Rank      int64 `json:"rank"`
	DenseRank int64 `json:"dense_rank"`
	RowNumber int64 `json:"row_number"`
	// Values are PostgreSQL's text, since a reader of JSON may round a number.
	Values map[string]*string `json:"values"`
	// PreviousRank is null unless the report before this one, of the same watch, had the entry.
	PreviousRank *int64 `json:"previous_rank"`

	move string
}

func reportPage(index board.Index, page board.Page) pageReport {
	r := pageReport{
		Name: index.Name, State: index.State, WaitingFor: orNull(index.WaitingFor), Columns: []typedColumn{},
		Partition: byName(index.Partition, page.Partition), Size: &page.Size, Rows: []rankedRow{}, index: index, page: page,
	}
	for _, c := range index.Columns {
		r.Columns = append(r.Columns, typedColumn{c.Name, c.Type})
	}
	for _, row := range page.Rows {
		r.Rows = append(r.Rows, rankedRow{Rank: row.Rank, DenseRank: row.DenseRank, RowNumber: row.RowNumber, Values: byName(index.Columns, row.Values)})
	}
	return r
}

func byName(columns []board.Column, values board.Values) map[string]*string {
	named := map[string]*string{}
	for i, v := range values {
		if named[columns[i].Name] = nil; !v.Null {
			named[columns[i].Name] = &v.Text
		}
	}
	return named
}

func (r pageReport) print(w io.Writer) {
	switch {
	case r.Size == nil: // the error says so
	case len(r.Rows) > 0:
		r.table().Print(w)
		first, last := humanize.Comma(r.Rows[0].RowNumber), humanize.Comma(r.Rows[len(r.Rows)-1].RowNumber)
		if first == last {
			fmt.Fprintf(w, "\nRow %s of %s.\n", first, humanize.Comma(*r.Size))
		} else {
			fmt.Fprintf(w, "\nRows %s to %s of %s.\n", first, last, humanize.Comma(*r.Size))
		}
	case *r.Size > 0:
		fmt.Fprintf(w, "There are no rows that far down. The last is row %s.\n", humanize.Comma(*r.Size))
	case len(r.page.Partition) > 0:
		row(w, fmt.Sprintf("%s has no entries with (%s) = (%s).", r.Name, board.Names(r.index.Partition), r.page.Partition))
	default:
		row(w, r.Name+" has no entries.")
	}
	if caveat := r.index.Caveat(); caveat != "" {
		row(w, caveat)
	}
}

func (r pageReport) table() printable.Table {
	var pointers, moves printable.Column
	ranks := printable.Column{Title: "rank", Right: true}
	for _, row := range r.Rows {
		pointer := ""
		if row.RowNumber == r.sought && len(r.Rows) > 1 {
			pointer = ">"
		}
		pointers.Cells, moves.Cells = append(pointers.Cells, pointer), append(moves.Cells, row.move)
		ranks.Cells = append(ranks.Cells, strconv.FormatInt(row.Rank, 10))
	}
	if r.watched {
		moves.Title = "moved" // which keeps the other columns in their places while nobody does
	}
	table := printable.Table{pointers, ranks, moves}
	for i, c := range r.index.Columns {
		column := printable.Column{Title: c.Name, Right: c.Numeric()}
		for _, row := range r.page.Rows {
			column.Cells = append(column.Cells, row.Values[i].String())
		}
		table = append(table, column)
	}
	return table
}
