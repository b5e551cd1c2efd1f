package pipeline

import (
	"context"
	"errors"
	"time"

	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/logical"
	"github.com/pgrank/pgrank/rank"
)

// A goal is what a daemon that is not to run for ever waits for. A nil one is never reached.
type goal struct {
	wanted func(rank.Index) bool
	// streamOnly waits only for the indexes that are ready, and has none built, repaired or polled.
	streamOnly bool

	since   time.Time   // by the source's clock; zero until the first check
	mark    logical.LSN // zero until it is written
	indexes []rank.Index
}

func (g *goal) reach(ctx context.Context, o Options) ([]rank.Index, error) {
	d := daemon{Options: o, goal: g}
	if err := d.run(ctx); !errors.Is(err, errDone) {
		return nil, err
	}
	return g.indexes, nil
}

// needs reports whether an index is to be looked after, beyond streaming into it.
func (g *goal) needs(index rank.Index) bool { return g == nil || !g.streamOnly && g.wanted(index) }

// check returns errDone if the goal is reached.
func (g *goal) check(ctx context.Context, conns database.Pair, indexes []rank.Index) (err error) {
	if g == nil {
		return nil
	}
	if g.since.IsZero() {
		if g.since, err = sourceTime(ctx, conns.Source); err != nil {
			return err
		}
	}
	g.indexes = g.indexes[:0]
	done := true
	for _, index := range indexes {
		if !g.wanted(index) {
			continue
		}
		reached, err := g.reached(ctx, conns, index)
		if err != nil {
			return err
		}
		g.indexes, done = append(g.indexes, index), done && reached
	}
	if done {
		return errDone
	}
	return nil
}

// reached also asks for what an index lacks.
func (g *goal) reached(ctx context.Context, conns database.Pair, index rank.Index) (_ bool, err error) {
	if g.mark == 0 && !index.Polled() {
		if g.mark, err = logical.Mark(ctx, conns.Source); err != nil {
			return false, err
		}
	}
	switch {
	case index.State != rank.Ready:
		return index.State == rank.Failed || g.streamOnly, nil
	case !index.Polled():
		return index.Position >= g.mark, nil
	case !index.CurrentAsOf.Before(g.since) && !index.ReconciledAsOf.Before(g.since):
		return true, nil
	case index.WantedAsOf.Before(g.since):
		return false, index.Want(ctx, conns.Target, g.since)
	}
	return false, nil
}
