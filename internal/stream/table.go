package stream

import (
	"fmt"
	"slices"

	"github.com/pgrank/pgrank/batches"
	"github.com/pgrank/pgrank/decode"
	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/failure"
)

var errTruncated = failure.Repair.New("a partition of its table was truncated")

// A table folds the changes of one source table, as far as a consumer uses its columns.
type table struct {
	oid        uint32
	partitions []uint32 // in order
	columns    []string
	identity   []int
	shapes     map[uint32]shape // of the table, or of each partition

	folder              batches.Folder
	row, oldKey, newKey []batches.Cell // scratch space
}

// A shape is where in a relation's tuples each of the consumer's columns is.
type shape struct {
	relation *decode.Relation
	places   []int
}

func newTable(of catalog.Consumer) table {
	return table{oid: of.TableOID, partitions: of.Partitions, columns: of.Columns, identity: of.Identity, shapes: make(map[uint32]shape)}
}

// includes reports whether an OID is the table's or a partition's.
func (t *table) includes(oid uint32) bool {
	_, partition := slices.BinarySearch(t.partitions, oid)
	return oid == t.oid || partition
}

// truncate takes the truncation of the table, or of a partition.
func (t *table) truncate(oid uint32) error {
	if oid != t.oid {
		return errTruncated // nothing but the source knows which rows were that partition's
	}
	t.folder.Truncate()
	return nil
}

// fold takes one row change. An insert has no old tuple and a delete no new one; an update that
// came without an old tuple passes the new one as both.
func (t *table) fold(relation *decode.Relation, at batches.Time, oldTuple, newTuple decode.Tuple) error {
	places, err := t.place(relation)
	if err != nil {
		return err
	}
	if oldTuple != nil {
		t.oldKey = t.oldKey[:0]
		for _, column := range t.identity {
			t.oldKey = append(t.oldKey, cell(oldTuple[places[column]]))
		}
	}
	if newTuple == nil {
		t.folder.Delete(at, t.oldKey)
		return nil
	}

	t.row, t.newKey = t.row[:0], t.newKey[:0]
	for _, place := range places {
		value := newTuple[place]
		// An old tuple has the TOASTed values of the replica identity, and NULL for the rest.
		if value.Kind == decode.Unchanged && oldTuple != nil && oldTuple[place].Kind == decode.Text {
			value = oldTuple[place]
		}
		t.row = append(t.row, cell(value))
	}
	for _, column := range t.identity {
		t.newKey = append(t.newKey, t.row[column])
	}
	if oldTuple == nil {
		t.folder.Insert(at, t.newKey, t.row)
	} else {
		t.folder.Update(at, t.oldKey, t.newKey, t.row)
	}
	return nil
}

// place finds the columns by name, since others may have come and gone around them.
func (t *table) place(relation *decode.Relation) ([]int, error) {
	if known := t.shapes[relation.ID]; known.relation == relation {
		return known.places, nil
	}
	var places []int
	for i, name := range t.columns {
		place := slices.IndexFunc(relation.Columns, func(column decode.Column) bool { return column.Name == name })
		if place < 0 {
			return nil, failure.Repair.Wrap(fmt.Errorf("column %q is no longer in the stream", name))
		} else if slices.Contains(t.identity, i) && !relation.Columns[place].Key {
			return nil, failure.Repair.Wrap(fmt.Errorf("column %q is no longer in the replica identity", name))
		}
		places = append(places, place)
	}
	t.shapes[relation.ID] = shape{relation, places}
	return places, nil
}

func cell(v decode.Value) batches.Cell {
	switch v.Kind {
	case decode.Text:
		return batches.Cell{Kind: batches.Text, Text: v.Text}
	case decode.Unchanged:
		return batches.Cell{Kind: batches.Carried}
	default:
		return batches.Cell{Kind: batches.Null}
	}
}
