package cache

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/build"
	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/store/cache/keyspace"
	"github.com/pgrank/pgrank/internal/stream"
)

// Store keeps caches in a Redis, which may be nil.
type Store struct{ Redis *keyspace.Server }

// keys returns a cache's keys once Redis has answered, and who is to own them.
func (s Store) keys(ctx context.Context, conns database.Pair, name string) (keyspace.Cache, keyspace.Owner, error) {
	keys, err := s.Redis.Cache(ctx, name)
	if err != nil {
		return keys, keyspace.Owner{}, err
	}
	owner, err := ownerOf(ctx, conns)
	return keys, owner, err
}

// Refit reserves the cache's name in Redis. Readers keep the rows of the last fill until the next is done.
func (s Store) Refit(ctx context.Context, conns database.Pair, claim *catalog.Claim, description []byte) error {
	keys, owner, err := s.keys(ctx, conns, claim.Name)
	if err != nil {
		return err
	} else if err := keys.Reserve(ctx, owner); err != nil {
		return err
	}
	return claim.Write(ctx, conns.Target, func(tx pgx.Tx) error {
		_, err := claim.Refit(ctx, tx, `SELECT true FROM pgrank.refit_cache($1, $2)`, description)
		return err
	})
}

// Fill writes a new generation beside the one that is being read, and then replaces that.
func (s Store) Fill(ctx context.Context, snapshot *build.Snapshot) (stream.Writer, error) {
	keys, owner, err := s.keys(ctx, snapshot.Conns, snapshot.Claim.Name)
	if err != nil {
		return nil, err
	}
	w, err := fillGeneration(ctx, snapshot, keys, owner)
	if err != nil {
		_ = keys.Tidy(ctx, owner) // frees the memory now, or else the next job does
		return nil, err
	}
	return w, keys.Tidy(ctx, owner)
}

func fillGeneration(ctx context.Context, snapshot *build.Snapshot, keys keyspace.Cache, owner keyspace.Owner) (*Writer, error) {
	meter := snapshot.NewMeter()
	defer meter.Close()

	table, err := openTable(ctx, snapshot.Conns, snapshot.Claim.Consumer, snapshot.Tables[0])
	if err != nil {
		return nil, err
	}
	pattern, err := table.pattern(ctx, snapshot.SampleBytes)
	if err != nil {
		return nil, err
	}
	w, err := table.fill(ctx, snapshot.Claim, keys, pattern, func(rows int) { _ = meter.Add(rows) })
	if err != nil {
		return nil, err
	}
	snapshot.Read, snapshot.Written = w.Rows(), w.Rows()
	if err := snapshot.Release(ctx); err != nil {
		return nil, err
	}
	return w, w.Write(ctx, snapshot.Conns.Target, func(tx pgx.Tx) error {
		if err := snapshot.Record(ctx, tx); err != nil {
			return err
		}
		return w.publish(ctx, tx, owner, snapshot.AsOf)
	})
}

// Resume brings the claim to where the cache's last writer left Redis.
func (s Store) Resume(ctx context.Context, target *pgx.Conn, claim *catalog.Claim) (stream.Writer, error) {
	keys, err := s.Redis.Cache(ctx, claim.Name)
	if err != nil {
		return nil, err
	}
	return resume(ctx, target, claim, keys)
}

// Withdraw removes the cache's keys, which would otherwise answer for ever, unless they are another's.
func (s Store) Withdraw(ctx context.Context, conns database.Pair, of catalog.Consumer) error {
	keys, owner, err := s.keys(ctx, conns, of.Name)
	if err != nil {
		return err
	}
	return keys.Drop(ctx, owner)
}
