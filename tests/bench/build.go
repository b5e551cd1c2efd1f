package main

import (
	"context"
	"fmt"
)

// firstBuild goes from a plain table to answers, beside a materialized view that can be read by key and by rank.
func firstBuild(ctx context.Context, l *lab) (results []result, _ error) {
	const (
		peer      = "materialized view with two indexes"
		sideBytes = `SELECT sum(pg_total_relation_size(oid))::bigint FROM pg_class WHERE relnamespace = 'board'::regnamespace AND relkind = 'r'`
	)

	var boards []*sharedBoard
	for _, rows := range l.sizes() {
		b, err := l.sharedBoard(ctx, rows)
		if err != nil {
			return nil, err
		}
		boards = append(boards, b)
		results = append(results, result{"First build, " + count(rows), peer, duration(b.built), duration(b.viewed), atMost(3)})
	}
	first, last := boards[0], boards[len(boards)-1]
	if last != first {
		results = append(results, result{"The same", "the same at " + count(first.rows), duration(last.built), duration(first.built), atMost(13)})
	}
	ours, err := last.target.number(ctx, sideBytes)
	if err != nil {
		return nil, err
	}
	theirs, err := last.source.number(ctx, "SELECT pg_total_relation_size('ranks')")
	return append(results,
		withinMemory(fmt.Sprintf("Its peak resident memory with `--memory %s`", memoryBudget), last.memory),
		result{"Side tables, for each row", peer, bytesEach(ours, last.rows), bytesEach(theirs, last.rows), goal{}}), err
}
