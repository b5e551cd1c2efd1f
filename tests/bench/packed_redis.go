package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"strconv"

	"github.com/jackc/pgx/v5"
	"github.com/redis/go-redis/v9"

	"github.com/pgrank/pgrank/cache"
)

// cacheMemory compares what Redis itself says that a cache takes with one JSON string for each key.
func cacheMemory(ctx context.Context, l *lab) (results []result, err error) {
	d, err := l.newServer(ctx)
	if err != nil {
		return nil, err
	}
	for _, table := range append(publicTables, ormTable) {
		r, err := table.inRedis(ctx, l, d)
		if errors.Is(err, fs.ErrNotExist) {
			slog.Warn("skipping a table whose data is not distributed with pgrank", "table", table.name, "error", err)
			continue
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", table.name, err)
		}
		results = append(results, r)
	}
	return results, nil
}

func (t packedTable) inRedis(ctx context.Context, l *lab, d database) (result, error) {
	if err := t.load(ctx, l, d); err != nil {
		return result{}, err
	}
	rows, err := d.number(ctx, "SELECT count(*) FROM "+t.name)
	if err != nil {
		return result{}, err
	}
	ours, err := l.growthOfRedis(ctx, func(client *redis.Client) error {
		binary := l.binary.With("PGRANK_SOURCE="+d.url, "PGRANK_REDIS="+client.Options().Addr)
		if done, err := binary.Run(ctx, "cache", "create", t.name, "--table", t.name, "--wait"); err != nil || done.Code != 0 {
			return errors.Join(err, errors.New(done.Stderr))
		}
		stats, err := cache.NewReader(client, t.name).Stats(ctx)
		if err == nil && stats.Rows != rows {
			err = fmt.Errorf("the cache has %d of the %d rows", stats.Rows, rows)
		}
		return errors.Join(err, d.run(ctx, "SELECT pgrank.forget_cache(name) FROM pgrank.caches"))
	})
	if err != nil {
		return result{}, err
	}
	theirs, err := l.growthOfRedis(ctx, func(client *redis.Client) error {
		var key, object string
		result, _ := d.Query(ctx, fmt.Sprintf("SELECT '%s:' || %s, row_to_json(t)::text FROM %[1]s t", t.name, t.key)) // ForEachRow reports the error
		_, err := pgx.ForEachRow(result, []any{&key, &object}, func() error { return client.Set(ctx, key, object, 0).Err() })
		return err
	})
	each := func(bytes int64) figure {
		mean := float64(bytes) / float64(rows)
		return figure{mean, fmt.Sprintf("%.1f B", mean)}
	}
	return result{
		work: fmt.Sprintf("Redis's `used_memory` for each row of `%s`, pattern included", t.name), ours: each(ours),
		peer: "a JSON string for each key", theirs: each(theirs), goal: faster(t.lessInRedis),
	}, err
}

// growthOfRedis returns the bytes that fill adds to a new Redis.
func (l *lab) growthOfRedis(ctx context.Context, fill func(*redis.Client) error) (int64, error) {
	client, err := l.newRedis(ctx)
	if err != nil {
		return 0, err
	}
	used := func() (int64, error) {
		info := client.InfoMap(ctx, "memory")
		bytes, err := strconv.ParseInt(info.Item("Memory", "used_memory"), 10, 64)
		return bytes, errors.Join(info.Err(), err)
	}
	before, err := used()
	if err != nil {
		return 0, err
	} else if err := fill(client); err != nil {
		return 0, err
	}
	after, err := used()
	return after - before, err
}
