package main

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const heldRate = 500 // changes a second

// heldSnapshot writes while a snapshot is held, as pg_dump does, so that no dead row can be cleared away.
func heldSnapshot(ctx context.Context, l *lab) ([]result, error) {
	rows, span := l.rows/5, l.soak*3/10
	ours, theirs, err := l.newFollowers(ctx, rows)
	if err != nil {
		return nil, err
	}
	for _, f := range []follower{ours, theirs} { // so that neither starts freshly vacuumed
		if err := l.spend(ctx, f, heldRate, span/3, &expense{}); err != nil {
			return nil, err
		}
	}

	var reads []time.Duration
	read := func() error {
		took, err := medians(ctx, 5000, query(ours.target, "SELECT * FROM board.rank_of($1)", func() []int64 { return []int64{l.randomID(ours.board)} }, 1))
		reads = append(reads, took...)
		return err
	}
	if err := read(); err != nil {
		return nil, err
	}
	before, after, err := l.holdAndWrite(ctx, ours, span, read)
	if err != nil {
		return nil, err
	}
	theirsBefore, theirsAfter, err := l.holdAndWrite(ctx, theirs, span, func() error { return nil })
	if err != nil {
		return nil, err
	} else if err := ours.target.run(ctx, "VACUUM"); err != nil {
		return nil, err
	}
	_, again, err := l.holdAndWrite(ctx, ours, span, func() error { return nil })
	return []result{
		{fmt.Sprintf("`rank_of` after %.3g minutes of a held snapshot, %d changes a second on %s rows", span.Minutes(), heldRate, count(rows)), "the same before",
			duration(reads[1]), duration(reads[0]), atMost(2)},
		{"The side tables' growth meanwhile", "that of a subscription's copy", size(after - before), size(theirsAfter - theirsBefore), atMost(3)},
		{"Their size after a vacuum and the same again", "their size after the first time", size(again), size(after), atMost(1.25)},
	}, errors.Join(err, ours.check(ctx), theirs.check(ctx))
}

// holdAndWrite returns the size of the copy before and after. It calls atEnd while the snapshot is still held.
func (l *lab) holdAndWrite(ctx context.Context, f follower, span time.Duration, atEnd func() error) (before, after uint64, _ error) {
	holder, err := l.connect(ctx, f.store)
	if err != nil {
		return 0, 0, err
	}
	first, err := f.stored(ctx)
	if err != nil {
		return 0, 0, err
	} else if err := holder.run(ctx, "BEGIN ISOLATION LEVEL REPEATABLE READ", "SELECT 1"); err != nil {
		return 0, 0, err
	} else if err := l.spend(ctx, f, heldRate, span, &expense{}); err != nil {
		return 0, 0, err
	}
	last, err := f.stored(ctx)
	return uint64(first), uint64(last), errors.Join(err, atEnd(), holder.run(ctx, "COMMIT"))
}
