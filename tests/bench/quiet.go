package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"time"
)

//go:embed sql/quiet.sql
var quietSQL string

// quietIndexes compares the CPU of a change on a board that is alone with that on boards beside indexes that
// have no changes. The three take turns, each on servers of its own.
func quietIndexes(ctx context.Context, l *lab) ([]result, error) {
	const rounds, span = 3, 6 * time.Second

	settings := []struct {
		work               string
		tables, partitions int
	}{{"", 0, 0}, {"CPU of a change beside 50 quiet indexes on other tables", 50, 0}, {"The same beside an index on a quiet table of 1,000 partitions", 1, 1000}}
	boards, spent, changes := make([]board, len(settings)), make([]time.Duration, len(settings)), make([]int64, len(settings))
	for i, s := range settings {
		var err error
		if boards[i], err = l.boardBeside(ctx, s.tables, s.partitions); err != nil {
			return nil, err
		}
	}
	for range rounds {
		for i, b := range boards {
			cpu, done, err := l.cpuUnderLoad(ctx, b, span)
			if err != nil {
				return nil, err
			}
			spent[i], changes[i] = spent[i]+cpu, changes[i]+done
		}
	}
	var results []result
	each := func(i int) figure { return duration(spent[i] / time.Duration(changes[i])) }
	for i := 1; i < len(settings); i++ {
		results = append(results, result{settings[i].work, "the same without", each(i), each(0), atMost(1.25)})
	}
	return results, errors.Join(boards[1].verify(ctx), boards[2].verify(ctx))
}

// boardBeside returns a built board, with an index on each of some other tables.
func (l *lab) boardBeside(ctx context.Context, tables, partitions int) (board, error) {
	b, err := l.newBoard(ctx, l.small())
	if err == nil {
		err = b.source.run(ctx, quietSQL)
	}
	for i := 0; i < tables && err == nil; i++ {
		name := fmt.Sprint("quiet_", i)
		if _, err = b.source.Exec(ctx, "CALL make_quiet_table($1, $2)", name, partitions); err == nil {
			err = b.replicator(ctx, "index", "create", name, "--table", name, "--order-by", "score DESC")
		}
	}
	if err == nil {
		_, err = b.build(ctx)
	}
	if err != nil {
		return board{}, err
	}
	return b, b.settle(ctx)
}

// cpuUnderLoad returns what a daemon and its server processes spend at the steady rate, once they are warm.
func (l *lab) cpuUnderLoad(ctx context.Context, b board, span time.Duration) (cpu time.Duration, changes int64, _ error) {
	daemon, err := l.follow(ctx, b)
	if err != nil {
		return 0, 0, err
	}
	defer daemon.Stop()
	if _, err := l.pgbench(ctx, b, steadyRate, 2*time.Second); err != nil {
		return 0, 0, err
	}
	before, err := b.cpuOf(ctx, ourSessions, daemon.PID())
	if err != nil {
		return 0, 0, err
	}
	if changes, err = l.pgbench(ctx, b, steadyRate, span); err != nil {
		return 0, 0, err
	}
	after, err := b.cpuOf(ctx, ourSessions, daemon.PID())
	return cpuBetween(before, after), changes, errors.Join(err, b.sync(ctx))
}
