package main

import (
	"context"
	_ "embed"
	"fmt"

	"github.com/dustin/go-humanize"
)

//go:embed sql/games.sql
var gamesSQL string

// groupSize changes one row of a huge group, beside one of a small group in the same index, each
// time waiting until readers can see it.
func groupSize(ctx context.Context, l *lab) (result, error) {
	const (
		samples, small = 1000, 100
		aggregates     = "sum(points) AS points, count(*) AS games, avg(points) AS mean, min(points) AS worst, max(points) AS best"
		update         = "UPDATE games SET points = $2 WHERE id = $1"
		sync           = "CALL pgrank.sync()"
	)

	source, err := l.newServer(ctx)
	if err != nil {
		return result{}, err
	}
	b := board{source, source, l.binary.With("PGRANK_SOURCE=" + source.url)}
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
	if err := source.settle(ctx); err != nil {
		return result{}, err
	}
	daemon, err := b.binary.Start(ctx, "run")
	if err != nil {
		return result{}, err
	}
	defer daemon.Stop()

	latencies, err := medians(ctx, samples,
		request{source, update, func() []int64 { return []int64{l.randomID(), l.randomID()} }, 1, []string{sync}},
		request{source, update, func() []int64 { return []int64{-1 - l.random.Int64N(small), l.randomID()} }, 1, []string{sync}})
	if err != nil {
		return result{}, err
	}
	return result{
		work: fmt.Sprintf("Changing a row in a group of %s, until visible, median", humanize.Comma(l.rows)), ours: duration(latencies[0]),
		peer: fmt.Sprintf("the same in a group of %d", small), theirs: duration(latencies[1]),
		goal: atMost(3),
	}, sameRows(ctx, source, "TABLE totals.entries", source, "SELECT player, "+aggregates+" FROM games GROUP BY player")
}
