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

// timesCost is the most that a rest lasts for the sake of saving CPU, as a multiple of the batch before it.
const timesCost = 8

// A restPace says how long changes gather after a commit, unless somebody is waiting for them. A batch has a
// cost of its own, and writes each node of the tree once however many changes it has.
type restPace struct {
	took time.Duration // by the latest transaction
	busy int           // spans of rest in a row during which changes came at a high rate

	// The target's horizon, when it was first seen there, and when last.
	horizon     string
	since, seen time.Time
}

// length grows with the cost of a batch, and with the time for which a snapshot has been held.
func (p *restPace) length() time.Duration {
	const briefHold, shareOfHold = 3 * time.Second, 10

	forCost := min(max(timesCost*p.took, shortestRest), longestRest)
	return max(forCost, min((p.seen.Sub(p.since)-briefHold)/shareOfHold, longestHeldRest))
}

// goesOn is told how many changes came during the latest span of a rest, and reports whether to rest for another.
// Under thousands of changes a second, batches take CPU that the application needs, and larger ones cost less.
// Only a lasting rate counts, so that a single burst is not delayed. The rest and a batch together stay within
// [quick], so that no index comes to seem slow for having larger batches.
func (p *restPace) goesOn(changes int64, span, soFar time.Duration) bool {
	const busyRate, lasting = 4000, 4

	if p.busy = min(p.busy+1, lasting); float64(changes) < busyRate*span.Seconds() {
		p.busy = 0
	}
	return p.busy == lasting && soFar+span <= min(timesCost*p.took, quick-p.took)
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
