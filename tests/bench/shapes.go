package main

import (
	"context"
	"fmt"
	"slices"
)

// A shape is an index over the table players that is harder to read than the plain one.
type shape struct {
	name, text string
	flags      []string
	partition  string // the argument that picks the partition to page through, with its comma
	entries    int64  // in that
}

// shapes reads each beside the plain index, and last reads that again once its scores have drifted.
func shapes(ctx context.Context, l *lab) (results []result, _ error) {
	plain, err := l.sharedBoard(ctx, l.rows)
	if err != nil {
		return nil, err
	}
	b, err := l.builtBoard(ctx, l.rows)
	if err != nil {
		return nil, err
	}
	if err := l.raiseEveryScore(ctx, b); err != nil {
		return nil, err
	}
	// Nothing but autovacuum has cleared up after that.
	if results, err = l.readShape(ctx, plain.board, b, shape{name: "board", text: "after every row was updated to a rising score", entries: b.rows}); err != nil {
		return nil, err
	}

	leagues := b.rows / 10
	for _, s := range []shape{
		{"tied", "with 90% of scores tied", []string{"--order-by", "points DESC",
			"--select", "name, CASE WHEN id % 10 = 0 THEN score ELSE 0 END AS points"}, "", b.rows},
		{"leagues", fmt.Sprintf("with %s partitions, one of which has half the rows", count(leagues)), []string{"--partition-by", "league", "--order-by", "score DESC",
			"--select", fmt.Sprintf("name, CASE WHEN id %% 2 = 0 THEN 0 ELSE 1 + id / 2 %% %d END AS league", leagues-1)}, "0, ", b.rows / 2},
		// The risen scores are all different, and would leave the text nothing to decide.
		{"worded", "ordered by a nullable number and ICU text", []string{"--order-by", `points DESC NULLS LAST, name COLLATE "und-x-icu"`,
			"--select", "name, CASE WHEN id % 10 > 0 THEN score / 100 END AS points"}, "", b.rows},
	} {
		if err := b.replicator(ctx, slices.Concat([]string{"index", "create", s.name, "--wait", "--table", "players"}, s.flags)...); err != nil {
			return nil, err
		} else if err := b.target.settle(ctx); err != nil {
			return nil, err
		}
		read, err := l.readShape(ctx, plain.board, b, s)
		if err != nil {
			return nil, err
		}
		results = append(results, read...)
	}
	return results, nil
}

func (l *lab) readShape(ctx context.Context, plain, b board, s shape) ([]result, error) {
	key := func() []int64 { return []int64{l.randomID(b)} }
	times, err := medians(ctx, 4000,
		query(b.target, "SELECT * FROM "+s.name+".rank_of($1)", key, 1),
		query(plain.target, "SELECT * FROM board.rank_of($1)", key, 1),
		query(b.target, "SELECT * FROM "+s.name+".by_rank("+s.partition+"$1, $2)", l.randomPage(s.entries), pageSize),
		query(plain.target, "SELECT * FROM board.by_rank($1, $2)", l.randomPage(plain.rows), pageSize))
	if err != nil {
		return nil, err
	}
	return []result{
		{"`rank_of` " + s.text, "the plain case", duration(times[0]), duration(times[1]), atMost(2)},
		{"`by_rank`, the same", "the plain case", duration(times[2]), duration(times[3]), atMost(2)},
	}, nil
}

// raiseEveryScore moves each row to the top in turn, in batches that are too small to have the tree
// counted afresh. The keys are spread over the table.
func (l *lab) raiseEveryScore(ctx context.Context, b board) error {
	const raise = `
		UPDATE players p SET score = $3 + $1 * ($3 / $2) + n
		FROM generate_series(0, $3::bigint / $2::bigint) n WHERE p.id = 1 + $1::bigint + n * $2`

	daemon, err := l.follow(ctx, b)
	if err != nil {
		return err
	}
	defer daemon.Stop()
	const steps = 200
	for step := range steps {
		if _, err := b.source.Exec(ctx, raise, step, steps, b.rows); err != nil {
			return err
		} else if err := b.sync(ctx); err != nil {
			return err
		}
	}
	return b.verify(ctx)
}
