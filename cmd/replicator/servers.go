package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/admin"
	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/daemon"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/store/cache/keyspace"
	"github.com/pgrank/pgrank/sql"
)

// servers holds the flags that say where the servers are.
type servers struct {
	source, target, redis string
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

// cacheServer returns nil if none is named.
func (s *servers) cacheServer() (*keyspace.Server, error) {
	server, err := keyspace.Parse(cmp.Or(s.redis, os.Getenv("PGRANK_REDIS")))
	if err != nil {
		return nil, usageError(err)
	}
	return server, nil
}

// keys returns those of a cache, once Redis has answered.
func (s *servers) keys(ctx context.Context, name string) (keyspace.Cache, error) {
	server, err := s.cacheServer()
	if err != nil {
		return keyspace.Cache{}, err
	} else if server == nil {
		return keyspace.Cache{}, usageError(keyspace.ErrNoServer)
	}
	keys, err := server.Cache(ctx, name)
	if err != nil {
		return keys, fmt.Errorf("%w.\nCheck --redis", err)
	}
	return keys, nil
}

// A targetDB is a connection to the target, and what is installed there, which may be nothing.
type targetDB struct {
	*pgx.Conn
	sql.Installation
}

// withCatalog runs a command that needs only the target.
func (s *servers) withCatalog(ctx context.Context, work func(targetDB) error) error {
	addresses, err := s.addresses()
	if err != nil {
		return err
	}
	target, err := addresses.Target.Connect(ctx)
	if err != nil {
		return err
	}
	defer database.Close(target)
	installation, err := sql.Adopt(ctx, target)
	if err != nil {
		return err
	}
	return work(targetDB{target, installation})
}

// withSource runs a command that needs the source too.
func (s *servers) withSource(ctx context.Context, work func(database.Address, *pgx.Conn, targetDB) error) error {
	return s.withCatalog(ctx, func(c targetDB) error {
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

// withFollowed runs a command that would mislead, or leave a slot behind, if the source were another database.
func (s *servers) withFollowed(ctx context.Context, work func(*pgx.Conn, targetDB) error) error {
	return s.withSource(ctx, func(_ database.Address, source *pgx.Conn, c targetDB) error {
		if err := admin.CheckSource(ctx, slog.Default(), database.Pair{Source: source, Target: c.Conn}); err != nil {
			return err
		}
		return work(source, c)
	})
}

// withPrepared runs a command that does a part of the daemon's work, once the SQL is up to date.
func (s *servers) withPrepared(ctx context.Context, work func(daemon.Options, targetDB) error) error {
	options, err := defaultFlags.options(s)
	if err != nil {
		return err
	}
	return s.withSource(ctx, func(_ database.Address, source *pgx.Conn, c targetDB) error {
		if c.Version == 0 {
			return errNotInstalled
		}
		if _, err := admin.Prepare(ctx, options.Log, database.Pair{Source: source, Target: c.Conn}); err != nil {
			return err
		}
		return work(options, c)
	})
}

var errNotInstalled = errors.New("the target database has no rank indexes, and no caches.\n" +
	`Check --source and --target, or make one with "replicator index create"`)

// consumers returns those of a kind, which may be [catalog.Any].
func (c targetDB) consumers(ctx context.Context, kind catalog.Kind) ([]catalog.Consumer, error) {
	if c.Version == 0 {
		return nil, nil
	}
	all, err := catalog.List(ctx, c.Conn)
	return slices.DeleteFunc(all, func(c catalog.Consumer) bool { return kind != catalog.Any && c.Kind != kind }), err
}

func streamed(c catalog.Consumer) bool { return !c.Polled() }

func (c targetDB) find(ctx context.Context, kind catalog.Kind, name string) (catalog.Consumer, error) {
	if c.Version == 0 {
		return catalog.Consumer{}, errNotInstalled
	}
	return catalog.Find(ctx, c.Conn, kind, name)
}

// withConsumer runs a command on one index or cache.
func (s *servers) withConsumer(ctx context.Context, kind catalog.Kind, name string, work func(targetDB, catalog.Consumer) error) error {
	return s.withCatalog(ctx, func(c targetDB) error {
		found, err := c.find(ctx, kind, name)
		if err != nil {
			return err
		}
		return work(c, found)
	})
}

// excludeDaemon fails if a daemon is running, and keeps one from starting until the command ends.
func (c targetDB) excludeDaemon(ctx context.Context) error {
	locked, err := admin.TryLock(ctx, c.Conn)
	if err == nil && !locked {
		return errors.New("a daemon is running for this target.\nStop it first")
	}
	return err
}
