package catalog

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/sql"
)

// Describe returns what [Claim.Refit] needs to know of the tables that [Consumer.Locate] has found, or nil if the only one is gone.
func (c Consumer) Describe(ctx context.Context, source *pgx.Conn, located Facts) ([]byte, error) {
	if c.Query {
		return DescribeQuery(ctx, source, c)
	}
	session, err := database.UserSession(ctx, source)
	if err != nil {
		return nil, err
	}
	return describeTable(ctx, source, located.Tables[0].OID, session)
}

// describeTable puts the user's session in the description.
func describeTable(ctx context.Context, source *pgx.Conn, oid uint32, session database.Session) ([]byte, error) {
	var description map[string]json.RawMessage
	err := source.QueryRow(ctx, sql.Describe, oid).Scan(&description)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("describe table %d: %w", oid, err)
	}
	if description["session"], err = json.Marshal(session); err != nil {
		return nil, err
	}
	return json.Marshal(description)
}

// DescribeNamed is [Consumer.Describe] for a name that a user typed, which it looks up in source's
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
		description, err = describeTable(ctx, source, *oid, session)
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

	return c.withDescription(ctx, source, target, query)
}

// NoteNames records which objects the names in the definition stand for, which version 1 did not.
func (c Consumer) NoteNames(ctx context.Context, source, target *pgx.Conn) error {
	return c.withDescription(ctx, source, target, `SELECT pgrank.note_names(name, $2) FROM pgrank.indexes WHERE name = $1`)
}

// RenewStorage has an index replaced if it is in an old storage format, and has no replacement yet.
func (c Consumer) RenewStorage(ctx context.Context, source, target *pgx.Conn) error {
	return c.withDescription(ctx, source, target, `SELECT pgrank.renew_storage($1, $2)`)
}

// withDescription runs a statement on the target that takes the consumer's ID, and the description of its tables.
func (c Consumer) withDescription(ctx context.Context, source, target *pgx.Conn, query string) error {
	located, err := c.Locate(ctx, source, "")
	if err != nil {
		return err
	}
	description, err := c.Describe(ctx, source, located)
	if err != nil {
		return err
	}
	_, err = target.Exec(ctx, query, c.ID, description)
	return err
}
