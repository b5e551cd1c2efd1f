package index

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/admin/preflight"
	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/failure"
	"github.com/pgrank/pgrank/internal/stream"
)

// Store keeps rank indexes in side tables of the target.
type Store struct{}

// targetLags is the SQLSTATE of a migration that has changed a type on the source, and has yet to reach the target.
const targetLags = "PR001"

// Refit has the index replaced by a new version if the side tables no longer fit its tables, and then fails
// with [catalog.ErrTaken], since nothing is left to do for this version.
func (Store) Refit(ctx context.Context, conns database.Pair, claim *catalog.Claim, description []byte) error {
	var fits bool
	err := claim.Write(ctx, conns.Target, func(tx pgx.Tx) (err error) {
		if fits, err = claim.Refit(ctx, tx, `SELECT pgrank.fit_version($1, $2)`, description); err != nil || !fits || !claim.Query {
			return err
		} else if err := planRoutes(ctx, tx, claim); err != nil {
			return err
		}
		return claim.Reread(ctx, tx)
	})
	switch {
	case database.SQLState(err) == targetLags:
		return failure.Postpone.Wrap(err)
	case err != nil || fits:
		return err
	case claim.Replacement != catalog.Failed:
		return catalog.ErrTaken
	}
	err = fmt.Errorf("%w: %s", catalog.ErrUnfit, claim.ReplacementError)
	if claim.Answers() {
		return failure.Postpone.Wrap(err)
	}
	return failure.Fail.Wrap(err)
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
