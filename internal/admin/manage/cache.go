package manage

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/codec"
	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/store/cache"
)

// CacheDefinition is a cache as a user asks for it.
type CacheDefinition = cache.Definition

// CreateCache records a cache, for the daemon to fill, and returns its name.
func (m Manager) CreateCache(ctx context.Context, d CacheDefinition) (string, error) {
	return m.Define(ctx, false, func(source *pgx.Conn, tx pgx.Tx) (string, error) {
		name, pattern, err := cache.Create(ctx, source, tx, d)
		if err != nil {
			return "", err
		} else if err := pattern.CheckJSON(); err != nil {
			m.warn("the rows cannot be read as JSON: %s", err)
		}
		conns := database.Pair{Source: source, Target: tx.Conn()}
		return name, refuseWithoutRedis(cache.Store{Redis: m.Redis}.Available(ctx, conns, name))
	})
}

// Pattern returns a cache's pattern or, before its first fill, the one that a sample of that size would give.
func (m Manager) Pattern(ctx context.Context, name string, sampleBytes int) (pattern *codec.Pattern, err error) {
	err = m.WithFollowed(ctx, func(s *Session) error {
		found, err := s.find(ctx, catalog.Cache, name)
		if err != nil {
			return err
		}
		record, err := cache.Load(ctx, s.Target, found)
		if pattern = record.Pattern; err == nil && pattern == nil {
			pattern, err = cache.Preview(ctx, s.Pair, found, sampleBytes)
		}
		return err
	})
	return pattern, err
}
