package main

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/admin/manage"
	"github.com/pgrank/pgrank/internal/board"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/store/cache/keyspace"
	"github.com/pgrank/pgrank/rank"
)

// servers holds the flags that say where the servers are.
type servers struct {
	source, target, redis string
}

func (s *servers) sourceAddress() string {
	return cmp.Or(s.source, os.Getenv("PGRANK_SOURCE"), os.Getenv("DATABASE_URL"))
}

func (s *servers) targetAddress() string { return cmp.Or(s.target, os.Getenv("PGRANK_TARGET")) }

func (s *servers) redisAddress() string { return cmp.Or(s.redis, os.Getenv("PGRANK_REDIS")) }

func (s *servers) addresses() (a database.Addresses, err error) {
	if a.Source, err = database.Parse("source", s.sourceAddress()); err != nil {
		return a, usageError(err)
	}
	a.Target = a.Source
	if target := s.targetAddress(); target != "" {
		if a.Target, err = database.Parse("target", target); err != nil {
			return a, usageError(err)
		}
	}
	return a, nil
}

// client is for the commands that the Go API has a method for.
func (s *servers) client() (*rank.Client, error) {
	client, err := rank.NewClient(rank.Config{Source: s.sourceAddress(), Target: s.targetAddress(), OnNotice: printNotice})
	if err != nil {
		return nil, usageError(err)
	}
	return client, nil
}

// manager is for the other commands.
func (s *servers) manager() (manage.Manager, error) {
	addresses, err := s.addresses()
	return manage.Manager{
		Addresses: addresses,
		Redis:     keyspace.ParseLazily(s.redisAddress()),
		Log:       slog.Default(),
		Notify:    func(n manage.Notice) { printNotice(rank.Notice(n)) },
	}, err
}

// list returns the indexes or the caches, or with no kind both.
func (s *servers) list(ctx context.Context, kind rank.Kind) ([]rank.Info, error) {
	client, err := s.client()
	if err != nil {
		return nil, err
	}
	all, err := client.List(ctx)
	return slices.DeleteFunc(all, func(i rank.Info) bool { return kind != "" && i.Kind != kind }), err
}

// withTarget is for the commands that a role with no more than "index grant" can run.
func (s *servers) withTarget(ctx context.Context, work func(*pgx.Conn) error) error {
	addresses, err := s.addresses()
	if err != nil {
		return err
	}
	target, err := addresses.Target.Connect(ctx)
	if err != nil {
		return err
	}
	defer database.Close(target)
	return work(target)
}

// readBoard is [board.Read], with the exit codes of its errors.
func (s *servers) readBoard(ctx context.Context, name string, limits board.Limits, look func(board.Board) error) error {
	err := s.withTarget(ctx, func(target *pgx.Conn) error { return board.Read(ctx, target, name, limits, look) })
	if _, wrong := errors.AsType[*board.InputError](err); wrong {
		return usageError(err)
	} else if _, absent := errors.AsType[*board.NoEntryError](err); absent {
		return problem(err)
	}
	return err
}
