package cache

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/pgrank/pgrank/batches"
	"github.com/pgrank/pgrank/codec"
	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/failure"
	"github.com/pgrank/pgrank/internal/source/scan"
	"github.com/pgrank/pgrank/internal/store/cache/keyspace"
)

// rowLimit keeps a bucket well within what Redis takes in one command.
const rowLimit = 64 << 20

var errRowTooLarge = failure.Fail.New("one row packs into more than 64 MiB.\nShorten it, or leave its long column out of the cache")

// A packer turns rows as batches and scans have them, the held columns and then the generated ones,
// into fields and values. It is not safe for concurrent use.
type packer struct {
	pattern  *codec.Pattern
	places   []int // of each column in the pattern
	identity []int
	row      codec.Row // scratch space
}

// newPacker fails with [scan.ErrMoved] if the pattern is of other columns.
func newPacker(cache catalog.Consumer, pattern *codec.Pattern) (*packer, error) {
	names := pattern.Columns()
	p := &packer{pattern: pattern, identity: cache.Inputs[0].Identity, row: make(codec.Row, len(names))}
	for _, name := range slices.Concat(cache.Inputs[0].Columns, cache.Inputs[0].Generated) {
		p.places = append(p.places, slices.Index(names, name))
	}
	if len(p.places) != len(names) || slices.Contains(p.places, -1) || !slices.Equal(pattern.Key(), cache.Inputs[0].KeyColumns()) {
		return nil, scan.ErrMoved
	}
	return p, nil
}

// FieldOf returns the field of the row whose key has the cells.
func FieldOf(key []batches.Cell) keyspace.Field { return keyspace.FieldOf(scan.KeyOf(key)) }

func (p *packer) field(cells []batches.Cell) keyspace.Field {
	key := make([]string, len(p.identity))
	for i, column := range p.identity {
		key[i] = string(cells[column].Text)
	}
	return keyspace.FieldOf(key)
}

// arrange returns the cells in the pattern's order, borrowed until the next call.
func (p *packer) arrange(cells []batches.Cell) codec.Row {
	for i, cell := range cells {
		switch {
		case cell.Kind != batches.Text:
			p.row[p.places[i]] = nil
		case cell.Text == nil:
			p.row[p.places[i]] = []byte{}
		default:
			p.row[p.places[i]] = cell.Text
		}
	}
	return p.row
}

func (p *packer) pack(cells []batches.Cell) (keyspace.Row, error) {
	for i, cell := range cells {
		if !utf8.Valid(cell.Text) {
			return keyspace.Row{}, failure.Fail.Wrap(fmt.Errorf("a value of column %q has a byte that cannot be converted to UTF-8.\n"+
				"Correct the value, or leave the column out of the cache", p.pattern.Columns()[p.places[i]]))
		}
	}
	value, err := p.pattern.Append(nil, p.arrange(cells))
	if len(value) > rowLimit {
		return keyspace.Row{}, errRowTooLarge
	}
	return keyspace.Row{Field: p.field(cells), Value: value}, err
}

// unpack fails with [keyspace.ErrDamaged], also if there is no value.
func (p *packer) unpack(field keyspace.Field, value []byte) ([]batches.Cell, error) {
	row, err := p.pattern.Decode(field.Key(), value)
	if err != nil {
		return nil, keyspace.ErrDamaged
	}
	cells := make([]batches.Cell, len(p.places))
	for i, place := range p.places {
		cells[i] = cellOf(row[place])
	}
	return cells, nil
}

func cellOf(text []byte) batches.Cell {
	if text == nil {
		return batches.Cell{Kind: batches.Null}
	}
	return batches.Cell{Kind: batches.Text, Text: text}
}
