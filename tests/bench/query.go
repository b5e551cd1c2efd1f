package main

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const refreshPeer = "`REFRESH MATERIALIZED VIEW CONCURRENTLY`"

// queryKept measures an index on a query that is kept by the entries that a change touches.
func queryKept(ctx context.Context, l *lab) ([]result, error) {
	const eventRate = 1000

	c, err := l.newContest(ctx, l.rows, contestQuerySQL)
	if err != nil {
		return nil, err
	}
	copied, err := timed(func() error { return errors.Join(c.source.run(ctx, contestCopySQL), c.createView(ctx)) })
	if err != nil {
		return nil, err
	} else if err := c.source.run(ctx, "DROP SCHEMA copy CASCADE", "VACUUM ANALYZE", "CHECKPOINT"); err != nil {
		return nil, err
	}
	built, err := timed(func() error { return c.build(ctx) })
	if err != nil {
		return nil, err
	}
	refresh, err := l.timeRefresh(ctx, c)
	if err != nil {
		return nil, err
	} else if err := c.settle(ctx); err != nil {
		return nil, err
	}
	visible, err := l.timeVisible(ctx, c, 31)
	if err != nil {
		return nil, err
	}

	daemon, err := l.follow(ctx, c.board)
	if err != nil {
		return nil, err
	}
	expired, deleted, err := l.timeWindow(ctx, c)
	if err != nil {
		return nil, err
	}
	delays, err := l.probeContest(ctx, c, eventRate)
	if err != nil {
		return nil, err
	}
	daemon.Stop()

	if err := c.source.run(ctx, "UPDATE tasks SET value = value + 1"); err != nil {
		return nil, err
	}
	peak, err := c.catchUp(ctx, "--memory", memoryBudget)
	if err != nil {
		return nil, err
	}
	return []result{
		{fmt.Sprintf("First build of a query of five tables, %s events and %s keys", count(c.rows), count(c.rows/20)),
			"copying the used columns, indexing them and creating the view", duration(built), duration(copied), atMost(3)},
		{fmt.Sprintf("%d new events, until visible", fewEvents), refreshPeer, duration(visible), duration(refresh), faster(20)},
		{fmt.Sprintf("Commit to visible at %s events a second, p99", count(eventRate)), refreshPeer, duration(percentile(delays, 99)), duration(refresh), faster(5)},
		{fmt.Sprintf("The window moves past %d rows", fewEvents), fmt.Sprintf("%d deletes", fewEvents), duration(expired), duration(deleted), atMost(2)},
		withinMemory(fmt.Sprintf("Peak resident memory with `--memory %s`, when one update moves every entry", memoryBudget), peak),
	}, c.verify(ctx)
}

// timeWindow returns how long the index takes to lose a few solves by their age, and by their deletion.
func (l *lab) timeWindow(ctx context.Context, c contest) (expired, deleted time.Duration, err error) {
	const (
		times  = 15
		latest = "FROM solves WHERE id > (SELECT max(id) - %d FROM solves)"
	)
	// The solves are in the index before the clock starts.
	after := func(at, statement string) (time.Duration, error) {
		return medianOf(times, func() (time.Duration, error) {
			if err := errors.Join(l.addSolves(ctx, c, at), c.sync(ctx), c.source.run(ctx, fmt.Sprintf(statement, fewEvents))); err != nil {
				return 0, err
			}
			return timed(func() error { return c.sync(ctx) })
		})
	}
	if expired, err = after("now() - interval '30 days' + interval '500 ms'", "SELECT pg_sleep_until(max(at) + interval '30 days') "+latest); err != nil {
		return 0, 0, err
	}
	// They wait as long, since a server that has been idle is slower.
	deleted, err = after("now()", "SELECT pg_sleep_until(max(at) + interval '500 ms') FROM solves WHERE id = (SELECT max(id) FROM solves); DELETE "+latest)
	return expired, deleted, err
}

// probeContest has the probe give user 1 a point at a time, which counts towards the rate.
func (l *lab) probeContest(ctx context.Context, c contest, eventRate int) ([]time.Duration, error) {
	first, err := c.target.number(ctx, "SELECT score::bigint + 1 FROM board.entries WHERE id = 1")
	if err != nil {
		return nil, err
	}
	_, delays, err := l.probe(ctx, c.board, eventRate-probeRate, first, func(ctx context.Context, _ int64) error {
		return c.source.run(ctx, "INSERT INTO awards (user_id, points) VALUES (1, 1)")
	})
	if err != nil {
		return nil, err
	}
	return delays, c.verify(ctx)
}

// queryGrowth times a few new events in the larger contest, beside the same in the smaller.
func queryGrowth(ctx context.Context, l *lab) (result, error) {
	var took []time.Duration
	for _, events := range []int64{l.large() / 10, l.large()} {
		c, err := l.builtContest(ctx, events, contestQuerySQL)
		if err != nil {
			return result{}, err
		}
		visible, err := l.timeVisible(ctx, c, 31)
		if err != nil {
			return result{}, err
		}
		took = append(took, visible)
	}
	return result{fmt.Sprintf("%d new events among %s, until visible", fewEvents, count(l.large())), "the same among " + count(l.large()/10),
		duration(took[1]), duration(took[0]), atMost(2)}, nil
}

// queryRecomputed measures the better half of the contest's users. Any change can decide who is in it.
func queryRecomputed(ctx context.Context, l *lab) (result, error) {
	c, err := l.builtContest(ctx, l.rows, fmt.Sprintf("%s ORDER BY score DESC, u.id LIMIT %d", contestQuerySQL, l.rows/40))
	if err != nil {
		return result{}, err
	} else if err := c.createView(ctx); err != nil {
		return result{}, err
	}
	refresh, err := l.timeRefresh(ctx, c)
	if err != nil {
		return result{}, err
	}
	visible, err := l.timeVisible(ctx, c, 5)
	return result{fmt.Sprintf("A query that is recomputed whole, after %d changes", fewEvents), refreshPeer + " of that query",
		duration(visible), duration(refresh), atMost(1)}, err
}
