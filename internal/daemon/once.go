package daemon

import (
	"context"
	"errors"
	"time"

	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/daemon/pace"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/source"
	"github.com/pgrank/pgrank/logical"
)

// Either of these ends a daemon that has a request.
var (
	errDone   = errors.New("done")
	errGaveUp = errors.New("gave up")
)

// Once builds, replaces and repairs the consumers that wanted picks, and returns them as soon as each has failed,
// has been postponed, or has applied all that was committed before the call. If a daemon is running, Once
// leaves the work to it.
func Once(ctx context.Context, o Options, wanted func(catalog.Consumer) bool) ([]catalog.Consumer, error) {
	consumers, err := (&request{wanted: wanted}).run(ctx, o)
	if err != nil {
		return nil, err
	}
	renewed, err := o.renewUpgraded(ctx, wanted, o.streamUntilPresent)
	if err == nil && len(renewed) > 0 {
		consumers, err = (&request{wanted: wanted}).run(ctx, o) // builds the replacements, and repairs what a comparison found
	}
	if err != nil {
		return nil, err
	}
	return consumers, o.dropRetiredSoon(ctx)
}

// streamUntilPresent is the awaiter of a command, which does the streaming unless a daemon is running.
func (o Options) streamUntilPresent(ctx context.Context, name string) error {
	_, err := (&request{wanted: catalog.Named(name), streamOnly: true}).run(ctx, o)
	return err
}

// watchUntilPresent is the awaiter of a daemon, whose main stream does the work.
func (o Options) watchUntilPresent(ctx context.Context, name string) error {
	conns, err := o.Connect(ctx)
	if err != nil {
		return err
	}
	defer conns.Close()
	for r := (&request{wanted: catalog.Named(name), streamOnly: true}); err == nil; err = pace.Sleep(ctx, pace.Tick/8) {
		c, err := catalog.Find(ctx, conns.Target, catalog.Any, name)
		if err != nil {
			return err
		} else if met, err := r.met(ctx, conns, c); met || err != nil {
			return err
		}
	}
	return err
}

// A request is what a daemon that is not to run for ever waits for. A nil one is never met.
type request struct {
	wanted func(catalog.Consumer) bool
	// streamOnly waits only for the consumers that are ready, and has none built, repaired or polled.
	streamOnly bool

	since     time.Time   // by the source's clock; zero until the first check
	mark      logical.LSN // zero until it is written
	consumers []catalog.Consumer
}

func (r *request) run(ctx context.Context, o Options) ([]catalog.Consumer, error) {
	if err := newDaemon(o, r).run(ctx); !errors.Is(err, errDone) {
		return nil, err
	}
	return r.consumers, nil
}

// needs reports whether a consumer is to be looked after, beyond streaming into it.
func (r *request) needs(c catalog.Consumer) bool { return r == nil || !r.streamOnly && r.wanted(c) }

// check returns errDone if the request is met.
func (r *request) check(ctx context.Context, conns database.Pair, consumers []catalog.Consumer) (err error) {
	if r == nil {
		return nil
	}
	if r.since.IsZero() {
		if r.since, err = source.Now(ctx, conns.Source); err != nil {
			return err
		}
	}
	r.consumers = r.consumers[:0]
	done := true
	for _, c := range consumers {
		if !r.wanted(c) || c.Replaces != "" {
			continue
		}
		met, err := r.met(ctx, conns, c)
		if err != nil {
			return err
		}
		r.consumers, done = append(r.consumers, c), done && met
	}
	if done {
		return errDone
	}
	return nil
}

// met also asks for what a consumer lacks.
func (r *request) met(ctx context.Context, conns database.Pair, c catalog.Consumer) (_ bool, err error) {
	if r.mark == 0 && !c.Polled() {
		if r.mark, err = logical.Mark(ctx, conns.Source); err != nil {
			return false, err
		}
	}
	switch {
	case c.BeingReplaced() && !r.streamOnly:
		return false, nil
	case c.State != catalog.Ready:
		return c.State == catalog.Failed || r.streamOnly || !c.PostponedAsOf.Before(r.since), nil
	case !c.Polled():
		return c.Position >= r.mark, nil
	case !c.CurrentAsOf.Before(r.since) && !c.ReconciledAsOf.Before(r.since):
		return true, nil
	case c.WantedAsOf.Before(r.since):
		return false, c.Want(ctx, conns.Target, r.since)
	}
	return false, nil
}
