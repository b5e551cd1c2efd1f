package pipeline

import (
	"fmt"
	"slices"
	"time"

	"github.com/pgrank/pgrank/batches"
	"github.com/pgrank/pgrank/decode"
	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/logical"
)

// A consumer folds the changes of one table into batches for one index or cache.
type consumer struct {
	claim      *catalog.Claim // only the applier may use it, or the sink
	sink       sink
	table      uint32
	partitions []uint32    // in order
	from       logical.LSN // it has all that committed before this
	until      logical.LSN // and is to have nothing that committed from this on

	last    commit // before from, if that is known
	awaited bool   // the stream starts before last, and has yet to bring it again

	columns  []string
	identity []int
	shapes   map[uint32]shape // of the table, or of each partition

	folder              batches.Folder
	read                int            // changes since the folder was last taken
	folded              logical.LSN    // the commit of the latest change
	row, oldKey, newKey []batches.Cell // scratch space
}

// A commit tells a transaction from any that another history has in its place.
type commit struct {
	lsn logical.LSN
	at  time.Time
}

// A shape is where in a relation's tuples each of the consumer's columns is.
type shape struct {
	relation *decode.Relation
	places   []int
}

func newConsumer(claim *catalog.Claim, to sink) *consumer {
	return &consumer{
		claim: claim, sink: to, table: claim.TableOID, partitions: claim.Partitions, from: claim.Position, until: forever,
		last:    commit{claim.LastCommit, claim.LastCommitAt},
		columns: claim.Columns, identity: claim.Identity, shapes: make(map[uint32]shape),
	}
}

// expectFrom readies the consumer to recognize what a stream sends again from start on.
func (c *consumer) expectFrom(start logical.LSN) { c.awaited = c.last.lsn != 0 && c.last.lsn >= start }

// recognize follows the stream to a position, with the latest commit on the way there. Whatever it
// sends again must end as it did before. If not, the source was restored from a copy of its files.
func (c *consumer) recognize(position logical.LSN, latest commit) error {
	if latest.lsn == c.last.lsn && latest.at.Equal(c.last.at) {
		c.awaited = false
	}
	if c.awaited && position > c.last.lsn || c.last.lsn != 0 && c.last.lsn < latest.lsn && latest.lsn < c.from {
		return &fault{c.claim, errOtherSource}
	}
	return nil
}

// wants reports whether the changes that a transaction made to a table are for this consumer.
func (c *consumer) wants(table uint32, commit logical.LSN) bool {
	_, partition := slices.BinarySearch(c.partitions, table)
	return (table == c.table || partition) && commit >= c.from && commit < c.until
}

// truncate takes the truncation of a table that the consumer wants.
func (c *consumer) truncate(table uint32) error {
	if table != c.table {
		return &fault{c.claim, errTruncated} // nothing but the source knows which rows were that partition's
	}
	c.folder.Truncate()
	return nil
}

// fold takes one row change. An insert has no old tuple and a delete no new one; an update that
// came without an old tuple passes the new one as both.
func (c *consumer) fold(relation *decode.Relation, t batches.Time, oldTuple, newTuple decode.Tuple) error {
	places, err := c.place(relation)
	if err != nil {
		return err
	}
	if oldTuple != nil {
		c.oldKey = c.oldKey[:0]
		for _, column := range c.identity {
			c.oldKey = append(c.oldKey, cell(oldTuple[places[column]]))
		}
	}
	if newTuple == nil {
		c.folder.Delete(t, c.oldKey)
		return nil
	}

	c.row, c.newKey = c.row[:0], c.newKey[:0]
	for _, place := range places {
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
func (c *consumer) place(relation *decode.Relation) ([]int, error) {
	if known := c.shapes[relation.ID]; known.relation == relation {
		return known.places, nil
	}
	var places []int
	for i, name := range c.columns {
		place := slices.IndexFunc(relation.Columns, func(column decode.Column) bool { return column.Name == name })
		if place < 0 {
			return nil, &fault{c.claim, outOfStep(fmt.Sprintf("column %q is no longer in the stream", name))}
		} else if slices.Contains(c.identity, i) && !relation.Columns[place].Key {
			return nil, &fault{c.claim, outOfStep(fmt.Sprintf("column %q is no longer in the replica identity", name))}
		}
		places = append(places, place)
	}
	c.shapes[relation.ID] = shape{relation, places}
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
