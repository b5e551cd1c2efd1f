package main

import (
	"context"
	"errors"
	"time"
)

// A follower is a table on servers of its own, and whatever keeps up with it: pgrank, a subscription or nothing.
type follower struct {
	board
	store  database // where the copy is
	schema string   // that has nothing but the copy's tables
	cpu    func(context.Context) (map[int]time.Duration, error)
	// catchUp waits for all that has been committed, and check compares the copy with the table.
	catchUp, check func(context.Context) error
}

// newFollowers returns pgrank and a subscription, both running.
func (l *lab) newFollowers(ctx context.Context, rows int64) (ours, theirs follower, _ error) {
	b, err := l.builtBoard(ctx, rows)
	if err != nil {
		return ours, theirs, err
	}
	daemon, err := l.follow(ctx, b)
	if err != nil {
		return ours, theirs, err
	}
	cpu := func(ctx context.Context) (map[int]time.Duration, error) {
		return b.cpuOf(ctx, ourSessions, daemon.PID())
	}
	theirs, err = l.subscribedFollower(ctx, rows)
	return follower{b, b.target, "board", cpu, b.sync, b.verify}, theirs, err
}

func (l *lab) subscribedFollower(ctx context.Context, rows int64) (follower, error) {
	const sessions = `backend_type = 'walsender' OR backend_type LIKE 'logical replication %worker'`

	b, err := l.newBoard(ctx, rows)
	if err != nil {
		return follower{}, err
	}
	peer, err := l.newSubscriber(ctx, b)
	if err != nil {
		return follower{}, err
	} else if err := peer.subscribe(ctx); err != nil {
		return follower{}, err
	}
	cpu := func(ctx context.Context) (map[int]time.Duration, error) { return b.cpuOf(ctx, sessions) }
	catchUp := func(ctx context.Context) error {
		if err := b.source.run(ctx, endOfBacklog); err != nil {
			return err
		} else if err := peer.catchUp(ctx); err != nil {
			return err
		} else if err := b.source.run(ctx, "DELETE FROM players WHERE id = 0"); err != nil {
			return err
		}
		return peer.await(ctx, "SELECT NOT ("+endOfBacklogArrived+")")
	}
	return follower{b, peer.replica, "public", cpu, catchUp, peer.verify}, catchUp(ctx)
}

// unfollowed returns a table that nothing follows.
func (l *lab) unfollowed(ctx context.Context, rows int64) (follower, error) {
	b, err := l.newBoard(ctx, rows)
	nothing := func(context.Context) error { return nil }
	noCPU := func(context.Context) (map[int]time.Duration, error) { return map[int]time.Duration{}, nil }
	return follower{board: b, cpu: noCPU, catchUp: nothing, check: nothing}, err
}

// An expense is what a follower has cost over some changes. The WAL includes the application's.
type expense struct {
	changes, wal int64
	cpu          time.Duration
}

// spend runs the application, and adds what the follower took to keep up with that.
func (l *lab) spend(ctx context.Context, f follower, rate int, span time.Duration, e *expense) error {
	before, err := f.cpu(ctx)
	if err != nil {
		return err
	}
	var changes int64
	wal, err := f.walEach(ctx, func() (_ int64, err error) {
		changes, err = l.pgbench(ctx, f.board, rate, span)
		return 1, errors.Join(err, f.catchUp(ctx))
	})
	if err != nil {
		return err
	}
	after, err := f.cpu(ctx)
	e.changes, e.wal, e.cpu = e.changes+changes, e.wal+int64(wal.value), e.cpu+cpuBetween(before, after)
	return err
}

// walBeyond returns the WAL for each change, less what the application writes by itself.
func (e expense) walBeyond(alone expense) figure {
	return bytesEach(e.wal-alone.wal*e.changes/alone.changes, e.changes)
}

func (f follower) configure(ctx context.Context, settings ...string) error {
	return errors.Join(f.source.configure(ctx, settings...), f.target.configure(ctx, settings...))
}

// stored returns the bytes of the copy, with its B-trees.
func (f follower) stored(ctx context.Context) (int64, error) {
	return f.store.number(ctx, "SELECT sum(pg_total_relation_size(oid))::bigint FROM pg_class WHERE relkind = 'r' AND relnamespace = '"+f.schema+"'::regnamespace")
}
