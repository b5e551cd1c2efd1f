package batches

import (
	"bytes"
	"iter"
)

// Changes is the net effect of a stretch of one table's history. It is
// immutable, and safe for concurrent use.
//
// To apply it, empty the table if it is Truncated, resolve every Carried cell
// against the table as it stands, and only then write. One change's Origin may
// be the Key of another, as when two rows swap keys.
type Changes struct {
	batch     Batch
	truncated bool
	len       int
}

// A Change is all that happened under one key.
type Change struct {
	Key []Cell
	// Retracts says that the row stored under Key goes. Together with a Row,
	// that makes an update.
	Retracts bool
	// Row is the row now under Key, or nil if there is none.
	Row []Cell
	// Origin is the key of the row, as stored before any of these changes,
	// whose values Row's Carried cells stand for. It is nil if there are none.
	Origin []Cell
}

func newChanges(compacted Batch, truncated bool) *Changes {
	c := &Changes{batch: compacted, truncated: truncated}
	for range c.joinSides {
		c.len++
	}
	return c
}

// Truncated reports whether all stored rows go before the changes apply.
func (c *Changes) Truncated() bool { return c.truncated }

// Len returns the number of changes that All yields.
func (c *Changes) Len() int { return c.len }

// Size returns the number of bytes that the changes hold.
func (c *Changes) Size() int { return c.batch.Size() }

// All yields one Change for each key written, in the order of AppendCells.
// A Change's slices are borrowed until the next one, and the text of its cells
// must not be modified.
func (c *Changes) All() iter.Seq[Change] {
	return func(yield func(Change) bool) {
		var key, row, origin []Cell
		for e := range c.joinSides {
			key = ParseCells(key[:0], e.key)
			change := Change{Key: key, Retracts: e.retracts}
			if e.version != nil {
				v := parseVersion(&row, e.version)
				change.Row = v.cells
				if len(v.origin) > 0 {
					origin = ParseCells(origin[:0], v.origin)
					change.Origin = origin
				}
			}
			if !yield(change) {
				return
			}
		}
	}
}

// An encodedChange is a Change whose cells have not been parsed.
type encodedChange struct {
	key      []byte
	retracts bool
	version  []byte // nil for none
}

// joinSides is a full outer join of the batch's two sides on the table's key.
func (c *Changes) joinSides(yield func(encodedChange) bool) {
	stored, written := c.batch.Cursor(), c.batch.Cursor()
	written.SeekKey([]byte{sideNew})
	for {
		var order int
		switch hasStored := stored.HasKey() && stored.Key()[0] == sideStored; {
		case hasStored && written.HasKey():
			order = bytes.Compare(stored.Key()[1:], written.Key()[1:])
		case hasStored:
			order = -1
		case written.HasKey():
			order = +1
		default:
			return
		}
		var e encodedChange
		if order <= 0 {
			e.key, e.retracts = stored.Key()[1:], true
			stored.StepKey()
		}
		if order >= 0 {
			e.key, e.version = written.Key()[1:], written.Value()
			written.StepKey()
		}
		if !yield(e) {
			return
		}
	}
}
