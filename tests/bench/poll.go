package main

import (
	"context"
	"fmt"
	"time"
)

const stamp = ", updated_at = now()"

// columnPoll picks changes up by a column offset in a large table, beside a small one, and beside
// only finding them by a join.
func columnPoll(ctx context.Context, l *lab) ([]result, error) {
	_, small, err := l.timePolls(ctx, l.small())
	if err != nil {
		return nil, err
	}
	b, large, err := l.timePolls(ctx, l.large())
	if err != nil {
		return nil, err
	} else if err := l.rescore(ctx, b, stamp); err != nil {
		return nil, err
	}
	join, err := medianOf(3, func() (time.Duration, error) {
		return timed(func() error { return findByJoin(ctx, b) })
	})
	return []result{
		{fmt.Sprintf("Picking up %s changes in %s rows by a column offset, target in the source", count(fewRows), count(b.rows)), "the same in " + count(l.small()),
			duration(large), duration(small), atMost(3)},
		{"The same", "finding them by a full outer join", duration(large), duration(join), l.atLarge(faster(50))},
	}, err
}

// timePolls keeps the side tables in the source, where a join can reach them.
func (l *lab) timePolls(ctx context.Context, rows int64) (board, time.Duration, error) {
	defer func(apart bool) { l.apart = apart }(l.apart)
	l.apart = false
	b, err := l.newBoard(ctx, rows)
	if err != nil {
		return b, 0, err
	}
	err = b.source.run(ctx,
		"ALTER TABLE players ADD updated_at timestamptz NOT NULL DEFAULT now() - interval '1 hour'", "CREATE INDEX ON players (updated_at)")
	if err != nil {
		return b, 0, err
	}
	if _, err := b.build(ctx, "--capture", "column:updated_at"); err != nil {
		return b, 0, err
	} else if err := b.source.settle(ctx); err != nil {
		return b, 0, err
	}
	// The daemon polls without a pause, so the time from the commit is that of the poll.
	median, err := l.timeChanges(ctx, b, stamp, "--poll-every", "1ms", "--reconcile-every", "0")
	return b, median, err
}

func findByJoin(ctx context.Context, b board) error {
	found, err := b.source.Exec(ctx, `
		SELECT id, p.name, p.score FROM players p FULL JOIN board.entries e USING (id)
		WHERE (p.name, p.score) IS DISTINCT FROM (e.name, e.score)`)
	if err == nil && found.RowsAffected() != fewRows {
		err = fmt.Errorf("the join found %d changes", found.RowsAffected())
	}
	return err
}
