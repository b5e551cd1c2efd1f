package route

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"
)

// A Cost says what it takes to follow one table of a query, or its clock.
type Cost struct {
	Table  string // empty for the clock
	Whole  bool   // a change costs the whole query, and not just the entries that it touches
	Reason string // why, if it does
}

const (
	seeManual     = "docs/queries.md lists what to write instead"
	joinsFollowed = "It follows = between columns of like types, but no OR, LIMIT or cast to another kind of type; " + seeManual
	clockFollowed = "pgrank follows it only where it is compared directly with one table's row, using built-in functions and no CASE; " + seeManual
)

// Costs returns one for each table of a version of an index on a query, and then one for the clock if the
// query uses that. It works the routes out with [Plan], unless a build has stored them.
func Costs(ctx context.Context, target *pgx.Conn, id string) ([]Cost, error) {
	const query = `
		SELECT layout -> 'routes', coalesce(layout -> 'table_names', jsonb_path_query_array(layout, '$.inputs[*].table')), layout -> 'clock'
		FROM pgrank.indexes WHERE name = $1`

	var routes *Routes
	var tables []string
	var usesClock bool
	if err := target.QueryRow(ctx, query, id).Scan(&routes, &tables, &usesClock); err != nil {
		return nil, fmt.Errorf("read the routes: %w", err)
	} else if routes == nil {
		planned, err := Plan(ctx, target, id)
		if err != nil {
			return nil, err
		}
		routes = &planned
	}
	var costs []Cost
	for n, table := range tables {
		cost := Cost{Table: table, Whole: routes.Inputs[n].Paths == nil}
		if cost.Whole {
			cost.Reason = "pgrank cannot follow its rows to the key. " + joinsFollowed
		}
		costs = append(costs, cost)
	}
	switch {
	case routes.WholeClock:
		costs = append(costs, Cost{Whole: true, Reason: clockFollowed})
	case slices.ContainsFunc(routes.Windows, func(w Window) bool { return w.Whole }):
		costs = append(costs, Cost{Whole: true, Reason: "pgrank cannot follow the rows that it is compared with to the key"})
	case usesClock:
		costs = append(costs, Cost{})
	}
	return costs, nil
}
