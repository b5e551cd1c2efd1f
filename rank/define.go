package rank

import (
	"cmp"
	"context"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/catalog"
)

// Definition is an index as a user asks for it. The lists and the condition are SQL, and may be empty.
type Definition struct {
	Name  string
	Table string

	OrderBy, PartitionBy, TieBreak string
	Select, Where, GroupBy         string

	Capture     string // wal, xmin, or column: and a name; empty means wal
	BypassRLS   bool
	IfNotExists bool
}

// Polled reports whether the definition asks for anything but the WAL.
func (d Definition) Polled() bool { return !strings.EqualFold(d.capture(), "wal") }

func (d Definition) capture() string { return cmp.Or(strings.TrimSpace(d.Capture), "wal") }

// Create validates a definition and records it in tx, on a target where the schema pgrank is
// installed. Names and literals mean what they do in source's session, with UTC for its time zone.
// It returns the index's name.
func Create(ctx context.Context, source *pgx.Conn, tx pgx.Tx, d Definition) (string, error) {
	description, err := catalog.DescribeNamed(ctx, source, tx, d.Table)
	if err != nil {
		return "", err
	}
	var name string
	err = tx.QueryRow(ctx, `SELECT pgrank.define_index($1, $2, pgrank.parse_definition($2, $3, $4, $5, $6, $7, $8, $9, $10), $11)`,
		d.Name, description, d.OrderBy, d.PartitionBy, d.TieBreak, d.Select, d.Where, d.GroupBy, d.capture(), d.BypassRLS,
		d.IfNotExists).Scan(&name)
	return name, err
}

// Explanation is what an index keeps, and how.
type Explanation struct {
	Query string // whose answer on the source the index equals
	// Upkeep says how the groups follow a change: "incremental", or "recompute" from all their rows.
	// It is empty if the index is not grouped.
	Upkeep string
}

// Explain returns what an index keeps, and how. Its name is as pgrank.status shows it.
func Explain(ctx context.Context, target *pgx.Conn, name string) (Explanation, error) {
	const query = `SELECT pgrank.defining_query(i), coalesce(pgrank.upkeep(i.layout), '') FROM pgrank.indexes i WHERE i.name = (SELECT pgrank.find_consumer(quote_ident($1), 'index', true))`

	var e Explanation
	err := target.QueryRow(ctx, query, name).Scan(&e.Query, &e.Upkeep)
	return e, err
}
