package cache

import (
	"context"
	_ "embed" // for the query
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/store/cache/keyspace"
)

//go:embed owner.sql
var ownerSQL string

// Owner returns who writes keys for the installation that has the slot, as of now.
func Owner(ctx context.Context, source *pgx.Conn, slot string) (o keyspace.Owner, _ error) {
	if err := source.QueryRow(ctx, ownerSQL, slot).Scan(&o.Name, &o.Timeline, &o.Now); err != nil {
		return o, fmt.Errorf("identify the source: %w", err)
	}
	return o, nil
}

// Available fails if a cache's name is another's in Redis.
func Available(ctx context.Context, source *pgx.Conn, slot string, keys keyspace.Cache) error {
	owner, err := Owner(ctx, source, slot)
	if err != nil {
		return err
	}
	return keys.Available(ctx, owner)
}

// Elsewhere reports whether a cache that should have keys has none in this Redis.
func Elsewhere(ctx context.Context, conns database.Pair, slot string, cache catalog.Consumer, keys keyspace.Cache) (bool, error) {
	record, err := Load(ctx, conns.Target, cache)
	if err != nil || record.generation == "" || cache.State == catalog.Failed {
		return false, err
	}
	owner, err := Owner(ctx, conns.Source, slot)
	if err != nil {
		return false, err
	}
	owned, err := keys.Owned(ctx, owner)
	return !owned, err
}

// Drop removes a cache's keys, unless they are another's.
func Drop(ctx context.Context, source *pgx.Conn, slot string, keys keyspace.Cache) error {
	owner, err := Owner(ctx, source, slot)
	if err != nil {
		return err
	}
	return keys.Drop(ctx, owner)
}
