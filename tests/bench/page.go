package main

import "context"

const pageSize = 50

// page reads 50 rows at a random depth, beside the 50 that follow a random place in an index of the
// source, which come with no ranks, and beside OFFSET.
func page(ctx context.Context, l *lab) (results []result, _ error) {
	for _, rows := range l.sizes() {
		b, err := l.sharedBoard(ctx, rows)
		if err != nil {
			return nil, err
		}
		// Scores are uniform, so a random one above this is a random depth with a whole page after it.
		floor, err := b.source.number(ctx, "SELECT score + 1 FROM players ORDER BY score OFFSET 50 LIMIT 1")
		if err != nil {
			return nil, err
		}
		cursor := func() []int64 { return []int64{floor + l.random.Int64N(rows-floor), l.randomID(b.board)} }
		quick, err := medians(ctx, 10_000,
			query(b.target, "SELECT * FROM board.by_rank($1, $2)", l.randomPage(rows), pageSize),
			query(b.source, "SELECT * FROM players WHERE (score, id) < ($1, $2) ORDER BY score DESC, id DESC LIMIT 50", cursor, pageSize))
		if err != nil {
			return nil, err
		}
		offset, err := medianByDepth(ctx, b.source, "SELECT * FROM players ORDER BY score DESC, id DESC OFFSET $1 LIMIT 50", rows, pageSize)
		if err != nil {
			return nil, err
		}
		results = append(results,
			result{"50 rows at a random depth by `by_rank`, " + count(rows), "50-row keyset page", duration(quick[0]), duration(quick[1]), atMost(3)},
			result{"The same", "`OFFSET`", duration(quick[0]), duration(offset), goal{inverse: true}})
	}
	return results, nil
}

// randomPage gives the first and last row number of a page among that many entries.
func (l *lab) randomPage(entries int64) func() []int64 {
	return func() []int64 {
		before := l.random.Int64N(entries - pageSize + 1)
		return []int64{before + 1, before + pageSize}
	}
}
