package main

import (
	"context"
	"os"
	"slices"
	"time"
)

// rankTimes are the median latencies of the ways to learn about one player, in a table of some size.
type rankTimes struct {
	rows                          int64
	rankOf, lookUp, count, sorted time.Duration
}

// rankOf reads all three ranks of a random player, beside that player's row in the source, the count
// of those ahead, and Redis.
func rankOf(ctx context.Context, l *lab) (results []result, _ error) {
	sizes := l.sizes()
	if l.chart != "" {
		sizes = slices.Concat([]int64{l.small() / 10, l.small()}, sizes)
	}
	var curve []rankTimes
	for _, rows := range sizes {
		t, err := l.timeRanks(ctx, rows)
		if err != nil {
			return nil, err
		}
		if curve = append(curve, t); rows >= l.rows {
			ours := duration(t.rankOf)
			results = append(results,
				result{"`rank_of`, " + count(rows), "primary-key look-up", ours, duration(t.lookUp), atMost(2)},
				result{"The same", "`count(*)` on an index", ours, duration(t.count), faster(float64(rows) / 10_000)},
				result{"The same", "Redis `ZREVRANK`", ours, duration(t.sorted), goal{}})
		}
	}
	if l.chart == "" {
		return results, nil
	}
	return results, os.WriteFile(l.chart, drawChart(curve), 0o644)
}

func (l *lab) timeRanks(ctx context.Context, rows int64) (t rankTimes, _ error) {
	b, err := l.sharedBoard(ctx, rows)
	if err != nil {
		return t, err
	}
	zrevrank, err := l.sortedSet(ctx, b.board)
	if err != nil {
		return t, err
	}
	key := func() []int64 { return []int64{l.randomID(b.board)} }
	quick, err := medians(ctx, 20_000,
		query(b.target, "SELECT * FROM board.rank_of($1)", key, 1),
		query(b.source, "SELECT * FROM players WHERE id = $1", key, 1),
		zrevrank)
	if err != nil {
		return t, err
	}
	counted, err := medianByDepth(ctx, b.source, "SELECT count(*) + 1 FROM players WHERE score > $1", rows, 1)
	if err != nil {
		return t, err
	}
	return rankTimes{rows, quick[0], quick[1], counted, quick[2]}, nil
}
