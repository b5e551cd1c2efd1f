package main

import (
	"context"
	"time"
)

// readCPU compares what reads cost the server. Unlike a latency, that has no round trip in it.
func readCPU(ctx context.Context, l *lab) ([]result, error) {
	const page = " WHERE score <= $1 ORDER BY score DESC, id LIMIT 50"

	b, err := l.sharedBoard(ctx, l.rows)
	if err != nil {
		return nil, err
	}
	key := func() []int64 { return []int64{l.randomID(b.board)} }
	score := func() []int64 { return []int64{b.rows/2 + l.random.Int64N(b.rows/2)} }
	none := func() []int64 { return nil }

	var results []result
	for _, c := range []struct {
		work, peer   string
		ours, theirs request
		times        int
		goal         goal
	}{
		{"The server's CPU for `rank_of`", "primary-key look-up",
			query(b.target, "SELECT * FROM board.rank_of($1)", key, 1), query(b.source, "SELECT * FROM players WHERE id = $1", key, 1), 2000, atMost(2.3)},
		{"The server's CPU for 50 rows by `by_rank`", "50-row keyset page",
			query(b.target, "SELECT * FROM board.by_rank($1, $2)", l.randomPage(b.rows), pageSize),
			query(b.source, "SELECT * FROM players WHERE score <= $1 ORDER BY score DESC, id DESC LIMIT 50", score, pageSize), 1000, atMost(3)},
		{"The server's CPU for 50 rows of `by_key` in order, without ranks", "the same of `entries`",
			query(b.target, "SELECT id, name, score FROM board.by_key"+page, score, pageSize), query(b.target, "SELECT * FROM board.entries"+page, score, pageSize), 1000, atMost(1.25)},
		{"The server's CPU for `count(*)` on `by_key`", "the same on `entries`",
			query(b.target, "SELECT count(*) FROM board.by_key", none, 1), query(b.target, "SELECT count(*) FROM board.entries", none, 1), 1, atMost(1.25)},
	} {
		spent, err := b.cpuEach(ctx, c.times, c.ours, c.theirs)
		if err != nil {
			return nil, err
		}
		results = append(results, result{c.work, c.peer, duration(spent[0]), duration(spent[1]), c.goal})
	}
	return results, nil
}

// cpuEach returns the median CPU time that the board's own sessions spend on each request. The requests take turns, so many times each.
func (b board) cpuEach(ctx context.Context, times int, requests ...request) (each []time.Duration, _ error) {
	const rounds, own = 11, "pid = pg_backend_pid()"

	for _, d := range []database{b.source, b.target} { // a worker's time would go uncounted
		if err := d.run(ctx, "SET max_parallel_workers_per_gather = 0"); err != nil {
			return nil, err
		}
	}
	pids, err := b.sessions(ctx, own)
	if err != nil {
		return nil, err
	}
	spent := make([][]time.Duration, len(requests))
	for range rounds {
		for i, r := range requests {
			before, err := cpuOfProcesses(pids)
			for n := 0; n < times && err == nil; n++ {
				_, err = r.sample(ctx)
			}
			if err != nil {
				return nil, err
			}
			after, err := cpuOfProcesses(pids)
			if err != nil {
				return nil, err
			}
			spent[i] = append(spent[i], cpuBetween(before, after)/time.Duration(times))
		}
	}
	for _, all := range spent {
		each = append(each, percentile(all, 50))
	}
	if err := b.source.run(ctx, "RESET max_parallel_workers_per_gather"); err != nil {
		return nil, err
	}
	return each, b.target.run(ctx, "RESET max_parallel_workers_per_gather")
}
