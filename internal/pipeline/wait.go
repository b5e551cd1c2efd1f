package pipeline

import (
	"context"
	"log/slog"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/logical"
)

// pollInterval is how soon a change to the catalog is noticed.
const pollInterval = 200 * time.Millisecond

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// notify leaves a token in c unless one is there already.
func notify(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// A streak is a run of failures of one thing, which is tried again after ever longer pauses.
type streak struct {
	pauses      *backoff.ExponentialBackOff
	first, next time.Time
}

// streakGap is the time without a failure that ends a streak.
const streakGap = 15 * time.Second

// fail records a failure and returns how long to pause.
func (s *streak) fail() time.Duration {
	if s.pauses == nil || time.Since(s.next) > streakGap {
		s.pauses, s.first = backoff.NewExponentialBackOff(), time.Now()
		s.pauses.InitialInterval, s.pauses.MaxInterval = 100*time.Millisecond, 5*time.Second
	}
	pause := s.pauses.NextBackOff()
	s.next = time.Now().Add(pause)
	return pause
}

// namingBlockers runs the creation of a slot on conn, which waits for every open write
// transaction in the cluster, and meanwhile logs which those are.
func namingBlockers(ctx context.Context, log *slog.Logger, source *pgx.Conn, conn *logical.Conn, create func() error) error {
	pid, created := conn.PID(), make(chan error, 1)
	go func() { created <- create() }()
	for pause := time.Second; ; pause = min(2*pause, time.Minute) {
		select {
		case err := <-created:
			return err
		case <-time.After(pause):
		}
		// If the source is gone, the creation fails and says so.
		if blockers, _ := logical.Blockers(ctx, source, pid); len(blockers) > 0 {
			log.Warn("waiting for open transactions to end", "blockers", strings.Join(blockers, "; "))
		}
	}
}
