package rank

import (
	"cmp"
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/admin/manage"
	"github.com/pgrank/pgrank/internal/route"
)

// A Cost says what a change to one table costs an index on a query, or what a move of its clock does.
type Cost struct {
	Table  string // empty for the clock
	Whole  bool   // the whole query is run again, and not just for the entries that the change touches
	Reason string // why, if it is
}

func costsOf(ctx context.Context, target *pgx.Conn, id string) (costs []Cost, _ error) {
	found, err := route.Costs(ctx, target, id)
	for _, cost := range found {
		costs = append(costs, Cost(cost))
	}
	return costs, err
}

// costWarnings has one for each change that makes a version run its whole query.
func costWarnings(ctx context.Context, target *pgx.Conn, id string) (warnings []manage.Notice, _ error) {
	var onQuery bool
	if err := target.QueryRow(ctx, `SELECT definition ? 'query' FROM pgrank.indexes WHERE name = $1`, id).Scan(&onQuery); err != nil || !onQuery {
		return nil, err
	}
	costs, err := costsOf(ctx, target, id)
	for _, cost := range costs {
		if cost.Whole {
			warnings = append(warnings, manage.Notice{Warning: true,
				Message: fmt.Sprintf("a change to %s recomputes the whole query: %s", cmp.Or(cost.Table, "the clock"), cost.Reason)})
		}
	}
	if len(warnings) > 0 {
		warnings[len(warnings)-1].Hint = "The answers stay right, and can be as old as --refresh-every, which paces that."
	}
	return warnings, err
}
