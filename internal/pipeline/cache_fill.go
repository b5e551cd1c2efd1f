package pipeline

import (
	"context"

	"github.com/jackc/pgx/v5"

	packing "github.com/pgrank/pgrank/internal/store/cache"
	"github.com/pgrank/pgrank/internal/store/cache/keyspace"
)

// cacheFiller makes sure of Redis, before the job costs the source anything.
func (j *job) cacheFiller(ctx context.Context) (filler, error) {
	keys, err := j.Redis.Cache(ctx, j.claim.Name)
	if err != nil {
		return nil, err
	}
	owner, err := packing.Owner(ctx, j.conns.Source, j.installed.Slot)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, seen sighting) (sink, error) {
		w, err := j.fillCache(ctx, seen, keys, owner)
		if err != nil {
			_ = keys.Tidy(ctx, owner) // frees the memory now, or else the next job does
		}
		return &cacheSink{Writer: w}, err
	}, keys.Reserve(ctx, owner)
}

// fillCache writes a new generation beside the one that is being read, and then replaces that.
func (j *job) fillCache(ctx context.Context, seen sighting, keys keyspace.Cache, owner keyspace.Owner) (*packing.Writer, error) {
	meter := j.Meter(j.claim.Consumer, seen.table.Rows)
	defer meter.Close()

	snapshot, err := packing.See(ctx, j.conns, j.claim.Consumer, seen.table)
	if err != nil {
		return nil, err
	}
	pattern, err := snapshot.Pattern(ctx, j.SampleBytes())
	if err != nil {
		return nil, err
	}
	w, err := snapshot.Fill(ctx, j.claim, keys, pattern, func(rows int) { _ = meter.Add(rows) })
	if err != nil {
		return nil, err
	}
	j.rows, j.differences = w.Rows(), w.Rows()
	if err := j.release(ctx, seen); err != nil {
		return nil, err
	}
	err = j.write(ctx, func(tx pgx.Tx) error {
		if err := j.claim.Filled(ctx, tx, j.lineage, seen.located, seen.position, seen.table.Seen); err != nil {
			return err
		}
		return w.Publish(ctx, tx, owner, seen.table.Seen)
	})
	if err != nil {
		return nil, err
	}
	return w, keys.Tidy(ctx, owner)
}

// SampleBytes bounds the rows that a pattern is trained on.
func (o Options) SampleBytes() int { return o.Memory / 8 }
