package rank

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/sql"
)

// Definition is an index as a user asks for it. The lists and the condition are SQL, and may be empty.
type Definition struct {
	Name  string
	Table string

	OrderBy, PartitionBy, TieBreak string
	Select, Where, GroupBy         string

	Capture     string // wal, xmin, or column: and a name
	BypassRLS   bool
	IfNotExists bool
}

// Polled reports whether the definition asks for anything but the WAL.
func (d Definition) Polled() bool { return !strings.EqualFold(strings.TrimSpace(d.Capture), "wal") }

// Create validates a definition and records it in tx, on a target where the schema pgrank is
// installed. Names are looked up in the search_path of the two sessions. It returns the index's name.
func Create(ctx context.Context, source *pgx.Conn, tx pgx.Tx, d Definition) (string, error) {
	if _, err := tx.Exec(ctx, `SELECT pgrank.table_name($1)`, d.Table); err != nil {
		return "", err
	}
	var oid *uint32
	if err := source.QueryRow(ctx, `SELECT pg_catalog.to_regclass($1)::pg_catalog.oid`, d.Table).Scan(&oid); err != nil {
		return "", err
	}
	if oid == nil {
		_, err := tx.Exec(ctx, `SELECT pgrank.refuse_missing_table($1)`, d.Table)
		return "", err
	}

	var description string
	err := pgx.BeginFunc(ctx, source, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `SET LOCAL search_path = pg_catalog, pg_temp`); err != nil {
			return err
		}
		return tx.QueryRow(ctx, sql.Describe, oid).Scan(&description)
	})
	if err != nil {
		return "", err
	}

	var name string
	err = tx.QueryRow(ctx, `SELECT pgrank.define_index($1, $2, pgrank.parse_definition($2, $3, $4, $5, $6, $7, $8, $9, $10), $11)`,
		d.Name, description, d.OrderBy, d.PartitionBy, d.TieBreak, d.Select, d.Where, d.GroupBy, d.Capture, d.BypassRLS,
		d.IfNotExists).Scan(&name)
	return name, err
}
