package stream

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/catalog"
)

// The bounds of a rest.
const (
	shortestRest = 20 * time.Millisecond
	longestRest  = 80 * time.Millisecond
	// longestBusyRest is that under thousands of changes a second, when batches take CPU that the application needs.
	longestBusyRest = 300 * time.Millisecond
	// longestHeldRest is that under a held snapshot, when every version of a node that a commit writes has to be kept.
	longestHeldRest = 500 * time.Millisecond
)

// A restPace says how long changes gather after a commit, unless somebody is waiting for them. A batch has a
// cost of its own, and writes each node of the tree once however many changes it has.
type restPace struct {
	took  time.Duration // by the latest transaction
	ended time.Time     // when that committed
	rates [3]int        // changes a second, for each of the latest transactions

	// The target's horizon, when it was first seen there, and when last.
	horizon     string
	since, seen time.Time
}

// length grows with the cost of a batch, with a lasting high rate of changes, and with the time for which a
// snapshot has been held. A slow commit or a single burst cannot take it past longestRest.
func (p *restPace) length() time.Duration {
	const (
		timesCost              = 8
		calmRate, busyRate     = 3000, 6000
		briefHold, shareOfHold = 3 * time.Second, 10
	)

	forCost := min(max(timesCost*p.took, shortestRest), longestRest)
	forRate := longestBusyRest * time.Duration(min(slices.Min(p.rates[:]), busyRate)-calmRate) / (busyRate - calmRate)
	forHold := min((p.seen.Sub(p.since)-briefHold)/shareOfHold, longestHeldRest)
	return max(forCost, forRate, forHold)
}

// committed records a transaction, with the most changes that it had for one index.
func (p *restPace) committed(begun, now time.Time, changes int) {
	rate := int(float64(changes) / max(now.Sub(p.ended), shortestRest).Seconds())
	p.took, p.ended, p.rates = now.Sub(begun), now, [...]int{rate, p.rates[0], p.rates[1]}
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
