package main

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const subscriptionPeer = "built-in subscription into an indexed copy"

// threeFollowers returns pgrank, a subscription and nothing, on servers that have the settings.
func (l *lab) threeFollowers(ctx context.Context, settings ...string) (all [3]follower, err error) {
	if all[0], all[1], err = l.newFollowers(ctx, l.rows); err != nil {
		return all, err
	} else if all[2], err = l.unfollowed(ctx, l.rows); err != nil {
		return all, err
	}
	for _, f := range all {
		err = errors.Join(err, f.configure(ctx, settings...))
	}
	return all, err
}

// steadyCost compares what pgrank and a subscription cost an application. They take turns.
func steadyCost(ctx context.Context, l *lab) ([]result, error) {
	const rounds, span = 3, 6 * time.Second

	all, err := l.threeFollowers(ctx, "full_page_writes = off")
	if err != nil {
		return nil, err
	}
	var steady, flatOut [3]expense
	for range rounds {
		for i, f := range all {
			if err := l.spend(ctx, f, steadyRate, span, &steady[i]); err != nil {
				return nil, err
			}
		}
	}
	for range rounds {
		for i, f := range all[:2] {
			if err := l.spend(ctx, f, 0, span, &flatOut[i]); err != nil {
				return nil, err
			}
		}
	}
	cpu := func(e expense) figure { return duration(e.cpu / time.Duration(e.changes)) }
	return []result{
		{fmt.Sprintf("WAL added for each change at %s a second, full-page images aside", count(steadyRate)), subscriptionPeer,
			steady[0].walBeyond(steady[2]), steady[1].walBeyond(steady[2]), atMost(3)},
		{"CPU added for each, the server's and the daemon's", subscriptionPeer, cpu(steady[0]), cpu(steady[1]), atMost(1.25)},
		{"The application's pgbench rate, on the same CPUs", "the same with that subscription",
			rate(flatOut[0].changes, rounds*span), rate(flatOut[1].changes, rounds*span), atLeast(0.9)},
	}, errors.Join(all[0].check(ctx), all[1].check(ctx))
}

// checkpointedCost has the WAL with its full-page images. The default soak makes that one whole cycle of the default checkpoints.
func checkpointedCost(ctx context.Context, l *lab) (result, error) {
	all, err := l.threeFollowers(ctx)
	if err != nil {
		return result{}, err
	}
	var spent [3]expense
	span := l.soak / 2
	for i, f := range all {
		if err := f.configure(ctx, "max_wal_size = DEFAULT", "checkpoint_timeout = DEFAULT"); err != nil {
			return result{}, err
		} else if err := l.spend(ctx, f, steadyRate, span, &spent[i]); err != nil {
			return result{}, err
		}
	}
	return result{
		fmt.Sprintf("WAL added for each change at %s a second, in the %.3g minutes from a checkpoint", count(steadyRate), span.Minutes()), subscriptionPeer,
		spent[0].walBeyond(spent[2]), spent[1].walBeyond(spent[2]), goal{},
	}, errors.Join(all[0].check(ctx), all[1].check(ctx))
}
