// Package store chooses the place where a consumer's rows go: side tables for an index, and Redis for a cache.
// Nothing else in the daemon knows which kind of consumer it has.
package store

import (
	"context"

	"github.com/pgrank/pgrank/internal/admin/preflight"
	"github.com/pgrank/pgrank/internal/build"
	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/store/cache"
	"github.com/pgrank/pgrank/internal/store/cache/keyspace"
	"github.com/pgrank/pgrank/internal/store/index"
	"github.com/pgrank/pgrank/internal/stream"
	"github.com/pgrank/pgrank/internal/verify"
)

// A Store is all that the daemon and the commands do with the rows of one kind of consumer.
type Store interface {
	build.Filler
	stream.Resumer
	verify.Comparer
	// Withdraw ends the answers that a consumer gives without asking the catalog. It has failed, or is gone.
	Withdraw(ctx context.Context, conns database.Pair, of catalog.Consumer) error

	// Preflight checks the place of a consumer's rows, if that is outside the target.
	Preflight(ctx context.Context, conns database.Pair, of catalog.Consumer) []preflight.Check
	// DropExternal drops a consumer whose rows are outside the target, where no SQL function can remove them.
	// It does nothing to any other. If the rows cannot be removed, it goes on only if onError returns nil.
	DropExternal(ctx context.Context, conns database.Pair, of catalog.Consumer, onError func(error) error) error
}

// For returns the store of a consumer. Redis may be nil, which leaves caches unfilled.
func For(c catalog.Consumer, redis *keyspace.Server) Store {
	if c.Kind == catalog.Cache {
		return cache.Store{Redis: redis}
	}
	return index.Store{}
}
