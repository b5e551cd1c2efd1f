package main

import (
	"context"
	_ "embed"
	"fmt"
	"math"
	"math/rand/v2"
)

//go:embed sql/backlog.sql
var backlogSQL string

// A spread says how the keys of updates are drawn.
type spread struct {
	name string
	draw func(random *rand.Rand, keys int64) int64
}

var (
	uniform    = spread{"random", func(r *rand.Rand, keys int64) int64 { return 1 + r.Int64N(keys) }}
	logUniform = spread{"log-uniform", func(r *rand.Rand, keys int64) int64 { return int64(math.Pow(float64(keys), r.Float64())) }}
)

// A backlog is updates that are written while nothing follows the table.
// pgrank drains it, and then a built-in subscription drains the same WAL.
type backlog struct {
	perTransaction int64
	keys           spread
	goal           goal
}

func (k backlog) measure(ctx context.Context, l *lab) (result, error) {
	b, err := l.builtBoard(ctx, l.rows)
	if err != nil {
		return result{}, err
	}
	peer, err := l.newSubscriber(ctx, b)
	if err != nil {
		return result{}, err
	}
	// Neither side is to read the WAL of the set-up.
	if err := b.settle(ctx); err != nil {
		return result{}, err
	} else if err := peer.subscribe(ctx); err != nil {
		return result{}, err
	}
	if err := k.write(ctx, l, b); err != nil {
		return result{}, fmt.Errorf("write the backlog: %w", err)
	}

	// pgrank goes first, since it reads up to the present and would have to pass the peer's own WAL.
	if err := b.target.run(ctx, "CHECKPOINT"); err != nil {
		return result{}, err
	}
	ours, err := timed(func() error { return b.replicator(ctx, "run", "--once") })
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
		work: fmt.Sprintf("Catching up %s updates of %s keys, %d in a transaction", count(l.changes), k.keys.name, k.perTransaction),
		ours: rate(l.changes, ours),
		peer: subscriptionPeer, theirs: rate(l.changes, theirs),
		goal: k.goal,
	}, peer.verify(ctx)
}

func (k backlog) write(ctx context.Context, l *lab, b board) error {
	// A vacuum of the source would slow only the side that goes first.
	if err := b.source.run(ctx, "ALTER TABLE players SET (autovacuum_enabled = off)", backlogSQL, "SET synchronous_commit = off"); err != nil {
		return err
	}
	ids, scores := make([]int64, l.changes), make([]int64, l.changes)
	for i := range ids {
		ids[i], scores[i] = k.keys.draw(l.random, b.rows), l.random.Int64N(b.rows)
	}
	if _, err := b.source.Exec(ctx, "CALL write_backlog($1, $2, $3)", ids, scores, k.perTransaction); err != nil {
		return err
	}
	return b.source.run(ctx, "RESET synchronous_commit", endOfBacklog, "CHECKPOINT")
}
