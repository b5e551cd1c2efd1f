package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
)

//go:embed sql/games.sql
var gamesSQL string

// groupSize changes one row of a huge group, beside one of a small group in the same index, each
// time waiting until readers can see it.
func groupSize(ctx context.Context, l *lab) (result, error) {
	const (
		samples, small = 500, 100
		aggregates     = "sum(points) AS points, count(*) AS games, avg(points) AS mean, min(points) AS worst, max(points) AS best"
		update         = "UPDATE games SET points = $2 WHERE id = $1"
	)

	b, err := l.emptyBoard(ctx, l.rows)
	if err != nil {
		return result{}, err
	}
	source := b.source
	if err := source.run(ctx, "CREATE TABLE games (id bigint PRIMARY KEY, player bigint NOT NULL, points bigint NOT NULL)"); err != nil {
		return result{}, err
	}
	if _, err := source.Exec(ctx, gamesSQL, l.rows, small, l.seed); err != nil {
		return result{}, fmt.Errorf("fill the table: %w", err)
	}
	err = b.replicator(ctx, "index", "create", "totals", "--wait", "--table", "games", "--group-by", "player", "--select", aggregates, "--order-by", "points DESC")
	if err != nil {
		return result{}, err
	}
	if err := b.settle(ctx); err != nil {
		return result{}, err
	} else if _, err := l.follow(ctx, b); err != nil {
		return result{}, err
	}

	change := func(id func() int64) request {
		write := query(source, update, func() []int64 { return []int64{id(), l.randomID(b)} }, 1)
		return func(ctx context.Context) error { return errors.Join(write(ctx), b.sync(ctx)) }
	}
	latencies, err := medians(ctx, samples,
		change(func() int64 { return l.randomID(b) }), change(func() int64 { return -1 - l.random.Int64N(small) }))
	if err != nil {
		return result{}, err
	}
	return result{
		work: fmt.Sprintf("Changing a row in a group of %s, until visible", count(l.rows)), ours: duration(latencies[0]),
		peer: fmt.Sprintf("the same in a group of %d", small), theirs: duration(latencies[1]),
		goal: atMost(3),
	}, sameRows(ctx, b.target, "TABLE totals.entries", source, "SELECT player, "+aggregates+" FROM games GROUP BY player")
}
