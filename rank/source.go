package rank

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/sql"
)

// Table is the source table of an index, as one query on the source saw it.
type Table struct {
	OID        uint32   // zero if the table is gone
	Partitions []uint32 // at any depth
	// Fingerprint changes whenever the index's rows could have without a word in the stream.
	Fingerprint string
}

// Locate finds an index's table on the source: by its name or, if nothing has that name now, by its OID.
func (i Index) Locate(ctx context.Context, source *pgx.Conn, publication string) (Table, error) {
	if i.Polled() {
		publication = "" // which other indexes may put the table in and take it out of
	}
	var t Table
	err := source.QueryRow(ctx, sql.Fingerprint, i.Table, i.TableOID, slices.Concat(i.Columns, i.Generated, []string{i.Stamp}), publication).
		Scan(&t.OID, &t.Partitions, &t.Fingerprint)
	if err != nil && !errors.Is(err, pgx.ErrNoRows) {
		return Table{}, fmt.Errorf("look up table %s: %w", i.Table, err)
	}
	return t, nil
}

// Describe returns what [Writer.Refit] needs to know of a table, or nil if it is gone.
func (t Table) Describe(ctx context.Context, source *pgx.Conn) ([]byte, error) {
	var description []byte
	if err := source.QueryRow(ctx, sql.Describe, t.OID).Scan(&description); err != nil && !errors.Is(err, pgx.ErrNoRows) {
		return nil, fmt.Errorf("describe table %d: %w", t.OID, err)
	}
	return description, nil
}

// Check fails as a repair would, if the definition no longer fits the table. It changes nothing.
func (i Index) Check(ctx context.Context, source, target *pgx.Conn) error {
	table, err := i.Locate(ctx, source, "")
	if err != nil {
		return err
	}
	description, err := table.Describe(ctx, source)
	if err != nil {
		return err
	}
	_, err = target.Exec(ctx, `SELECT pgrank.replan(i, $2) FROM pgrank.indexes i WHERE i.name = $1`, i.Name, description)
	return err
}
