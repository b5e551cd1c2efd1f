package rank

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/admin/manage"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/logical"
)

const (
	// waitsByName is the first version of the schema pgrank whose wait_for takes names.
	waitsByName = 2

	objectNotInPrerequisiteState = "55000"
)

// Wait returns once the named indexes and caches hold all that had committed on the source before the call,
// but for the deletes from a polled table. It waits through a first build or a repair too. That takes a running
// daemon, and works with a separate target.
//
// With no names it waits for every index that answers, as pgrank.sync does. It then passes over an index that
// has failed, and over one that is being built unless no other answers.
//
// It can fail with [ErrTimeout], [ErrNotInstalled] and, given names, [ErrNotFound] or [ErrFailed].
func (c *Client) Wait(ctx context.Context, timeout time.Duration, names ...string) error {
	return c.manager.WithFollowed(ctx, func(s *manage.Session) error {
		if s.Installed.Version == 0 {
			return ErrNotInstalled
		} else if len(names) > 0 && s.Installed.Version < waitsByName {
			return manage.Tag(ErrRefused, errors.New("the schema pgrank is too old to wait for an index by name.\n"+
				`Upgrade it with this release's "replicator run", or give no names`))
		}
		lsn, err := present(ctx, s.Source)
		if err != nil {
			return err
		}
		return waitFor(ctx, s.Target, lsn, timeout, names)
	})
}

// present returns an LSN that follows all that has committed on the source.
func present(ctx context.Context, source *pgx.Conn) (logical.LSN, error) {
	const query = `SELECT pg_is_in_recovery(), coalesce(pg_last_wal_replay_lsn(), '0/0')`

	var standby bool
	var replayed logical.LSN
	if err := source.QueryRow(ctx, query).Scan(&standby, &replayed); err != nil {
		return 0, fmt.Errorf("see whether the source is a standby: %w", err)
	} else if standby { // which can be polled, and cannot write a mark
		return replayed, nil
	}
	return logical.Mark(ctx, source)
}

func waitFor(ctx context.Context, target *pgx.Conn, lsn logical.LSN, timeout time.Duration, names []string) error {
	const (
		forAll   = `SELECT done, coalesce(current_setting('pgrank.behind', true), '') FROM pgrank.wait_for($1, $2) done`
		forNamed = `SELECT done, coalesce(current_setting('pgrank.behind', true), '') FROM pgrank.wait_for($1, $2, $3) done`
	)
	var row pgx.Row
	if len(names) == 0 {
		row = target.QueryRow(ctx, forAll, lsn, timeout)
	} else {
		row = target.QueryRow(ctx, forNamed, lsn, timeout, names)
	}
	var done bool
	var behind string // version 1 of the schema does not say
	switch err := row.Scan(&done, &behind); {
	case database.SQLState(err) == objectNotInPrerequisiteState:
		return manage.Tag(ErrFailed, err)
	case err != nil || done:
		return manage.TagNotFound(err)
	case behind != "":
		behind = fmt.Sprintf(": %q is behind", behind)
	}
	return fmt.Errorf("%w within %s%s.\nSee that \"replicator run\" is running. \"replicator status\" shows how far each index is", ErrTimeout, timeout, behind)
}
