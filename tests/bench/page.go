package main

import "context"

// page reads 50 rows at a random depth, beside the 50 that follow a random
// place in an index of the source, which come with no ranks.
func page(ctx context.Context, l *lab) (result, error) {
	const samples, size = 10_000, 50

	b, err := l.builtBoard(ctx, inSource)
	if err != nil {
		return result{}, err
	}
	if err := b.source.run(ctx, "CREATE INDEX ON players (score, id)", "CHECKPOINT"); err != nil {
		return result{}, err
	}
	// Scores are uniform, so a random one above this is a random depth with a whole page after it.
	var floor int64
	if err := b.source.QueryRow(ctx, "SELECT score + 1 FROM players ORDER BY score OFFSET $1 LIMIT 1", size).Scan(&floor); err != nil {
		return result{}, err
	}
	cursor := func() []int64 { return []int64{floor + l.random.Int64N(l.rows-floor), l.randomID()} }
	ranks := func() []int64 {
		before := l.random.Int64N(l.rows - size + 1)
		return []int64{before + 1, before + size}
	}
	latencies, err := medians(ctx, samples,
		request{b.target, "SELECT * FROM board.by_rank($1, $2)", ranks, size, nil},
		request{b.source, "SELECT * FROM players WHERE (score, id) < ($1, $2) ORDER BY score DESC, id DESC LIMIT 50", cursor, size, nil})
	if err != nil {
		return result{}, err
	}
	return result{
		work: "50 rows at a random depth by `by_rank`, median", ours: duration(latencies[0]),
		peer: "50-row keyset page", theirs: duration(latencies[1]),
		goal: atMost(3),
	}, nil
}
