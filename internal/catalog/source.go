package catalog

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/sql"
)

// Table is the source table of a consumer, as one query on the source saw it.
type Table struct {
	OID        uint32   // zero if the table is gone
	Partitions []uint32 // at any depth
	// Fingerprint changes whenever the consumer's rows could have without a word in the stream.
	Fingerprint string
}

// Locate finds a consumer's table on the source: by its name or, if nothing has that name now, by its OID.
func (c Consumer) Locate(ctx context.Context, source *pgx.Conn, publication string) (Table, error) {
	if c.Polled() {
		publication = "" // which other consumers may put the table in and take it out of
	}
	var used []string
	if !c.EveryColumn {
		used = slices.Concat(c.Columns, c.Generated, []string{c.Stamp})
	}
	var t Table
	err := source.QueryRow(ctx, sql.Fingerprint, c.Table, c.TableOID, used, publication).Scan(&t.OID, &t.Partitions, &t.Fingerprint)
	if err != nil && !errors.Is(err, pgx.ErrNoRows) {
		return Table{}, fmt.Errorf("look up table %s: %w", c.Table, err)
	}
	return t, nil
}

// Describe returns what [Claim.Refit] needs to know of a table, or nil if it is gone.
func (t Table) Describe(ctx context.Context, source *pgx.Conn) ([]byte, error) {
	session, err := database.UserSession(ctx, source)
	if err != nil {
		return nil, err
	}
	return t.describeFor(ctx, source, session)
}

// describeFor puts the user's session in the description.
func (t Table) describeFor(ctx context.Context, source *pgx.Conn, session database.Session) ([]byte, error) {
	var description map[string]json.RawMessage
	err := source.QueryRow(ctx, sql.Describe, t.OID).Scan(&description)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("describe table %d: %w", t.OID, err)
	}
	if description["session"], err = json.Marshal(session); err != nil {
		return nil, err
	}
	return json.Marshal(description)
}

// DescribeNamed is [Table.Describe] for a name that a user typed, which it looks up in source's
// search_path. The target, where the schema pgrank must be installed, refuses one that names no table.
func DescribeNamed(ctx context.Context, source *pgx.Conn, target pgx.Tx, typed string) (description []byte, err error) {
	if _, err := target.Exec(ctx, `SELECT pgrank.table_name($1)`, typed); err != nil {
		return nil, err
	}
	var oid *uint32
	if err := source.QueryRow(ctx, `SELECT pg_catalog.to_regclass($1)::pg_catalog.oid`, typed).Scan(&oid); err != nil {
		return nil, err
	} else if oid == nil {
		_, err := target.Exec(ctx, `SELECT pgrank.refuse_missing_table($1)`, typed)
		return nil, err
	}
	session, err := database.UserSession(ctx, source)
	if err != nil {
		return nil, err
	}
	err = database.Qualifying(ctx, source, func() error {
		description, err = Table{OID: *oid}.describeFor(ctx, source, session)
		return err
	})
	return description, err
}

// Check fails as a repair would, if the definition no longer fits the table. It changes nothing.
func (c Consumer) Check(ctx context.Context, source, target *pgx.Conn) error {
	const query = `
		SELECT pgrank.replan(i, $2) FROM pgrank.indexes i WHERE i.name = $1
		UNION ALL
		SELECT pgrank.replan_cache(name, $2) FROM pgrank.caches WHERE name = $1`

	table, err := c.Locate(ctx, source, "")
	if err != nil {
		return err
	}
	description, err := table.Describe(ctx, source)
	if err != nil {
		return err
	}
	_, err = target.Exec(ctx, query, c.ID, description)
	return err
}
