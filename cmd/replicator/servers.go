package main

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/pipeline"
	"github.com/pgrank/pgrank/rank"
	"github.com/pgrank/pgrank/sql"
)

// servers holds the flags that say where the databases are.
type servers struct {
	source, target string
}

func (s *servers) addresses() (a database.Addresses, err error) {
	source := cmp.Or(s.source, os.Getenv("PGRANK_SOURCE"), os.Getenv("DATABASE_URL"))
	if a.Source, err = database.Parse("source", source); err != nil {
		return a, usageError(err)
	}
	a.Target = a.Source
	if target := cmp.Or(s.target, os.Getenv("PGRANK_TARGET")); target != "" {
		if a.Target, err = database.Parse("target", target); err != nil {
			return a, usageError(err)
		}
	}
	return a, nil
}

// A catalog is a connection to the target, and what is installed there, which may be nothing.
type catalog struct {
	*pgx.Conn
	sql.Installation
}

// withCatalog runs a command that needs only the target.
func (s *servers) withCatalog(ctx context.Context, work func(catalog) error) error {
	addresses, err := s.addresses()
	if err != nil {
		return err
	}
	target, err := addresses.Target.Connect(ctx)
	if err != nil {
		return err
	}
	defer database.Close(target)
	installation, err := sql.Installed(ctx, target)
	if err != nil {
		return err
	}
	return work(catalog{target, installation})
}

// withSource runs a command that needs the source too.
func (s *servers) withSource(ctx context.Context, work func(database.Address, *pgx.Conn, catalog) error) error {
	return s.withCatalog(ctx, func(c catalog) error {
		addresses, err := s.addresses()
		if err != nil {
			return err
		}
		source, err := addresses.Source.Connect(ctx)
		if err != nil {
			return err
		}
		defer database.Close(source)
		return work(addresses.Source, source, c)
	})
}

// withPrepared runs a command that does a part of the daemon's work, once the SQL is up to date.
func (s *servers) withPrepared(ctx context.Context, work func(pipeline.Options, catalog) error) error {
	options, err := defaultFlags.options(s)
	if err != nil {
		return err
	}
	return s.withSource(ctx, func(_ database.Address, source *pgx.Conn, c catalog) error {
		if c.Version == 0 {
			return errNotInstalled
		}
		if _, err := pipeline.Prepare(ctx, options.Log, database.Pair{Source: source, Target: c.Conn}); err != nil {
			return err
		}
		return work(options, c)
	})
}

var errNotInstalled = errors.New("the target database has no rank indexes.\n" +
	`Check --source and --target, or make one with "replicator index create"`)

func (c catalog) indexes(ctx context.Context) ([]rank.Index, error) {
	if c.Version == 0 {
		return nil, nil
	}
	return rank.List(ctx, c.Conn)
}

func streamed(index rank.Index) bool { return !index.Polled() }

func (c catalog) find(ctx context.Context, name string) (rank.Index, error) {
	if c.Version == 0 {
		return rank.Index{}, errNotInstalled
	}
	return rank.Find(ctx, c.Conn, name)
}

// excludeDaemon fails if a daemon is running, and keeps one from starting until the command ends.
func (c catalog) excludeDaemon(ctx context.Context) error {
	locked, err := pipeline.TryLock(ctx, c.Conn)
	if err == nil && !locked {
		return errors.New("a daemon is running for this target.\nStop it first")
	}
	return err
}
