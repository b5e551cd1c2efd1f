package main

import (
	"context"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
)

const polledChanges = 1000

// columnPoll picks changes up by a column offset in a large table, beside a small one, and beside
// only finding them by a join.
func columnPoll(ctx context.Context, l *lab) ([]result, error) {
	var small, large polled
	if err := l.withRows(l.rows/10, func(l *lab) error { return small.measure(ctx, l) }); err != nil {
		return nil, err
	}
	err := l.withRows(10*l.rows, func(l *lab) error { return large.measure(ctx, l) })

	work := fmt.Sprintf("Picking up %s changes in %s rows by a column offset, median", humanize.Comma(polledChanges), humanize.Comma(10*l.rows))
	return []result{
		{work, "the same in " + humanize.Comma(l.rows/10), duration(large.poll), duration(small.poll), atMost(3)},
		{"The same, as a rate", "finding them by a full outer join", rate(polledChanges, large.poll), rate(polledChanges, large.join), atLeast(50)},
	}, err
}

type polled struct{ poll, join time.Duration }

func (p *polled) measure(ctx context.Context, l *lab) error {
	b, err := l.newBoard(ctx, inSource)
	if err != nil {
		return err
	}
	err = b.source.run(ctx,
		"ALTER TABLE players ADD updated_at timestamptz NOT NULL DEFAULT now() - interval '1 hour'", "CREATE INDEX ON players (updated_at)")
	if err != nil {
		return err
	}
	if err := b.build(ctx, "--capture", "column:updated_at"); err != nil {
		return err
	}
	if err := b.source.settle(ctx); err != nil {
		return err
	}

	// The daemon polls without a pause, so the time from the commit is that of the poll.
	daemon, err := b.binary.Start(ctx, "run", "--poll-every", "1ms", "--reconcile-every", "0")
	if err != nil {
		return err
	}
	defer daemon.Stop()
	p.poll, err = medianOf(31, func() (time.Duration, error) {
		if err := l.stamp(ctx, b); err != nil {
			return 0, err
		}
		return timed(func() error { return b.source.run(ctx, "CALL pgrank.sync('1min')") })
	})
	if err != nil {
		return err
	}
	daemon.Stop()
	if err := sameRows(ctx, b.target, "TABLE board.entries", b.source, "SELECT id, name, score FROM players"); err != nil {
		return err
	}

	if err := l.stamp(ctx, b); err != nil {
		return err
	}
	p.join, err = medianOf(3, func() (time.Duration, error) {
		return timed(func() error {
			found, err := b.source.Exec(ctx, `
				SELECT id, p.name, p.score FROM players p FULL JOIN board.entries e USING (id)
				WHERE (p.name, p.score) IS DISTINCT FROM (e.name, e.score)`)
			if err == nil && found.RowsAffected() != polledChanges {
				err = fmt.Errorf("the join found %d changes", found.RowsAffected())
			}
			return err
		})
	})
	return err
}

// stamp gives random players another random score.
func (l *lab) stamp(ctx context.Context, b board) error {
	chosen := make(map[int64]bool)
	var ids []int64
	for len(ids) < polledChanges {
		if id := l.randomID(); !chosen[id] {
			chosen[id], ids = true, append(ids, id)
		}
	}
	_, err := b.source.Exec(ctx, `
		UPDATE players SET score = (score + 1 + abs(hashint8(id + score)::bigint) % ($2::bigint - 1)) % $2, updated_at = now()
		WHERE id = ANY ($1)`, ids, l.rows)
	return err
}
