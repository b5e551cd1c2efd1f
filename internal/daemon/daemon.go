// Package daemon supervises the parts that keep indexes and caches current: the main stream, the jobs that
// build and repair, the poller and the scheduled checks. An advisory lock lets one daemon work at a time.
//
// The target's catalog is the only state. An error that concerns one consumer is recorded there, and the
// others go on. Any other error ends the session, and the next one starts from what the catalog says.
package daemon

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/pgrank/pgrank/internal/admin"
	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/daemon/pace"
	"github.com/pgrank/pgrank/internal/daemon/waits"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/failure"
	"github.com/pgrank/pgrank/internal/monitor"
	"github.com/pgrank/pgrank/internal/store"
	"github.com/pgrank/pgrank/internal/store/cache/keyspace"
	"github.com/pgrank/pgrank/internal/stream"
)

// Options configure a daemon.
type Options struct {
	database.Addresses
	Redis   *keyspace.Server // nil leaves the caches unfilled
	Memory  int              // bytes for all batches together
	Timeout time.Duration    // how long a server may be silent, and a silent daemon keep its turn

	PollEvery time.Duration // the pause between two polls of an index
	LookBack  time.Duration // how long a transaction may last where polls cannot see when it began
	// ReconcileEvery is how often every index is reconciled, and zero for never. If it is nil, only the
	// polled ones are, as often as is cheap.
	ReconcileEvery *time.Duration

	Log      *slog.Logger
	Counters *monitor.Counters
	NewMeter monitor.NewMeter
}

// batchBytes is the limit of the main stream's backlog. A batch that is being applied exists in three forms,
// and all the jobs together have as much again. The remainder is left for garbage. Larger batches are no faster.
func (o Options) batchBytes() int { return min(o.Memory/10, 32<<20) }

func (o Options) storeOf(c catalog.Consumer) store.Store { return store.For(c, o.Redis) }

// Run keeps every index and cache current until ctx ends, and then returns nil. It outlasts servers that
// are away. It gives up only if it is refused before it has ever got going.
func Run(ctx context.Context, o Options) error {
	if err := newDaemon(o, nil).run(ctx); ctx.Err() == nil {
		return err
	}
	return nil
}

// A daemon is what outlasts a session.
type daemon struct {
	Options
	request *request // nil for a daemon that is to run for ever

	waits      *waits.Register
	schedule   *schedule
	remembered remembered

	connected  bool // both servers have answered
	started    bool // a session has got as far as looking after the consumers
	retried    bool // the failed consumers have had the try that each new daemon gives them
	unreadable bool // the slot has to be replaced
}

func newDaemon(o Options, r *request) *daemon {
	o.Target = o.Target.Running(tagAsDaemon)
	return &daemon{Options: o, request: r, waits: waits.NewRegister(), schedule: newSchedule()}
}

func (d *daemon) run(ctx context.Context) error {
	var failures pace.Streak
	for {
		s := session{daemon: d}
		err := s.run(ctx)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		} else if errors.Is(err, stream.ErrUnreadable) {
			d.unreadable, d.started = true, true
		}

		if d.request == nil && s.main != nil && s.main.Progressed() {
			failures = pace.Streak{}
		}
		pause := failures.Fail(time.Now())
		if errors.Is(err, errDone) || errors.Is(err, errGaveUp) || !d.started && failure.Of(err) == failure.Fail ||
			d.request != nil && (!d.connected || failures.Exhausted(time.Now())) {
			return err
		}
		d.Log.Warn("interrupted; will try again", "in", pause.Round(time.Millisecond), "error", database.Explain(err))
		d.waits.NoteError(waits.All, err, pause)
		d.recordObstacle(ctx)
		if err := pace.Sleep(ctx, pause); err != nil {
			return err
		}
	}
}

// recordObstacle tells pgrank.status why a daemon that is between two sessions does nothing, unless
// another daemon is at work. If the target cannot be told, the log alone has the reason.
func (d *daemon) recordObstacle(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	target, err := d.Target.Connect(ctx)
	if err != nil {
		return
	}
	defer database.Close(target)
	if alone, _ := admin.TryLock(ctx, target); alone {
		_ = catalog.Waits{All: d.waits.Summary().All}.Record(ctx, target)
	}
}

// tick is the pause between looks at the catalog, which is shorter if somebody is waiting.
func (d *daemon) tick() time.Duration {
	if d.request != nil {
		return pace.Tick / 8
	}
	return pace.Tick
}
