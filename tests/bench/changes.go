package main

import (
	"context"
	"fmt"
	"time"
)

const fewRows = 1000

// fewChanges times one transaction of random updates from its commit until readers see it, in a large
// table, beside the same in a small one, and beside refreshing the view.
func fewChanges(ctx context.Context, l *lab) ([]result, error) {
	var took []time.Duration
	var b *sharedBoard
	for _, rows := range []int64{l.small(), l.large()} {
		var err error
		if b, err = l.sharedBoard(ctx, rows); err != nil {
			return nil, err
		}
		median, err := l.timeChanges(ctx, b.board, "")
		if err != nil {
			return nil, err
		}
		took = append(took, median)
	}
	refresh, err := b.refresh(ctx)
	return []result{
		{fmt.Sprintf("%s changes in %s rows, until visible", count(fewRows), count(b.rows)), "the same in " + count(l.small()),
			duration(took[1]), duration(took[0]), atMost(3)},
		{"The same", "refreshing the materialized view", duration(took[1]), duration(refresh), l.atLarge(faster(50))},
	}, err
}

// timeChanges runs a daemon with the flags. Each update also makes the assignment, unless that is empty.
func (l *lab) timeChanges(ctx context.Context, b board, assignment string, flags ...string) (time.Duration, error) {
	daemon, err := l.follow(ctx, b, flags...)
	if err != nil {
		return 0, err
	}
	defer daemon.Stop()
	median, err := medianOf(31, func() (time.Duration, error) {
		if err := l.rescore(ctx, b, assignment); err != nil {
			return 0, err
		}
		return timed(func() error { return b.sync(ctx) })
	})
	if err != nil {
		return 0, err
	}
	return median, sameRows(ctx, b.target, "TABLE board.entries", b.source, "SELECT id, name, score FROM players")
}

// rescore gives random players another random score.
func (l *lab) rescore(ctx context.Context, b board, assignment string) error {
	chosen := make(map[int64]bool)
	var ids []int64
	for len(ids) < fewRows {
		if id := l.randomID(b); !chosen[id] {
			chosen[id], ids = true, append(ids, id)
		}
	}
	_, err := b.source.Exec(ctx, `
		UPDATE players SET score = (score + 1 + abs(hashint8(id + score)::bigint) % ($2::bigint - 1)) % $2`+assignment+`
		WHERE id = ANY ($1)`, ids, b.rows)
	return err
}
