package pipeline

import (
	"context"
	"errors"
	"time"

	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/verify/reconcile"
)

// A Verdict is the outcome of [Check].
type Verdict struct {
	Consumer catalog.Consumer // as the check last saw it
	reconcile.Findings
	Resumed  int64  // how many of the rows an interrupted check had compared
	Obstacle string // why the check could not be finished; empty if it was
}

// Check compares a consumer with its table, with or without a daemon, and tells drift from lag. It
// goes on from the last page of an interrupted check, unless told to restart. [Prepare] must have run.
func Check(ctx context.Context, o Options, subject catalog.Consumer, restart bool) (Verdict, error) {
	c := check{Options: o, subject: subject, restart: restart}
	err := c.run(ctx)
	v := Verdict{Consumer: c.subject, Findings: c.findings(), Resumed: c.resumed}
	if _, stuck := errors.AsType[obstacle](err); stuck || Refused(err) {
		if v.Obstacle, _ = database.CauseAndFix(err); errors.Is(err, reconcile.ErrUnreadable) {
			v.Obstacle += ". --repair makes them afresh"
		}
		return v, nil
	}
	return v, err
}

// Repair has a consumer compared with a snapshot of now, and what differs written, by the daemon if one is
// running. It returns the consumer once that is ready or has failed.
func Repair(ctx context.Context, o Options, subject catalog.Consumer, reason string) (catalog.Consumer, error) {
	target, err := o.Target.Connect(ctx)
	if err != nil {
		return subject, err
	}
	defer database.Close(target)
	if err := subject.Demote(ctx, target, reason); err != nil {
		return subject, err
	}
	if _, err := Once(ctx, o, Named(subject.Name)); err != nil {
		return subject, err
	}
	return catalog.Find(ctx, target, catalog.Any, subject.Name)
}

// checkOnSchedule checks each streamed consumer when it is due, and leaves one that has drifted to be
// repaired. The poller reconciles the others.
func checkOnSchedule(ctx context.Context, o Options) error {
	conns, err := o.Connect(ctx)
	if err != nil {
		return err
	}
	defer conns.Close()

	every, tried := *o.ReconcileEvery, make(map[string]time.Time)
	for {
		consumers, err := catalog.List(ctx, conns.Target)
		if err != nil {
			return err
		}
		now, err := sourceTime(ctx, conns.Source)
		if err != nil {
			return err
		}
		for _, subject := range consumers {
			if subject.State != catalog.Ready || subject.Polled() || now.Sub(subject.ReconciledAsOf) < every ||
				time.Since(tried[subject.Name]) < min(every, time.Minute) {
				continue
			}
			tried[subject.Name] = time.Now()
			if checkOnce(ctx, o, subject) == drifted {
				if err := subject.Demote(ctx, conns.Target, errDrift.Error()); err != nil {
					return err
				}
			}
		}
		if err := sleep(ctx, pollInterval); err != nil {
			return err
		}
	}
}

// An outcome is what a scheduled check has found of a ready consumer.
type outcome int

const (
	unfinished outcome = iota
	sound
	drifted // it needs a repair
)

// checkOnce runs a scheduled check.
func checkOnce(ctx context.Context, o Options, subject catalog.Consumer) outcome {
	c := check{Options: o, subject: subject, scheduled: true}
	switch err := c.run(ctx); {
	case ctx.Err() != nil || c.subject.State != catalog.Ready:
	case errors.Is(err, reconcile.ErrUnreadable):
		o.Log.Warn("the side tables cannot be read", string(subject.Kind), subject.Name, "sqlstate", database.SQLState(err))
		return drifted
	case err != nil:
		o.Log.Warn("could not finish a check; will try again", string(subject.Kind), subject.Name, "error", database.Explain(err))
	case c.pass.Drift() > 0:
		o.Counters.Drift(subject, c.pass.Drift())
		o.Log.Warn("found drift", string(subject.Kind), subject.Name,
			"missing", c.pass.Missing, "extra", c.pass.Extra, "changed", c.pass.Changed, "bad_counts", c.pass.BadCounts)
		return drifted
	default:
		o.Log.Info("found no drift", string(subject.Kind), subject.Name, "rows", c.pass.Compared)
		return sound
	}
	return unfinished
}
