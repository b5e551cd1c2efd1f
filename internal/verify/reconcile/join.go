package reconcile

import (
	"bytes"
	"context"
	"slices"

	"github.com/pgrank/pgrank/batches"
	"github.com/pgrank/pgrank/internal/source/scan"
)

// A run collects rows that come one after another, to be sorted afresh by the text of their keys.
type run struct {
	identity          []int
	maxRows, maxBytes int

	builder    batches.Builder
	rows       int
	key, value []byte // of the latest row
}

func (r *run) full() bool { return r.rows == r.maxRows || r.builder.Size() >= r.maxBytes }

// add passes over the rows that no longer fit.
func (r *run) add(row []batches.Cell) error {
	if r.full() {
		return nil
	}
	r.key, r.value = r.key[:0], batches.AppendCells(r.value[:0], row)
	for _, column := range r.identity {
		r.key = batches.AppendCells(r.key, row[column:column+1])
	}
	r.builder.Add(r.key, r.value, 0, +1)
	r.rows++
	return nil
}

func (r *run) last() scan.Key { return scan.KeyOf(batches.ParseCells(nil, r.key)) }

// join returns the rows that differ, and those that only one side has.
func join(source, stored *batches.Batch) (changed, missing, extra []Difference) {
	want, have := source.Cursor(), stored.Cursor()
	wanted := func() Difference {
		row := batches.ParseCells(nil, want.Value())
		return Difference{Kind: Missing, Key: batches.ParseCells(nil, want.Key()), Row: row[:len(row)-1]}
	}
	for have.HasKey() || want.HasKey() {
		switch {
		case !have.HasKey() || want.HasKey() && bytes.Compare(want.Key(), have.Key()) < 0:
			missing = append(missing, wanted())
			want.StepKey()
		case !want.HasKey() || !bytes.Equal(want.Key(), have.Key()):
			extra = append(extra, Difference{Kind: Extra, Key: batches.ParseCells(nil, have.Key())})
			have.StepKey()
		default:
			if !bytes.Equal(want.Value(), have.Value()) {
				changed = appendChanged(changed, wanted(), batches.ParseCells(nil, have.Value()))
			}
			want.StepKey()
			have.StepKey()
		}
	}
	return changed, missing, extra
}

// confirm returns the suspects that a side does not have, and passes the others to found.
func confirm(ctx context.Context, side *scan.Side, suspects []Difference, found func(Difference, []batches.Cell)) ([]Difference, error) {
	err := side.Lookup(ctx, Keys(suspects), func(i int, row []batches.Cell) {
		found(suspects[i], row)
		suspects[i].Key = nil
	})
	return slices.DeleteFunc(suspects, func(d Difference) bool { return d.Key == nil }), err
}

// Keys returns the key of each difference.
func Keys(differences []Difference) []scan.Key {
	keys := make([]scan.Key, len(differences))
	for i, d := range differences {
		keys[i] = scan.KeyOf(d.Key)
	}
	return keys
}

// appendChanged adds the source's row in d, unless the stored one is the same and sound.
func appendChanged(changed []Difference, d Difference, stored []batches.Cell) []Difference {
	for i, cell := range d.Row {
		if cell.Kind != stored[i].Kind || !bytes.Equal(cell.Text, stored[i].Text) {
			d.Columns = append(d.Columns, i)
		}
	}
	if d.Columns == nil && string(stored[len(d.Row)].Text) == "t" {
		return changed
	}
	d.Kind = Changed
	return append(changed, d)
}
