package main

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
)

// soak reads during steady writes, and compares the slowest later tenth of that time with the first. Nothing
// but autovacuum clears the dead rows away. A look-up in the source shows how much the machine's own speed has changed meanwhile.
func soak(ctx context.Context, l *lab) ([]result, error) {
	b, err := l.builtBoard(ctx, l.rows)
	if err != nil {
		return nil, err
	} else if _, err := l.follow(ctx, b); err != nil {
		return nil, err
	}
	key := func() []int64 { return []int64{l.randomID(b)} }
	reads := [...]struct {
		request
		name string
		goal goal
	}{
		{query(b.target, "SELECT * FROM board.rank_of($1)", key, 1), "`rank_of`", atMost(1.25)},
		{query(b.target, "SELECT * FROM board.by_rank($1, $2)", l.randomPage(b.rows), pageSize), "`by_rank`", atMost(1.25)},
		{query(b.source, "SELECT * FROM players WHERE id = $1", key, 1), "A primary-key look-up", goal{}},
	}

	var tenths [len(reads)][10][]time.Duration
	group, during := errgroup.WithContext(ctx)
	group.Go(func() error {
		_, err := l.pgbench(during, b, steadyRate, l.soak)
		return err
	})
	group.Go(func() error {
		for began, pace := time.Now(), time.Tick(10*time.Millisecond); ; <-pace {
			tenth := 10 * time.Since(began) / l.soak
			if tenth >= 10 {
				return nil
			}
			for i, read := range reads {
				latency, err := read.sample(during)
				if err != nil {
					return err
				}
				tenths[i][tenth] = append(tenths[i][tenth], latency)
			}
		}
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if behind, err := timed(func() error { return b.sync(ctx) }); err != nil {
		return nil, err
	} else if behind > l.soak/10 {
		return nil, fmt.Errorf("the daemon did not keep up, and took %s to catch up", behind)
	}

	var results []result
	for i, read := range reads {
		var slowest time.Duration
		for _, tenth := range tenths[i][1:] {
			slowest = max(slowest, percentile(tenth, 50))
		}
		results = append(results, result{
			fmt.Sprintf("%s in the slowest later tenth of %.3g minutes at %s changes a second", read.name, l.soak.Minutes(), count(steadyRate)), "the same in the first tenth",
			duration(slowest), duration(percentile(tenths[i][0], 50)), read.goal})
	}
	return results, b.verify(ctx)
}
