// Package reconcile finds what differs between a source table and an index's side tables, in
// memory that does not grow with the table.
//
// Pages are bounded on the native key, so both sides read them through an index. Within a page,
// rows are merge-joined on the bytes of their keys' text, so Go needs to know no type or collation.
package reconcile

import (
	"bytes"
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/batches"
	"github.com/pgrank/pgrank/rank"
)

// A Sink takes the differences. The cells are borrowed for the length of a call.
type Sink interface {
	Missing(key, row []batches.Cell)
	Changed(key, row []batches.Cell)
	Extra(key []batches.Cell)
	// Compared reports that so many more source rows are done with. Only here may the sink use the
	// target connection.
	Compared(ctx context.Context, rows int) error
}

// A Comparison is one pass over a table.
type Comparison struct {
	Index  rank.Index
	Table  string    // its name now, qualified and quoted
	Source *pgx.Conn // in a transaction that has one snapshot
	Target *pgx.Conn
	// Empty says that the side tables hold nothing. The source is then read in any order.
	Empty     bool
	PageBytes int
}

// Run passes every difference to sink. Of keys that are equal but print differently, as 1.0 and
// 1.00 do, the extra one comes before the missing one.
func (c Comparison) Run(ctx context.Context, sink Sink) error {
	rows, err := c.Index.SourceRows(ctx, c.Source, c.Target, c.Table, !c.Empty)
	if err != nil {
		return err
	}
	source := pager{rows: rows, identity: c.Index.Identity, maxBytes: c.PageBytes}

	var after []batches.Cell
	for {
		page, err := source.next()
		if err != nil {
			return fmt.Errorf("read %s: %w", c.Table, err)
		}
		missing := page.rows
		if !c.Empty {
			if missing, err = c.strikeOut(ctx, page.rows, after, page.last, sink); err != nil {
				return err
			}
		}
		var key, row []batches.Cell
		for u := range missing.All() {
			key, row = batches.ParseCells(key[:0], u.Key), batches.ParseCells(row[:0], u.Value)
			sink.Missing(key, row)
		}
		if err := sink.Compared(ctx, page.rows.Updates()); err != nil || page.last == nil {
			return err
		}
		after = page.last
	}
}

// strikeOut compares source rows with the stored ones in a range of keys, of which there can be any
// number, and returns those that have no counterpart.
func (c Comparison) strikeOut(ctx context.Context, source *batches.Batch, after, through []batches.Cell, sink Sink) (*batches.Batch, error) {
	// One row more than is expected shows that there are no more, and wide rows make for few.
	limit := max(source.Updates()+1, minStoredRows)
	for {
		stored := pager{rows: c.Index.StoredRows(ctx, c.Target, after, through, limit), identity: c.Index.Identity, maxBytes: c.PageBytes}
		read := 0
		for {
			page, err := stored.next()
			if err != nil {
				return nil, fmt.Errorf("read the side tables: %w", err)
			}
			source = join(source, page.rows, sink)
			read += page.rows.Updates()
			if page.last == nil {
				break
			}
		}
		if read < limit {
			return source, nil
		}
		if err := sink.Compared(ctx, 0); err != nil {
			return nil, err
		}
		after = stored.lastKey()
	}
}

// join reports the stored rows that are extra or changed, and returns the source rows that it did not meet.
func join(source, stored *batches.Batch, sink Sink) *batches.Batch {
	var unmet batches.Builder
	var key, row []batches.Cell
	have, want := stored.Cursor(), source.Cursor()
	for have.HasKey() || want.HasKey() {
		switch {
		case !have.HasKey() || want.HasKey() && bytes.Compare(want.Key(), have.Key()) < 0:
			unmet.Add(want.Key(), want.Value(), 0, +1)
			want.StepKey()
		case !want.HasKey() || !bytes.Equal(want.Key(), have.Key()):
			key = batches.ParseCells(key[:0], have.Key())
			sink.Extra(key)
			have.StepKey()
		default:
			if !bytes.Equal(want.Value(), have.Value()) {
				key, row = batches.ParseCells(key[:0], want.Key()), batches.ParseCells(row[:0], want.Value())
				sink.Changed(key, row)
			}
			want.StepKey()
			have.StepKey()
		}
	}
	return unmet.Build()
}
