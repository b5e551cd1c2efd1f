package pipeline

import (
	"context"
	"errors"
	"time"

	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/reconcile"
	"github.com/pgrank/pgrank/rank"
)

// A Verdict is the outcome of [Check].
type Verdict struct {
	Index rank.Index // as the check last saw it
	reconcile.Findings
	Resumed  int64  // how many of the rows an interrupted check had compared
	Obstacle string // why the check could not be finished; empty if it was
}

// Check compares an index with its table, with or without a daemon, and tells drift from lag. It
// goes on from the last page of an interrupted check, unless told to restart. [Prepare] must have run.
func Check(ctx context.Context, o Options, index rank.Index, restart bool) (Verdict, error) {
	c := check{Options: o, index: index, restart: restart}
	err := c.run(ctx)
	v := Verdict{Index: c.index, Findings: c.findings(), Resumed: c.resumed}
	if _, stuck := errors.AsType[obstacle](err); stuck || database.Refused(err) {
		if v.Obstacle, _ = database.CauseAndFix(err); errors.Is(err, reconcile.ErrUnreadable) {
			v.Obstacle += ". --repair makes them afresh"
		}
		return v, nil
	}
	return v, err
}

// Repair has an index compared with a snapshot of now, and what differs written, by the daemon if one is
// running. It returns the index once that is ready or has failed.
func Repair(ctx context.Context, o Options, index rank.Index, reason string) (rank.Index, error) {
	target, err := o.Target.Connect(ctx)
	if err != nil {
		return index, err
	}
	defer database.Close(target)
	if err := index.Demote(ctx, target, reason); err != nil {
		return index, err
	}
	if _, err := Once(ctx, o, Named(index.Name)); err != nil {
		return index, err
	}
	return rank.Find(ctx, target, index.Name)
}

// checkOnSchedule checks each streamed index when it is due, and leaves one that has drifted to be
// repaired. The poller reconciles the others.
func checkOnSchedule(ctx context.Context, o Options) error {
	conns, err := o.Connect(ctx)
	if err != nil {
		return err
	}
	defer conns.Close()

	every, tried := *o.ReconcileEvery, make(map[string]time.Time)
	for {
		indexes, err := rank.List(ctx, conns.Target)
		if err != nil {
			return err
		}
		now, err := sourceTime(ctx, conns.Source)
		if err != nil {
			return err
		}
		for _, index := range indexes {
			if index.State != rank.Ready || index.Polled() || now.Sub(index.ReconciledAsOf) < every ||
				time.Since(tried[index.Name]) < min(every, time.Minute) {
				continue
			}
			tried[index.Name] = time.Now()
			if drifted(ctx, o, index) {
				if err := index.Demote(ctx, conns.Target, errDrift.Error()); err != nil {
					return err
				}
			}
		}
		if err := sleep(ctx, pollInterval); err != nil {
			return err
		}
	}
}

// drifted runs a scheduled check, and reports whether the index is ready but needs a repair.
func drifted(ctx context.Context, o Options, index rank.Index) bool {
	c := check{Options: o, index: index, scheduled: true}
	switch err := c.run(ctx); {
	case ctx.Err() != nil || c.index.State != rank.Ready:
	case errors.Is(err, reconcile.ErrUnreadable):
		o.Log.Warn("the side tables cannot be read", "index", index.Name, "sqlstate", database.SQLState(err))
		return true
	case err != nil:
		o.Log.Warn("could not check the index; will try again", "index", index.Name, "error", database.Explain(err))
	case c.pass.Drift() > 0:
		o.Log.Warn("found drift", "index", index.Name,
			"missing", c.pass.Missing, "extra", c.pass.Extra, "changed", c.pass.Changed, "bad_counts", c.pass.BadCounts)
		return true
	default:
		o.Log.Info("found no drift", "index", index.Name, "rows", c.pass.Compared)
	}
	return false
}
