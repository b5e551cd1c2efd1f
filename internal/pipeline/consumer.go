package pipeline

import (
	"fmt"
	"slices"

	"github.com/pgrank/pgrank/batches"
	"github.com/pgrank/pgrank/decode"
	"github.com/pgrank/pgrank/logical"
	"github.com/pgrank/pgrank/rank"
)

// A consumer folds the changes of one table into batches for one index.
type consumer struct {
	writer *rank.Writer // only the applier may use it
	table  uint32
	from   logical.LSN // the index has all that committed before this
	until  logical.LSN // and is to have nothing that committed from this on

	columns  []string
	identity []int
	relation *decode.Relation // the one that places are for
	places   []int            // where in its tuples each column is

	folder              batches.Folder
	row, oldKey, newKey []batches.Cell // scratch space
}

func newConsumer(w *rank.Writer) *consumer {
	return &consumer{writer: w, table: w.TableOID, from: w.Position, until: forever, columns: w.Columns, identity: w.Identity}
}

// wants reports whether the changes that a transaction made to a table are for this consumer.
func (c *consumer) wants(table uint32, commit logical.LSN) bool {
	return table == c.table && commit >= c.from && commit < c.until
}

// fold takes one row change. An insert has no old tuple and a delete no new one; an update that
// came without an old tuple passes the new one as both.
func (c *consumer) fold(relation *decode.Relation, t batches.Time, oldTuple, newTuple decode.Tuple) error {
	if relation != c.relation {
		if err := c.place(relation); err != nil {
			return err
		}
	}
	if oldTuple != nil {
		c.oldKey = c.oldKey[:0]
		for _, column := range c.identity {
			c.oldKey = append(c.oldKey, cell(oldTuple[c.places[column]]))
		}
	}
	if newTuple == nil {
		c.folder.Delete(t, c.oldKey)
		return nil
	}

	c.row, c.newKey = c.row[:0], c.newKey[:0]
	for _, place := range c.places {
		value := newTuple[place]
		// An old tuple has the TOASTed values of the replica identity, and NULL for the rest.
		if value.Kind == decode.Unchanged && oldTuple != nil && oldTuple[place].Kind == decode.Text {
			value = oldTuple[place]
		}
		c.row = append(c.row, cell(value))
	}
	for _, column := range c.identity {
		c.newKey = append(c.newKey, c.row[column])
	}
	if oldTuple == nil {
		c.folder.Insert(t, c.newKey, c.row)
	} else {
		c.folder.Update(t, c.oldKey, c.newKey, c.row)
	}
	return nil
}

// place finds the columns by name, since others may have come and gone around them.
func (c *consumer) place(relation *decode.Relation) error {
	c.places = c.places[:0]
	for i, name := range c.columns {
		place := slices.IndexFunc(relation.Columns, func(column decode.Column) bool { return column.Name == name })
		if place < 0 {
			return &fault{c.writer, outOfStep(fmt.Sprintf("column %q is no longer in the stream", name))}
		} else if slices.Contains(c.identity, i) && !relation.Columns[place].Key {
			return &fault{c.writer, outOfStep(fmt.Sprintf("column %q is no longer in the replica identity", name))}
		}
		c.places = append(c.places, place)
	}
	c.relation = relation
	return nil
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
