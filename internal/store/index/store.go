package index

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/admin/preflight"
	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/stream"
)

// Store keeps rank indexes in side tables of the target.
type Store struct{}

// Refit makes the side tables anew if they no longer fit the table.
func (Store) Refit(ctx context.Context, conns database.Pair, claim *catalog.Claim, description []byte) error {
	return claim.Write(ctx, conns.Target, func(tx pgx.Tx) error { return claim.Refit(ctx, tx, `SELECT pgrank.refit($1, $2)`, description) })
}

// Resume has nothing to look up, since the side tables commit with the position.
func (Store) Resume(_ context.Context, _ *pgx.Conn, claim *catalog.Claim) (stream.Writer, error) {
	return &Writer{Claim: claim}, nil
}

// Withdraw does nothing, since every read of an index asks the catalog.
func (Store) Withdraw(context.Context, database.Pair, catalog.Consumer) error { return nil }

// Preflight has nothing to check beyond the target.
func (Store) Preflight(context.Context, database.Pair, catalog.Consumer) []preflight.Check {
	return nil
}

// DropExternal does nothing, since pgrank.drop_index removes all of an index.
func (Store) DropExternal(context.Context, database.Pair, catalog.Consumer, func(error) error) error {
	return nil
}
