package stream

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/catalog"
)

// The bounds of a rest.
const (
	shortestRest = 20 * time.Millisecond
	longestRest  = 80 * time.Millisecond
	// longestHeldRest is that under a held snapshot, when every version of a node that a commit writes has to be kept.
	longestHeldRest = 500 * time.Millisecond
)

// A restPace says how long changes gather after a commit, unless somebody is waiting for them. A batch has a
// cost of its own, and writes each node of the tree once however many changes it has.
type restPace struct {
	took time.Duration // by the latest transaction

	// The target's horizon, when it was first seen there, and when last.
	horizon     string
	since, seen time.Time
}

// length grows with the cost of a batch, and with the time for which a snapshot has been held.
func (p *restPace) length() time.Duration {
	const timesCost, briefHold, shareOfHold = 8, 3 * time.Second, 10

	forCost := min(max(timesCost*p.took, shortestRest), longestRest)
	return max(forCost, min((p.seen.Sub(p.since)-briefHold)/shareOfHold, longestHeldRest))
}

// watchHorizon looks about once a second. The lane commits between two looks, so only a snapshot keeps the horizon still.
func (p *restPace) watchHorizon(ctx context.Context, tx pgx.Tx) error {
	if time.Since(p.seen) < time.Second {
		return nil
	}
	horizon, err := catalog.Horizon(ctx, tx)
	if err == nil {
		p.saw(time.Now(), horizon)
	}
	return err
}

func (p *restPace) saw(now time.Time, horizon string) {
	if p.seen = now; horizon != p.horizon {
		p.horizon, p.since = horizon, now
	}
}
