package daemon

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/pgrank/pgrank/internal/admin/preflight"
	"github.com/pgrank/pgrank/internal/build"
	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/daemon/pace"
	"github.com/pgrank/pgrank/internal/daemon/waits"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/failure"
)

// startJobs starts those that are due, as far as there is room.
func (s *session) startJobs(ctx context.Context) error {
	now := time.Now()
	s.schedule.forgetOthers(now, s.consumers)
	if s.main != nil {
		s.main.Positions.Retain(func(id string) bool {
			return s.schedule.busy(id) || slices.ContainsFunc(s.consumers, func(c catalog.Consumer) bool { return c.ID == id && c.State == catalog.Ready })
		})
	}
	unfed := func(c catalog.Consumer) bool { return !c.Polled() && s.main != nil && !s.main.Follows(c.ID) }
	for _, t := range s.schedule.candidates(now, s.consumers, s.request.needs, unfed) {
		if t.purpose == toRetry && s.request != nil {
			continue
		}
		due, err := s.hasRoomFor(ctx, t)
		if err == nil && due && t.purpose == toRetry {
			due, err = s.retryIsDue(ctx, t.consumer)
		}
		if err != nil {
			return err
		} else if due {
			s.start(ctx, t)
		}
	}
	return nil
}

// hasRoomFor asks the source for its spare slots only if they decide.
func (s *session) hasRoomFor(ctx context.Context, t task) (bool, error) {
	room := s.schedule.hasRoom(t.purpose, math.MaxInt)
	if room && !t.consumer.Polled() && !s.schedule.hasRoom(t.purpose, 0) {
		spare, err := preflight.SpareSlots(ctx, s.conns.Source, s.installed)
		if err != nil {
			return false, err
		}
		room = s.schedule.hasRoom(t.purpose, spare)
	}
	if !room && t.purpose != toRetry {
		s.waits.Note(waits.Scope(t.consumer.ID), "its turn, while the daemon builds or repairs others", pace.Slow)
	}
	return room, nil
}

func (s *session) start(ctx context.Context, t task) {
	id := t.consumer.ID
	job := &build.Job{
		Addresses: s.Addresses, Installed: s.installed, Main: s.main, Filler: s.storeOf(t.consumer),
		ID: id, Poll: s.pollerConfig().PollOnce, FromScratch: t.fromScratch, BatchBytes: s.batchBytes() / maxBuilds, SampleBytes: s.SampleBytes(), LookBack: s.LookBack,
		Log: s.Log, Waits: s.waits, NewMeter: s.NewMeter,
	}
	run := job.CatchUp
	if t.purpose != toCatchUp {
		run, s.published = job.Build, nil
		t.mayRecur = s.main != nil && s.main.LeftFor(id) == failure.Postpone
	}
	s.schedule.start(t)
	s.parts.Go(func() error {
		began := time.Now()
		err := run(ctx)
		select {
		case s.finished <- result{t, time.Since(began), err}:
		case <-ctx.Done():
		}
		return nil
	})
}

// SampleBytes bounds the rows that a cache's pattern is trained on.
func (o Options) SampleBytes() int { return o.Memory / 8 }

// collect takes note of a job's end. Its failure is the consumer's own, and does not end the session.
func (s *session) collect(ctx context.Context, r result) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	c, now := r.consumer, time.Now()
	again := s.schedule.finish(now, r)
	delete(s.withdrawn, c.ID)
	if r.purpose == toRetry {
		if err := s.scheduleRetry(ctx, r); err != nil {
			return err
		}
	}
	if again == nil {
		if s.waits.Clear(waits.Scope(c.ID)); r.err == nil && r.purpose != toCatchUp {
			s.Counters.Built(c)
		}
		return nil
	}

	s.waits.NoteError(waits.Scope(c.ID), r.err, again.Next.Sub(now))
	class := failure.Of(r.err)
	if class == failure.Retry {
		s.Log.Warn("build interrupted; will try again", string(c.Kind), c.Name, "error", database.Explain(r.err))
	}
	if s.request != nil && class != failure.Postpone && again.Exhausted(now) {
		return fmt.Errorf("%w on %s: %s", errGaveUp, c, database.Explain(r.err))
	}
	return nil
}
