package pipeline

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/catalog"
	packing "github.com/pgrank/pgrank/internal/store/cache"
	"github.com/pgrank/pgrank/logical"
)

// grace is how long a commit of the main stream waits for Redis. A write that takes longer goes on
// alone, and the cache's changes gather in the backlog meanwhile.
const grace = 100 * time.Millisecond

// A cacheSink writes beside the follower, and whatever becomes of its transaction. Redis has an offset of
// its own for that, which the position follows.
type cacheSink struct {
	*packing.Writer
	flight *flight   // nil once the position has been moved
	flown  time.Time // when the latest began
}

// A flight is one write to Redis.
type flight struct {
	to       logical.LSN
	asOf     time.Time
	deadline chan struct{} // closed when commits no longer wait for it; nil for never
	landed   context.Context
	err      error // may be read once it has landed
}

func (s *cacheSink) claim() *catalog.Claim { return s.Claim }

func (s *cacheSink) write(ctx context.Context, tx pgx.Tx, d delivery) error {
	if err := s.land(ctx, tx, nil); err != nil {
		return err
	}
	// Or else each write to a slow Redis would, by the commit that follows it, call for another.
	if d.read == 0 && s.Position >= d.awaited && time.Since(s.flown) < heartbeat {
		return nil
	}
	if err := s.Hold(ctx, tx); err != nil {
		return err
	}
	if err := checkTable(ctx, d.by.conns.Source, s.Consumer, d.by.publication); err != nil {
		return err
	}
	d.stamp(s.Claim)

	landed, land := context.WithCancel(context.Background())
	f := &flight{to: d.to, asOf: d.asOf, landed: landed}
	if !d.by.patient {
		f.deadline = make(chan struct{})
		time.AfterFunc(grace, func() { close(f.deadline) })
	}
	s.flight, s.flown = f, time.Now()
	d.by.flights.Go(func() {
		defer land()
		f.err = s.Apply(ctx, d.by.spare, d.changes, d.torn, d.to, d.asOf)
	})
	return nil
}

func (s *cacheSink) settle(ctx context.Context, tx pgx.Tx) error {
	if s.flight == nil {
		return nil
	}
	return s.land(ctx, tx, s.flight.deadline)
}

// land waits for the flight, but not past a deadline, and moves the position if it is over.
func (s *cacheSink) land(ctx context.Context, tx pgx.Tx, deadline <-chan struct{}) error {
	select {
	case <-s.writing().Done():
	case <-deadline:
	}
	f := s.flight
	if f == nil || f.landed.Err() == nil {
		return nil
	} else if s.flight = nil; f.err != nil {
		return f.err
	}
	return s.Advance(ctx, tx, f.to, f.asOf)
}

func (s *cacheSink) writing() context.Context {
	if s.flight == nil {
		return finished
	}
	return s.flight.landed
}
