package main

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// A request is a statement, with its arguments for each sample.
type request struct {
	on        database
	sql       string
	arguments func() []int64
	rows      int64    // that it must return or change
	then      []string // follow it, and are timed with it
}

// medians returns the median latency of each request, prepared, from one client.
// The requests take turns, so that whatever else the machine does slows them alike.
// As many samples again go first, to warm the caches and settle the plans.
func medians(ctx context.Context, samples int, requests ...request) ([]time.Duration, error) {
	latencies := make([][]time.Duration, len(requests))
	for range 2 * samples {
		for i, r := range requests {
			latency, err := r.sample(ctx)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", r.sql, err)
			}
			latencies[i] = append(latencies[i], latency)
		}
	}
	var middles []time.Duration
	for _, all := range latencies {
		warm := all[samples:]
		slices.Sort(warm)
		middles = append(middles, warm[samples/2])
	}
	return middles, nil
}

// sample times one execution, up to the arrival of its last row. pgx prepares
// the statement the first time.
func (r request) sample(ctx context.Context) (time.Duration, error) {
	var arguments []any
	for _, argument := range r.arguments() {
		arguments = append(arguments, argument)
	}
	// Watching a context would add the same cost to both sides, and flatter the ratio.
	unwatched := context.WithoutCancel(ctx)
	began := time.Now()
	tag, err := r.on.Exec(unwatched, r.sql, arguments...)
	if err == nil {
		err = r.on.run(unwatched, r.then...)
	}
	latency := time.Since(began)
	if err != nil {
		return 0, err
	}
	if tag.RowsAffected() != r.rows {
		return 0, fmt.Errorf("%d rows for %v, and not %d", tag.RowsAffected(), arguments, r.rows)
	}
	return latency, ctx.Err()
}
