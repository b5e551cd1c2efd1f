package main

import (
	"context"
	"fmt"
	"time"
)

// A request is timed from one client, up to the arrival of its last row.
type request func(context.Context) error

// query runs a statement with new arguments each time, which must return or change that many rows. pgx
// prepares it the first time.
func query(on database, sql string, arguments func() []int64, rows int64) request {
	return func(ctx context.Context) error {
		var values []any
		for _, argument := range arguments() {
			values = append(values, argument)
		}
		tag, err := on.Exec(ctx, sql, values...)
		if err != nil {
			return fmt.Errorf("%s: %w", sql, err)
		} else if tag.RowsAffected() != rows {
			return fmt.Errorf("%s: %d rows for %v, and not %d", sql, tag.RowsAffected(), values, rows)
		}
		return nil
	}
}

// medianByDepth times a statement whose cost grows with its one argument, at evenly spaced ones.
func medianByDepth(ctx context.Context, on database, sql string, deepest, rows int64) (time.Duration, error) {
	const depths = 9

	var next int64
	spaced := func() []int64 {
		next++
		return []int64{deepest * (2*(next%depths) + 1) / (2 * depths)}
	}
	times, err := medians(ctx, depths, query(on, sql, spaced, rows))
	if err != nil {
		return 0, err
	}
	return times[0], nil
}

// medians returns the median latency of each request. The requests take turns, so that whatever else the
// machine does slows them alike. As many samples again go first, to warm the caches and settle the plans.
func medians(ctx context.Context, samples int, requests ...request) ([]time.Duration, error) {
	latencies := make([][]time.Duration, len(requests))
	for range 2 * samples {
		for i, r := range requests {
			latency, err := r.sample(ctx)
			if err != nil {
				return nil, err
			}
			latencies[i] = append(latencies[i], latency)
		}
	}
	var middles []time.Duration
	for _, all := range latencies {
		middles = append(middles, percentile(all[samples:], 50))
	}
	return middles, nil
}

func (r request) sample(ctx context.Context) (time.Duration, error) {
	// Watching a context would add the same cost to both sides, and flatter the ratio.
	unwatched := context.WithoutCancel(ctx)
	latency, err := timed(func() error { return r(unwatched) })
	if err != nil {
		return 0, err
	}
	return latency, ctx.Err()
}
