package main

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	loadSpan  = 15 * time.Second
	probeRate = 100 // writes a second
)

// underLoad runs an application with a daemon and without, at a steady rate and as fast as it can go.
func underLoad(ctx context.Context, l *lab) ([]result, error) {
	b, err := l.sharedBoard(ctx, l.rows)
	if err != nil {
		return nil, err
	}
	refresh, err := b.refresh(ctx)
	if err != nil {
		return nil, err
	} else if err := b.source.run(ctx, "DROP INDEX by_score"); err != nil {
		return nil, err
	}

	// The first run touches the pages, which are written to the WAL whole once after a checkpoint.
	daemon, err := l.follow(ctx, b.board)
	if err != nil {
		return nil, err
	}
	if _, err := l.pgbench(ctx, b.board, 0, loadSpan); err != nil {
		return nil, err
	}
	if err := b.sync(ctx); err != nil {
		return nil, err
	}
	flatOut, err := l.pgbench(ctx, b.board, 0, loadSpan)
	if err != nil {
		return nil, err
	}
	draining, err := timed(func() error { return b.sync(ctx) })
	if err != nil {
		return nil, err
	}
	var delays []time.Duration
	withDaemon, err := b.walEach(ctx, func() (changes int64, err error) {
		changes, delays, err = l.probe(ctx, b.board, steadyRate, b.rows, func(ctx context.Context, score int64) error {
			_, err := b.source.Exec(ctx, "UPDATE players SET score = $1 WHERE id = 1", score)
			return err
		})
		return changes, err
	})
	if err != nil {
		return nil, err
	} else if err := b.verify(ctx); err != nil {
		return nil, err
	}

	daemon.Stop()
	alone, err := b.walEach(ctx, func() (int64, error) { return l.pgbench(ctx, b.board, steadyRate, loadSpan) })
	if err != nil {
		return nil, err
	}
	flatOutAlone, err := l.pgbench(ctx, b.board, 0, loadSpan)
	if err != nil {
		return nil, err
	}
	at := fmt.Sprintf("at %s changes a second", count(steadyRate))
	return []result{
		{"Commit to visible " + at + ", p99", "refreshing the materialized view", duration(percentile(delays, 99)), duration(refresh), faster(20)},
		{"WAL for each change " + at + ", the application's included", "the same with no daemon", withDaemon, alone, goal{}},
		{"The application's pgbench rate, on the same CPUs as the daemon", "the same with no daemon", rate(flatOut, loadSpan), rate(flatOutAlone, loadSpan), goal{}},
		{"The same, counting the time until the daemon has caught up", "the same with no daemon", rate(flatOut, loadSpan+draining), rate(flatOutAlone, loadSpan), goal{}},
	}, b.retire(l)
}

// walEach divides the WAL that the board's servers write during work by the changes that it makes.
func (b board) walEach(ctx context.Context, work func() (int64, error)) (figure, error) {
	const position = "SELECT (pg_current_wal_insert_lsn() - '0/0')::bigint"

	written := func() (int64, error) {
		source, err := b.source.number(ctx, position)
		if err != nil || b.target == b.source {
			return source, err
		}
		target, err := b.target.number(ctx, position)
		return source + target, err
	}
	before, err := written()
	if err != nil {
		return figure{}, err
	}
	changes, err := work()
	if err != nil {
		return figure{}, err
	}
	after, err := written()
	return bytesEach(after-before, changes), err
}

// probe runs a steady load, and meanwhile has raise take the score of entry 1 up by one from first, without
// waiting for the index. It returns the time from each of those commits until a reader saw it.
func (l *lab) probe(ctx context.Context, b board, rate int, first int64, raise func(ctx context.Context, score int64) error) (changes int64, delays []time.Duration, _ error) {
	const probes = int(loadSpan/time.Second) * probeRate

	reader, err := l.connect(ctx, b.target)
	if err != nil {
		return 0, nil, err
	}
	committed, seen := make([]time.Time, probes), make([]time.Time, 0, probes)
	bounded, cancel := context.WithTimeout(ctx, 10*loadSpan)
	defer cancel()
	group, during := errgroup.WithContext(bounded)
	group.Go(func() (err error) {
		changes, err = l.pgbench(during, b, rate, loadSpan)
		return err
	})
	group.Go(func() error {
		for i, pace := 0, time.Tick(time.Second/probeRate); i < probes; i++ {
			<-pace
			if err := raise(during, first+int64(i)); err != nil {
				return err
			}
			committed[i] = time.Now()
		}
		return nil
	})
	group.Go(func() error {
		for pace := time.Tick(time.Millisecond); len(seen) < probes; <-pace {
			score, err := reader.number(during, "SELECT score::bigint FROM board.entries WHERE id = 1")
			if err != nil {
				return err
			}
			for now := time.Now(); int64(len(seen)) <= score-first; {
				seen = append(seen, now)
			}
		}
		return nil
	})
	if err := group.Wait(); err != nil {
		return 0, nil, err
	}
	for i := range probes {
		delays = append(delays, seen[i].Sub(committed[i]))
	}
	return changes + int64(probes), delays, b.sync(ctx)
}
