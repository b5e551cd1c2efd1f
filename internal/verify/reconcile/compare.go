// Package reconcile finds what differs between a source table and an index's side tables, and where
// the index's groups and counts do not follow from its rows. It works a page at a time, in memory
// that does not grow with the table, and can go on from any page.
//
// Pages are bounded on the native key, so both sides read them through an index, and are fetched
// only if their checksums differ. They are then merge-joined on the bytes of their keys' text, so Go
// needs to know no type or collation. A row that the other page lacks is looked up by its native key
// before it counts, since the two databases may order the keys differently.
package reconcile

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/pgrank/pgrank/batches"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/failure"
	"github.com/pgrank/pgrank/internal/source/scan"
)

// ErrUnreadable says that the side tables are too damaged to be compared.
var ErrUnreadable = failure.Repair.New("the side tables cannot be read")

// Kind is how a row or a group differs from what it should be.
type Kind string

// The kinds, from the side tables' point of view.
const (
	Missing Kind = "missing"
	Extra   Kind = "extra"
	Changed Kind = "changed"
)

// A Difference is a row that the side tables have wrong.
type Difference struct {
	Kind    Kind
	Key     []batches.Cell
	Row     []batches.Cell // as the source has it; nil if extra
	Columns []int          // those that changed; none if it is what is derived from them
}

// Undo folds the change that removes the difference.
func (d Difference) Undo(folder *batches.Folder, t batches.Time) {
	switch d.Kind {
	case Missing:
		folder.Insert(t, d.Key, d.Row)
	case Extra:
		folder.Delete(t, d.Key)
	case Changed:
		folder.Update(t, d.Key, d.Key, d.Row)
	}
}

// A Cursor is how far a comparison has got, on each side in that side's own order. The zero value is the start.
type Cursor struct {
	Source     scan.Key `json:"Source"`
	Stored     scan.Key `json:"Stored"`
	SourceDone bool     `json:"SourceDone"`
	Done       bool     `json:"Done"`
}

// A Page is one step of a comparison.
type Page struct {
	Rows        int // of the source
	Differences []Difference
	Next        Cursor
}

// A Comparison reads two sides whose connections each have a transaction open.
type Comparison struct {
	Source, Stored *scan.Side
	Identity       []int // the columns that make up a key
	PageBytes      int

	rows int // in a page; zero until some have been fetched
}

const maxPageRows = 10_000

// Next compares the page that starts at a cursor.
func (c *Comparison) Next(ctx context.Context, from Cursor) (page Page, err error) {
	if c.rows == 0 {
		c.rows = maxPageRows
	}
	// The source's lock comes second, so that it is not held while waiting for the other.
	err = c.Stored.Read(ctx, func() error {
		return c.Source.Read(ctx, func() error {
			var agreed bool
			if page, agreed, err = c.skim(ctx, from); err == nil && !agreed {
				page, err = c.fetch(ctx, from)
			}
			return err
		})
	})
	return page, err
}

// skim has both servers sum their page up at once.
func (c *Comparison) skim(ctx context.Context, from Cursor) (_ Page, agreed bool, _ error) {
	var source, stored scan.Digest
	var both errgroup.Group
	if !from.SourceDone {
		both.Go(func() (err error) {
			source, err = c.Source.Digest(ctx, from.Source, c.rows)
			return err
		})
	}
	both.Go(func() (err error) {
		stored, err = c.Stored.Digest(ctx, from.Stored, c.rows)
		return unreadable(err)
	})
	err := both.Wait()
	next := Cursor{Source: source.Last, Stored: stored.Last, SourceDone: source.Last == nil, Done: stored.Last == nil}
	return Page{Rows: source.Rows, Next: next}, source.Rows == stored.Rows && source.Checksum == stored.Checksum, err
}

// fetch joins a page of the source with the stored rows up to its last key. There can be any number
// of those, and the ones that do not fit are left to later pages.
func (c *Comparison) fetch(ctx context.Context, from Cursor) (Page, error) {
	source := run{identity: c.Identity, maxRows: c.rows, maxBytes: c.PageBytes}
	if !from.SourceDone {
		if err := c.Source.Page(ctx, from.Source, nil, source.maxRows, source.add); err != nil {
			return Page{}, err
		}
	}
	page := Page{Rows: source.rows, Next: Cursor{Stored: from.Stored, SourceDone: !source.full()}}
	if source.full() {
		page.Next.Source = source.last()
	}

	stored := run{identity: c.Identity, maxRows: 2 * c.rows, maxBytes: 2 * c.PageBytes}
	if err := c.Stored.Page(ctx, from.Stored, page.Next.Source, stored.maxRows, stored.add); err != nil {
		return Page{}, unreadable(err)
	}
	if stored.rows > 0 {
		page.Next.Stored = stored.last()
	}
	page.Next.Done = page.Next.SourceDone && !stored.full()
	if rows := source.rows + stored.rows; rows > 0 {
		c.rows = max(1, min(maxPageRows, c.PageBytes/((source.builder.Size()+stored.builder.Size())/rows)))
	}

	changed, missing, extra := join(source.builder.Build(), stored.builder.Build())
	missing, err := confirm(ctx, c.Stored, missing, func(d Difference, stored []batches.Cell) {
		changed = appendChanged(changed, d, stored)
	})
	if err != nil {
		return Page{}, unreadable(err)
	}
	// One that the source has is the business of the page that it is in there.
	extra, err = confirm(ctx, c.Source, extra, func(Difference, []batches.Cell) {})
	page.Differences = slices.Concat(extra, changed, missing)
	return page, err
}

func unreadable(err error) error {
	if database.Refused(err) {
		return fmt.Errorf("%w: %w", ErrUnreadable, err)
	}
	return err
}
