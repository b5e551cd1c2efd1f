package daemon

import (
	"context"
	"errors"
	"time"

	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/daemon/pace"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/failure"
	"github.com/pgrank/pgrank/internal/source"
	"github.com/pgrank/pgrank/internal/verify"
	"github.com/pgrank/pgrank/internal/verify/reconcile"
)

// A Verdict is the outcome of [Check].
type Verdict struct {
	Consumer catalog.Consumer // as the check last saw it
	reconcile.Findings
	Resumed  int64  // how many of the rows an interrupted check had compared
	Obstacle string // why the check could not be finished; empty if it was
}

// Check compares a consumer with its table, and tells drift from lag. If no daemon is running, it streams
// the slot itself as far as it needs. It goes on from the last page of an interrupted check, unless told
// to restart. [admin.Prepare] must have run.
func Check(ctx context.Context, o Options, subject catalog.Consumer, restart bool) (Verdict, error) {
	c := o.newCheck(subject, o.streamUntilPresent)
	c.Restart = restart
	err := c.Run(ctx)
	v := Verdict{Consumer: c.Subject, Findings: c.Findings(), Resumed: c.Resumed}
	if class := failure.Of(err); class == failure.Fail || class == failure.Repair {
		if v.Obstacle, _ = database.CauseAndFix(err); errors.Is(err, reconcile.ErrUnreadable) {
			v.Obstacle += ". --repair makes them afresh"
		}
		return v, nil
	}
	return v, err
}

// An awaiter returns once a consumer has applied all that was committed before the call, or is not ready.
type awaiter func(ctx context.Context, name string) error

func (o Options) newCheck(subject catalog.Consumer, await awaiter) *verify.Check {
	return &verify.Check{
		Addresses: o.Addresses, Subject: subject, Comparer: o.storeOf(subject),
		AwaitPresent: func(ctx context.Context) error { return await(ctx, subject.Name) },
		BatchBytes:   o.batchBytes(), LookBack: o.LookBack, Log: o.Log, NewMeter: o.NewMeter,
	}
}

// Repair has a consumer compared with a snapshot of now, and what differs written, by the daemon if one is
// running. It returns the consumer once that is ready or has failed.
func Repair(ctx context.Context, o Options, subject catalog.Consumer, reason string) (catalog.Consumer, error) {
	target, err := o.Target.Connect(ctx)
	if err != nil {
		return subject, err
	}
	defer database.Close(target)
	if subject, err = catalog.Find(ctx, target, catalog.Any, subject.Name); err != nil { // another version may be in service by now
		return subject, err
	} else if err := subject.Demote(ctx, target, reason); err != nil {
		return subject, err
	}
	if _, err := Once(ctx, o, catalog.Named(subject.Name)); err != nil {
		return subject, err
	}
	return catalog.Find(ctx, target, catalog.Any, subject.Name)
}

// checkOnSchedule first renews what an older release stored. It then checks each streamed consumer when
// that is due, and leaves one that has drifted to be repaired. The poller reconciles the others.
func (o Options) checkOnSchedule(ctx context.Context) error {
	if err := o.renewAll(ctx); err != nil || o.ReconcileEvery == nil || *o.ReconcileEvery == 0 {
		return err
	}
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
		now, err := source.Now(ctx, conns.Source)
		if err != nil {
			return err
		}
		for _, subject := range consumers {
			if subject.State != catalog.Ready || subject.Polled() || now.Sub(subject.ReconciledAsOf) < every ||
				time.Since(tried[subject.ID]) < min(every, time.Minute) {
				continue
			}
			tried[subject.ID] = time.Now()
			if o.checkOnce(ctx, subject, o.watchUntilPresent) == drifted {
				if err := subject.Demote(ctx, conns.Target, catalog.ErrDrift.Error()); err != nil {
					return err
				}
			}
		}
		if err := pace.Sleep(ctx, max(pace.Tick, min(every/10, time.Minute))); err != nil {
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
func (o Options) checkOnce(ctx context.Context, subject catalog.Consumer, await awaiter) outcome {
	c, kind := o.newCheck(subject, await), string(subject.Kind)
	c.Scheduled = true
	switch err := c.Run(ctx); {
	case ctx.Err() != nil || c.Subject.State != catalog.Ready:
	case errors.Is(err, reconcile.ErrUnreadable):
		o.Log.Warn("the side tables cannot be read", kind, subject.Name, "sqlstate", database.SQLState(err))
		return drifted
	case err != nil:
		o.Log.Warn("could not finish a check; will try again", kind, subject.Name, "error", database.Explain(err))
	case c.Pass.Drift() > 0:
		o.Counters.Drift(subject, c.Pass.Drift())
		o.Log.Warn("found drift", kind, subject.Name, "missing", c.Pass.Missing, "extra", c.Pass.Extra, "changed", c.Pass.Changed,
			"bad_counts", c.Pass.BadCounts, "missing_btrees", len(c.Pass.MissingBTrees))
		return drifted
	default:
		o.Log.Info("found no drift", kind, subject.Name, "rows", c.Pass.Compared)
		return sound
	}
	return unfinished
}
