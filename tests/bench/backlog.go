package main

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/dustin/go-humanize"
)

// A backlog is updates of random keys, written while nothing follows the table.
// pgrank drains it, and then a built-in subscription drains the same WAL.
type backlog struct {
	where          placement
	perTransaction int64
	goal           goal
}

func (k backlog) measure(ctx context.Context, l *lab) (result, error) {
	b, err := l.builtBoard(ctx, k.where)
	if err != nil {
		return result{}, err
	}
	peer, err := l.newSubscriber(ctx, b)
	if err != nil {
		return result{}, err
	}
	// Neither side is to read the WAL of the set-up. A slot lets go of it only
	// once the record of running transactions in a later checkpoint is confirmed.
	for range 2 {
		if err := b.source.run(ctx, "CHECKPOINT"); err != nil {
			return result{}, err
		}
		if err := b.catchUp(ctx); err != nil {
			return result{}, err
		}
	}
	if err := peer.subscribe(ctx); err != nil {
		return result{}, err
	}
	if err := k.write(ctx, l, b.source); err != nil {
		return result{}, fmt.Errorf("write the backlog: %w", err)
	}

	// pgrank goes first, since it reads up to the present and would have to pass the peer's own WAL.
	if err := b.target.run(ctx, "CHECKPOINT"); err != nil {
		return result{}, err
	}
	ours, err := timed(func() error { return b.catchUp(ctx) })
	if err != nil {
		return result{}, err
	}
	if err := b.verify(ctx); err != nil {
		return result{}, err
	}
	if err := b.target.settle(ctx); err != nil {
		return result{}, err
	}
	theirs, err := timed(func() error { return peer.catchUp(ctx) })
	if err != nil {
		return result{}, err
	}
	return result{
		work: fmt.Sprintf("Draining %s updates, %d in a transaction, target %s", humanize.Comma(l.changes), k.perTransaction, k.where),
		ours: rate(l.changes, ours),
		peer: "built-in subscription into an indexed copy", theirs: rate(l.changes, theirs),
		goal: k.goal,
	}, peer.verify(ctx)
}

func (k backlog) write(ctx context.Context, l *lab, source database) error {
	// A vacuum of the source would slow only the side that goes first.
	if err := source.run(ctx, "ALTER TABLE players SET (autovacuum_enabled = off)", "SET synchronous_commit = off"); err != nil {
		return err
	}
	for left := l.changes; left > 0; left -= k.perTransaction {
		distinct := make(map[int64]bool)
		var scores []int64
		for int64(len(scores)) < min(left, k.perTransaction) {
			if id := l.randomID(); !distinct[id] {
				distinct[id] = true
				scores = append(scores, l.random.Int64N(l.rows))
			}
		}
		const update = "UPDATE players SET score = u.score FROM unnest($1::bigint[], $2::bigint[]) u (id, score) WHERE players.id = u.id"
		if _, err := source.Exec(ctx, update, slices.Sorted(maps.Keys(distinct)), scores); err != nil {
			return err
		}
	}
	return source.run(ctx, "RESET synchronous_commit", endOfBacklog, "CHECKPOINT")
}
