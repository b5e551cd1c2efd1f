// Package pace has the pauses that the parts of the daemon share.
package pace

import (
	"context"
	"time"

	"github.com/cenkalti/backoff/v5"
)

const (
	// Tick is how soon a change to the catalog is noticed.
	Tick = 200 * time.Millisecond
	// Heartbeat is how often a position is stored while there is nothing to apply.
	Heartbeat = 3 * time.Second
	// Slow is how long one index may keep the others waiting before it is left to go on alone.
	Slow = time.Second
	// Patience is how long a command goes on trying something that keeps failing.
	Patience = 30 * time.Second
)

// Sleep returns the cause of ctx if that ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// A Streak is a run of failures of one thing, which is tried again after ever longer pauses. The zero
// value has had none.
type Streak struct {
	First, Next time.Time // the first failure, and the next try
	pauses      *backoff.ExponentialBackOff
}

// streakGap is the time without a failure that ends a streak.
const streakGap = 15 * time.Second

// Fail records a failure and returns how long to pause.
func (s *Streak) Fail(now time.Time) time.Duration {
	if s.pauses == nil || now.Sub(s.Next) > streakGap {
		s.pauses, s.First = backoff.NewExponentialBackOff(), now
		s.pauses.InitialInterval, s.pauses.MaxInterval = 100*time.Millisecond, 5*time.Second
	}
	pause := s.pauses.NextBackOff()
	s.Next = now.Add(pause)
	return pause
}

// Exhausted reports whether the streak has lasted longer than [Patience].
func (s *Streak) Exhausted(now time.Time) bool { return s.pauses != nil && now.Sub(s.First) > Patience }
