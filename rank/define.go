package rank

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/admin/manage"
	"github.com/pgrank/pgrank/internal/catalog"
)

// Definition is an index as a user asks for it. The lists and the conditions are SQL, and may be empty.
type Definition struct {
	Name  string
	Table string // or a view

	OrderBy, PartitionBy, TieBreak string
	Select, Where, GroupBy         string

	Capture     string // wal, xmin, or column: and a name; empty means wal
	BypassRLS   bool
	IfNotExists bool
	OrReplace   bool // an index that has another definition is replaced, and answers meanwhile

	Query  string // one SELECT, in place of Table, Select, Where, GroupBy and Having
	Key    string // the outputs that identify an entry, which a query or a view needs
	Having string

	TimeZone string // of the definition's casts, literals and CURRENT_DATE; empty means UTC
	// RefreshEvery is the least time between two recomputations of the whole query. Zero means 10 seconds.
	RefreshEvery time.Duration
}

// Polled reports whether the definition asks for anything but the WAL.
func (d Definition) Polled() bool { return !strings.EqualFold(d.capture(), "wal") }

func (d Definition) capture() string { return cmp.Or(strings.TrimSpace(d.Capture), "wal") }

// request returns the definition as pgrank.fulfil takes it.
func (d Definition) request() ([]byte, error) {
	request := map[string]any{
		"name": d.Name, "table": d.Table, "query": d.Query, "key": d.Key,
		"select": d.Select, "where": d.Where, "group_by": d.GroupBy, "having": d.Having,
		"order_by": d.OrderBy, "partition_by": d.PartitionBy, "tie_break": d.TieBreak,
		"capture": d.capture(), "time_zone": d.TimeZone,
		"bypass_rls": d.BypassRLS, "if_not_exists": d.IfNotExists, "or_replace": d.OrReplace,
	}
	if d.RefreshEvery != 0 {
		request["refresh_every"] = d.RefreshEvery.Seconds()
	}
	for field, value := range request {
		if text, ok := value.(string); ok && !utf8.ValidString(text) { // which JSON would alter
			return nil, manage.Tag(ErrRefused, fmt.Errorf("the definition's %s is not UTF-8.\nConvert it, or save it as UTF-8", field))
		}
	}
	return json.Marshal(request)
}

// Outcome says what defining an index did.
type Outcome string

// The outcomes.
const (
	Created   Outcome = "created"
	Unchanged Outcome = "unchanged" // the index has that definition already
	Replacing Outcome = "replacing" // the index answers as before, until the daemon has built its replacement
)

// Defined is the result of [Client.Define].
type Defined struct {
	Name    string // as [Client.List] gives it
	Outcome Outcome
}

// Create validates a definition and records it in tx, on a target where the schema pgrank is
// installed. Names and literals mean what they do in source's session, but for the time zone.
// It returns the index's name.
func Create(ctx context.Context, source *pgx.Conn, tx pgx.Tx, d Definition) (string, error) {
	defined, _, err := define(ctx, source, tx, d)
	return defined.Name, err
}

// define also returns the ID of the version that has the definition.
func define(ctx context.Context, source *pgx.Conn, tx pgx.Tx, d Definition) (defined Defined, id string, _ error) {
	request, err := d.request()
	if err != nil {
		return Defined{}, "", err
	}
	description, err := catalog.DescribeRequest(ctx, source, tx, request)
	if err != nil {
		return Defined{}, "", err
	}
	err = tx.QueryRow(ctx, `SELECT index_name, outcome, id FROM pgrank.fulfil($1, $2)`, description, request).Scan(&defined.Name, &defined.Outcome, &id)
	return defined, id, err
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
