package pipeline

import (
	"context"
	"errors"
	"time"

	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/logical"
)

// A goal is what a daemon that is not to run for ever waits for. A nil one is never reached.
type goal struct {
	wanted func(catalog.Consumer) bool
	// streamOnly waits only for the consumers that are ready, and has none built, repaired or polled.
	streamOnly bool

	since     time.Time   // by the source's clock; zero until the first check
	mark      logical.LSN // zero until it is written
	consumers []catalog.Consumer
}

func (g *goal) reach(ctx context.Context, o Options) ([]catalog.Consumer, error) {
	d := daemon{Options: o, goal: g}
	if err := d.run(ctx); !errors.Is(err, errDone) {
		return nil, err
	}
	return g.consumers, nil
}

// needs reports whether a consumer is to be looked after, beyond streaming into it.
func (g *goal) needs(c catalog.Consumer) bool { return g == nil || !g.streamOnly && g.wanted(c) }

// check returns errDone if the goal is reached.
func (g *goal) check(ctx context.Context, conns database.Pair, consumers []catalog.Consumer) (err error) {
	if g == nil {
		return nil
	}
	if g.since.IsZero() {
		if g.since, err = sourceTime(ctx, conns.Source); err != nil {
			return err
		}
	}
	g.consumers = g.consumers[:0]
	done := true
	for _, c := range consumers {
		if !g.wanted(c) {
			continue
		}
		reached, err := g.reached(ctx, conns, c)
		if err != nil {
			return err
		}
		g.consumers, done = append(g.consumers, c), done && reached
	}
	if done {
		return errDone
	}
	return nil
}

// reached also asks for what a consumer lacks.
func (g *goal) reached(ctx context.Context, conns database.Pair, c catalog.Consumer) (_ bool, err error) {
	if g.mark == 0 && !c.Polled() {
		if g.mark, err = logical.Mark(ctx, conns.Source); err != nil {
			return false, err
		}
	}
	switch {
	case c.State != catalog.Ready:
		return c.State == catalog.Failed || g.streamOnly || !c.PostponedAsOf.Before(g.since), nil
	case !c.Polled():
		return c.Position >= g.mark, nil
	case !c.CurrentAsOf.Before(g.since) && !c.ReconciledAsOf.Before(g.since):
		return true, nil
	case c.WantedAsOf.Before(g.since):
		return false, c.Want(ctx, conns.Target, g.since)
	}
	return false, nil
}
