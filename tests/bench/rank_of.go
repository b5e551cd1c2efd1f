package main

import "context"

// rankOf reads all three ranks of a random player, beside that player's row in the source.
func rankOf(ctx context.Context, l *lab) (result, error) {
	const samples = 30_000

	b, err := l.builtBoard(ctx, inSource)
	if err != nil {
		return result{}, err
	}
	key := func() []int64 { return []int64{l.randomID()} }
	latencies, err := medians(ctx, samples,
		request{b.target, "SELECT * FROM board.rank_of($1)", key, 1, nil},
		request{b.source, "SELECT * FROM players WHERE id = $1", key, 1, nil})
	if err != nil {
		return result{}, err
	}
	return result{
		work: "`rank_of`, median", ours: duration(latencies[0]),
		peer: "primary-key look-up", theirs: duration(latencies[1]),
		goal: atMost(3),
	}, nil
}
