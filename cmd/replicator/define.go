package main

import (
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/admin"
	"github.com/pgrank/pgrank/internal/admin/preflight"
	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/failure"
	"github.com/pgrank/pgrank/logical"
	"github.com/pgrank/pgrank/sql"
)

// define has create record an index or a cache, once the servers are fit for one. It changes nothing
// unless it succeeds, and returns the name that create does.
func define(ctx context.Context, addresses database.Addresses, polled bool, create func(source *pgx.Conn, tx pgx.Tx) (string, error)) (name string, err error) {
	var conns database.Pair
	if conns.Source, err = addresses.Source.ConnectAsUser(ctx, warn); err != nil {
		return "", err
	}
	defer database.Close(conns.Source)
	if conns.Target, err = addresses.Target.ConnectAsUser(ctx, warn); err != nil {
		return "", err
	}
	defer database.Close(conns.Target)

	installation, err := sql.Installed(ctx, conns.Target)
	if err != nil {
		return "", err
	}
	consumers, err := targetDB{conns.Target, installation}.consumers(ctx, catalog.Any)
	if err != nil {
		return "", err
	}
	ofSource, sourceErr := checkSource(ctx, addresses.Source, conns.Source, installation, polled)
	ofTarget, targetErr := preflight.Target(ctx, conns.Target)
	identity, identityErr := preflight.Source(ctx, conns.Source, installation, consumers)
	if err := errors.Join(sourceErr, targetErr, identityErr); err != nil {
		return "", err
	} else if err := preflight.Require(append(slices.Concat(ofSource, ofTarget), identity)); err != nil {
		return "", usageError(err)
	}

	err = pgx.BeginFunc(ctx, conns.Target, func(tx pgx.Tx) error {
		if err := admin.Install(ctx, conns, tx); err != nil {
			return err
		}
		if name, err = create(conns.Source, tx); err != nil || polled || installation.GivenPublication == "" {
			return err
		}
		created, err := catalog.Find(ctx, conns.Target, catalog.Any, name)
		if err != nil {
			return err
		}
		return logical.Publication(installation.GivenPublication).Covers(ctx, conns.Source, created.TableOID)
	})
	if failure.Of(err) == failure.Fail {
		return "", usageError(err)
	}
	return name, err
}
