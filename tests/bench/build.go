package main

import "context"

// firstBuild goes from a plain table to answers, beside a materialized view
// that can be read by key and by rank.
func firstBuild(ctx context.Context, l *lab) (result, error) {
	b, err := l.newBoard(ctx, inSource)
	if err != nil {
		return result{}, err
	}
	ours, err := timed(func() error { return b.build(ctx) })
	if err != nil {
		return result{}, err
	}
	if err := b.verify(ctx); err != nil {
		return result{}, err
	}
	if err := b.source.settle(ctx); err != nil {
		return result{}, err
	}
	theirs, err := timed(func() error {
		return b.source.run(ctx, "CREATE MATERIALIZED VIEW ranks AS "+ranksSQL,
			"CREATE UNIQUE INDEX ON ranks (id)", "CREATE UNIQUE INDEX ON ranks (row_number)")
	})
	return result{
		work: "First build", ours: duration(ours),
		peer: "materialized view with two indexes", theirs: duration(theirs),
	}, err
}
