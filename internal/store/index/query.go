package index

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/catalog"
)

// queryState is what a writer knows of an index on a query between two transactions.
type queryState struct{}

// settleQuery brings the entries to the query's answer over the copies of its tables.
func (w *Writer) settleQuery(ctx context.Context, tx pgx.Tx, _ moment) error {
	return call(ctx, tx, w.Object("settle"))
}

// queryDue returns when the entries next need a transaction without changes, or zero for never.
func (w *Writer) queryDue() time.Time { return time.Time{} }

// planRoutes records how changes lead to the entries that they touch. With no routes, each recomputes the query.
func planRoutes(context.Context, pgx.Tx, *catalog.Claim) error { return nil }
