package stream

import (
	"time"

	"github.com/pgrank/pgrank/internal/daemon/pace"
)

// A quietPace says when a lane next stores the positions of its quiet consumers, which have no changes.
// While other consumers move, that is as often as a small share of the lane's time allows.
type quietPace struct {
	due  time.Time
	owed bool // a quiet consumer was left behind the others, since it was not yet due
}

// stored notes that storing the quiet consumers' positions has just taken a while.
func (p *quietPace) stored(now time.Time, took time.Duration) {
	const shortest, timeShare = 100 * time.Millisecond, 50

	p.due = now.Add(min(max(timeShare*took, shortest), pace.Heartbeat))
}
