package catalog

import (
	"context"
	_ "embed" // for the queries
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"
)

var (
	//go:embed table_facts.sql
	tableFactsSQL string
	//go:embed view_facts.sql
	viewFactsSQL string
)

// Facts are what the source's catalog says of a consumer's tables, as far as that can change its rows without
// a word in the stream. They are stored as JSON.
type Facts struct {
	Tables []TableFacts `json:"tables"`          // one for each input
	Views  string       `json:"views,omitempty"` // a digest of those that its query reads
	// Digest is all that version 1 stored, apart from the OIDs of the table and its partitions.
	Digest string `json:"digest,omitempty"`
}

// TableFacts are those of one table.
type TableFacts struct {
	OID        uint32   `json:"oid"`        // zero if the table is gone
	Name       string   `json:"-"`          // qualified and quoted
	Definition string   `json:"definition"` // a digest of its key, the columns in use and their types, and its place in the publication
	NotNull    []int16  `json:"not_null"`   // the numbers of such columns in use
	Unique     []uint32 `json:"unique"`     // the unique indexes on columns in use, if the consumer relies on one
	// ColumnVersions changes whenever a column in use is altered or granted, in whatever way.
	ColumnVersions string `json:"column_versions"`
	File           uint32 `json:"file"` // zero if it is partitioned
	// Partitions has those that hold rows, each with a text that changes whenever its rows could have.
	Partitions map[uint32]string `json:"partitions,omitempty"`

	// Altered says that ColumnVersions has changed since the last fill, with no difference to show for it. That is
	// usually a default or a grant, but changes that are yet to be read may be from between a rename and its undoing.
	Altered bool `json:"altered,omitempty"`
}

// Locate finds a consumer's tables on the source. Each is found by the name that it was given if that still
// names a table, or else by its OID, or else by its last known name.
func (c Consumer) Locate(ctx context.Context, source *pgx.Conn, publication string) (Facts, error) {
	if c.Polled() {
		publication = "" // which other consumers may put the table in and take it out of
	}
	facts := Facts{Tables: make([]TableFacts, len(c.Inputs))}
	var batch pgx.Batch
	for i, in := range c.Inputs {
		var used []string
		if !in.EveryColumn {
			used = slices.Concat(in.SourceColumns(), in.Generated, in.Former, []string{in.Stamp})
		}
		batch.Queue(tableFactsSQL, in.Given, in.OID, in.Table, used, publication, c.OwnKey).QueryRow(func(row pgx.Row) error {
			t := &facts.Tables[i]
			if err := row.Scan(&t.OID, &t.Name, &t.Definition, &t.NotNull, &t.Unique, &t.ColumnVersions, &t.File, &t.Partitions); !errors.Is(err, pgx.ErrNoRows) {
				return err
			}
			return nil
		})
	}
	if len(c.Views) > 0 {
		var names []string
		var oids []uint32
		for _, v := range c.Views {
			names, oids = append(names, v.Name), append(oids, v.OID)
		}
		batch.Queue(viewFactsSQL, names, oids).QueryRow(func(row pgx.Row) error { return row.Scan(&facts.Views) })
	}
	if err := source.SendBatch(ctx, &batch).Close(); err != nil {
		return Facts{}, fmt.Errorf("look up the tables of %s: %w", c, err)
	}
	return facts, nil
}

// Matches reports whether later facts are of the same rows: no more has changed than costs nothing.
func (f Facts) Matches(later Facts) bool {
	return f.sameDefinition(later) &&
		slices.EqualFunc(f.Tables, later.Tables, func(was, is TableFacts) bool { return maps.Equal(was.Partitions, is.Partitions) })
}

// sameDefinition is [Facts.Matches] without regard to which partitions there are.
func (f Facts) sameDefinition(later Facts) bool {
	return f.Views == later.Views && slices.EqualFunc(f.Tables, later.Tables, TableFacts.sameDefinition)
}

// A column may gain NOT NULL, since what was laid out to take NULLs stays right. ALTER TYPE ... USING can change
// every value and leave only two traces: a new version of the column, and a new file. Neither is enough alone.
func (t TableFacts) sameDefinition(later TableFacts) bool {
	return t.OID == later.OID && t.Definition == later.Definition && allIn(t.NotNull, later.NotNull) && allIn(t.Unique, later.Unique) &&
		(t.ColumnVersions == later.ColumnVersions || !t.rewritten(later))
}

func allIn[T comparable](some, all []T) bool {
	return !slices.ContainsFunc(some, func(v T) bool { return !slices.Contains(all, v) })
}

func (t TableFacts) rewritten(later TableFacts) bool {
	for oid, was := range t.Partitions {
		if is, kept := later.Partitions[oid]; kept && is != was {
			return true
		}
	}
	return t.File != later.File
}

// PartitionOIDs returns them in order.
func (t TableFacts) PartitionOIDs() []uint32 { return slices.Sorted(maps.Keys(t.Partitions)) }
