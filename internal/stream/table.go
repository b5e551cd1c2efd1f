package stream

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/pgrank/pgrank/batches"
	"github.com/pgrank/pgrank/decode"
	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/failure"
)

// A table folds the changes of one source table, as far as a consumer uses its columns.
type table struct {
	oid        uint32
	partitions []uint32 // in order
	columns    []string
	identity   []int
	shapes     map[uint32]shape   // of the table, or of each partition
	described  []*decode.Relation // those that shapes has gained since the folder was last taken
	// has reports whether the consumer gets a transaction's changes in another way. It is nil if it never does.
	has func(xid uint32) bool

	folder              batches.Folder
	row, oldKey, newKey []batches.Cell // scratch space
}

// A shape is where in a relation's tuples each of the consumer's columns is.
type shape struct {
	relation *decode.Relation
	places   []int  // noPlace for the partition's OID
	oid      []byte // as text
}

const noPlace = -1

// newTables returns one for each input of a consumer that has been filled.
func newTables(of catalog.Consumer) (tables []*table) {
	for i, facts := range of.Facts.Tables {
		tables = append(tables, newTable(of.Inputs[i], facts.OID, facts.PartitionOIDs()))
	}
	return tables
}

func newTable(in catalog.Input, oid uint32, partitions []uint32) *table {
	return &table{oid: oid, partitions: partitions, columns: in.Columns, identity: in.Identity, shapes: make(map[uint32]shape)}
}

// includes reports whether an OID is the table's or a partition's.
func (t *table) includes(oid uint32) bool {
	_, partition := slices.BinarySearch(t.partitions, oid)
	return oid == t.oid || partition
}

// truncate takes the truncation of the table, or of a partition.
func (t *table) truncate(oid uint32) error {
	if oid != t.oid {
		return catalog.ErrPartitionsChanged
	}
	t.folder.Truncate()
	return nil
}

// fold takes one row change. An insert has no old tuple and a delete no new one; an update that
// came without an old tuple passes the new one as both.
func (t *table) fold(relation *decode.Relation, at batches.Time, oldTuple, newTuple decode.Tuple) error {
	shape, err := t.shapeOf(relation)
	if err != nil {
		return err
	}
	places := shape.places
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
		if place == noPlace {
			t.row = append(t.row, batches.Cell{Kind: batches.Text, Text: shape.oid})
			continue
		}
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

// shapeOf finds the columns by name, since others may have come and gone around them.
func (t *table) shapeOf(relation *decode.Relation) (shape, error) {
	if known := t.shapes[relation.ID]; known.relation == relation {
		return known, nil
	}
	found := shape{relation: relation, oid: strconv.AppendUint(nil, uint64(relation.ID), 10)}
	for i, name := range t.columns {
		place := slices.IndexFunc(relation.Columns, func(column decode.Column) bool { return column.Name == name })
		switch {
		case name == catalog.PartitionColumn:
			place = noPlace
		case place < 0:
			return shape{}, failure.Repair.Wrap(fmt.Errorf("column %q is no longer in the stream", name))
		case slices.Contains(t.identity, i) && !relation.Columns[place].Key:
			return shape{}, failure.Repair.Wrap(fmt.Errorf("column %q is no longer in the replica identity", name))
		}
		found.places = append(found.places, place)
	}
	t.shapes[relation.ID], t.described = found, append(t.described, relation)
	return found, nil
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
