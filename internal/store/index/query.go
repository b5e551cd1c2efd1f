package index

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/route"
)

// queryState is what a writer knows of an index on a query between two transactions.
type queryState struct {
	due time.Time // when its clock moves or a recomputation may start; zero for never
}

// settleQuery brings the entries to the query's answer over the copies of its tables, unless that takes
// a recomputation which can wait. It fails with SQLSTATE 21000 if two rows have one key.
func (w *Writer) settleQuery(ctx context.Context, tx pgx.Tx, at moment) error {
	// The daemon finds the statement by this lock, and cancels it if it runs long and is in the way.
	const marked = ` FROM pg_advisory_xact_lock_shared(hashtext('pgrank query'), hashtext($2))`

	var pause *time.Duration
	if err := tx.QueryRow(ctx, "SELECT "+w.Function("settle_query")+"($1)"+marked, at.Awaited, w.ID).Scan(&pause); err != nil {
		return err
	}
	if w.query.due = (time.Time{}); pause != nil {
		w.query.due = time.Now().Add(*pause)
	}
	return nil
}

// queryDue returns when the entries next need a transaction without changes, or zero for never.
func (w *Writer) queryDue() time.Time { return w.query.due }

// planRoutes records how changes lead to the entries that they touch.
func planRoutes(ctx context.Context, tx pgx.Tx, claim *catalog.Claim) error {
	routes, err := route.Plan(ctx, tx.Conn(), claim.ID)
	if err == nil {
		_, err = tx.Exec(ctx, `SELECT pgrank.store_routes($1, $2)`, claim.ID, routes)
	}
	return err
}
