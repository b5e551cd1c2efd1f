package reconcile

import (
	"bytes"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgrank/pgrank/batches"
)

const (
	maxPageRows   = 10_000
	minStoredRows = 500 // asked of the target at a time
)

// A page is rows that came one after another, sorted afresh by the text of their keys.
type page struct {
	rows *batches.Batch
	last []batches.Cell // the key that came last; nil in the final page, which is open-ended
}

// A pager cuts the result of a query into pages.
type pager struct {
	rows     *pgconn.ResultReader
	identity []int
	maxBytes int

	builder    batches.Builder
	cells      []batches.Cell
	key, value []byte // of the latest row
}

func (p *pager) next() (page, error) {
	for n := 0; n < maxPageRows && p.builder.Size() < p.maxBytes; n++ {
		if !p.rows.NextRow() {
			_, err := p.rows.Close()
			return page{rows: p.builder.Build()}, err
		}
		p.add(p.rows.Values())
	}
	return page{rows: p.builder.Build(), last: p.lastKey()}, nil
}

func (p *pager) add(values [][]byte) {
	p.cells = p.cells[:0]
	for _, text := range values {
		cell := batches.Cell{Kind: batches.Text, Text: text}
		if text == nil {
			cell.Kind = batches.Null
		}
		p.cells = append(p.cells, cell)
	}
	p.key, p.value = p.key[:0], batches.AppendCells(p.value[:0], p.cells)
	for _, column := range p.identity {
		p.key = batches.AppendCells(p.key, p.cells[column:column+1])
	}
	p.builder.Add(p.key, p.value, 0, +1)
}

func (p *pager) lastKey() []batches.Cell { return batches.ParseCells(nil, bytes.Clone(p.key)) }
