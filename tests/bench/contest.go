package main

import (
	"context"
	_ "embed"
	"fmt"
	"time"
)

var (
	//go:embed sql/contest.sql
	contestSQL string
	//go:embed sql/contest_query.sql
	contestQuerySQL string
	//go:embed sql/contest_copy.sql
	contestCopySQL string
	//go:embed sql/contest_application.sql
	contestApplicationSQL string
)

// fewEvents is the size of a transaction whose delay is measured.
const fewEvents = 100

// A contest is five tables whose rows are events, and the index board on a query of them.
type contest struct {
	board
	query string
}

// newContest fills the tables. They have no rank index until build.
func (l *lab) newContest(ctx context.Context, events int64, query string) (contest, error) {
	b, err := l.emptyBoard(ctx, events)
	if err != nil {
		return contest{}, err
	}
	b.application = contestApplicationSQL
	if err := b.source.run(ctx, contestSQL, fmt.Sprintf("CALL fill_contest(%d, %d)", events, l.seed)); err != nil {
		return contest{}, err
	}
	return contest{b, query}, b.source.settle(ctx)
}

// builtContest returns one that is ready to read.
func (l *lab) builtContest(ctx context.Context, events int64, query string) (contest, error) {
	c, err := l.newContest(ctx, events, query)
	if err == nil {
		err = c.build(ctx)
	}
	if err != nil {
		return contest{}, err
	}
	return c, c.settle(ctx)
}

func (c contest) build(ctx context.Context) error {
	if err := c.replicator(ctx, "index", "create", "board", "--query", c.query, "--key", "id", "--order-by", "score DESC"); err != nil {
		return err
	}
	_, err := c.catchUp(ctx, "--memory", memoryBudget)
	return err
}

// ranks is the query that the index must equal.
func (c contest) ranks() string {
	return "SELECT rank() OVER ties, dense_rank() OVER ties, row_number() OVER (ORDER BY score DESC, id), * FROM (" + c.query +
		") entries WINDOW ties AS (ORDER BY score DESC)"
}

func (c contest) verify(ctx context.Context) error {
	if err := sameRows(ctx, c.target, pagesSQL, c.source, c.ranks()); err != nil {
		return fmt.Errorf("compare the index with its query: %w", err)
	}
	return nil
}

// createView makes the peer, which can be read by key and by rank.
func (c contest) createView(ctx context.Context) error {
	return c.source.run(ctx, "CREATE MATERIALIZED VIEW ranks AS "+c.ranks(), "CREATE UNIQUE INDEX ON ranks (id)", "CREATE INDEX ON ranks (row_number)")
}

// addSolves commits a few by random users, which were made at the time that an SQL expression gives.
func (l *lab) addSolves(ctx context.Context, c contest, at string) error {
	users := make([]int64, fewEvents)
	for i := range users {
		users[i] = 1 + l.random.Int64N(c.rows/20)
	}
	_, err := c.source.Exec(ctx, "INSERT INTO solves (user_id, task_id, at) SELECT id, 1 + id % 1000, "+at+" FROM unnest($1::bigint[]) id", users)
	return err
}

// afterSolves returns the median time that work takes, each time after a few new solves.
func (l *lab) afterSolves(ctx context.Context, c contest, times int, work func() error) (time.Duration, error) {
	return medianOf(times, func() (time.Duration, error) {
		if err := l.addSolves(ctx, c, "now()"); err != nil {
			return 0, err
		}
		return timed(work)
	})
}

// timeRefresh is that time for the view. No daemon should be running beside it.
func (l *lab) timeRefresh(ctx context.Context, c contest) (time.Duration, error) {
	return l.afterSolves(ctx, c, 5, func() error { return c.source.run(ctx, "REFRESH MATERIALIZED VIEW CONCURRENTLY ranks") })
}

// timeVisible is that time for the index, under a daemon of its own.
func (l *lab) timeVisible(ctx context.Context, c contest, times int) (time.Duration, error) {
	daemon, err := l.follow(ctx, c.board)
	if err != nil {
		return 0, err
	}
	defer daemon.Stop()
	median, err := l.afterSolves(ctx, c, times, func() error { return c.sync(ctx) })
	if err != nil {
		return 0, err
	}
	return median, c.verify(ctx)
}
