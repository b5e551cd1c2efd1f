package main

import (
	"context"
	"fmt"
	"strconv"

	"github.com/jackc/pgx/v5"
	"github.com/redis/go-redis/v9"

	"github.com/pgrank/pgrank/tests/internal/redistemp"
)

// newRedis starts one for this measurement.
func (l *lab) newRedis(ctx context.Context) (*redis.Client, error) {
	server, err := redistemp.Start(ctx)
	if err != nil {
		return nil, err
	}
	client := redis.NewClient(&redis.Options{Addr: server.Address})
	l.closers = append(l.closers, server.Close, client.Close)
	return client, nil
}

// sortedSet copies the scores into a Redis of its own, and returns the request for a random player's rank.
func (l *lab) sortedSet(ctx context.Context, b board) (request, error) {
	client, err := l.newRedis(ctx)
	if err != nil {
		return nil, err
	}

	var id, score int64
	var members []redis.Z
	rows, _ := b.source.Query(ctx, "SELECT id, score FROM players") // ForEachRow reports the error
	_, err = pgx.ForEachRow(rows, []any{&id, &score}, func() (err error) {
		if members = append(members, redis.Z{Score: float64(score), Member: id}); len(members) == 1000 {
			err, members = client.ZAdd(ctx, "board", members...).Err(), members[:0]
		}
		return err
	})
	if err == nil && len(members) > 0 {
		err = client.ZAdd(ctx, "board", members...).Err()
	}
	if err != nil {
		return nil, fmt.Errorf("fill the sorted set: %w", err)
	}
	return func(ctx context.Context) error {
		return client.ZRevRank(ctx, "board", strconv.FormatInt(l.randomID(b), 10)).Err()
	}, nil
}
