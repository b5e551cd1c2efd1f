package pipeline

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/pgrank/pgrank/internal/admin/preflight"
	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/monitor"
	packing "github.com/pgrank/pgrank/internal/store/cache"
	"github.com/pgrank/pgrank/internal/store/cache/keyspace"
	indexing "github.com/pgrank/pgrank/internal/store/index"
	"github.com/pgrank/pgrank/logical"
	"github.com/pgrank/pgrank/sql"
)

// Options configure [Run] and [Once].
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
	// Meter is called for each build, repair or check, with an estimate of the rows to read, or -1 for none.
	Meter func(of catalog.Consumer, rows int64) Meter

	waits *waits // a daemon's own
}

// A Meter shows the progress of a build, a repair or a check.
type Meter interface {
	Add(rows int) error
	Close() error
}

// batchBytes is the limit of one backlog. There can be two, each with a batch that is being
// applied, and that one exists in two more forms on its way out. Larger batches are no faster.
func (o Options) batchBytes() int { return min(o.Memory/8, 32<<20) }

// stepBytes is the size of a batch that is not read from a stream, and so gains little by waiting.
func (o Options) stepBytes() int { return min(o.batchBytes()/2, 4<<20) }

// patience is how long [Once] goes on trying something that keeps failing.
const patience = 30 * time.Second

// Either of these ends [Once].
var (
	errDone   = errors.New("done")
	errGaveUp = errors.New("gave up")
)

// Run keeps every index and cache current until ctx ends, and then returns nil. It outlasts servers that
// are away. It gives up only if it is refused before it has ever got going.
func Run(ctx context.Context, o Options) error {
	d := daemon{Options: o}
	if err := d.run(ctx); ctx.Err() == nil {
		return err
	}
	return nil
}

// Once builds and repairs the consumers that wanted picks, and returns them as soon as each has failed,
// found Redis away, or applied all that was committed before the call. If a daemon is running, Once
// leaves the work to it.
func Once(ctx context.Context, o Options, wanted func(catalog.Consumer) bool) ([]catalog.Consumer, error) {
	consumers, err := (&goal{wanted: wanted}).reach(ctx, o)
	if err != nil {
		return nil, err
	}
	if compared, err := verifyUpgraded(ctx, o, wanted); err != nil || !compared {
		return consumers, err
	}
	return (&goal{wanted: wanted}).reach(ctx, o) // repairs what the comparison found
}

// Named picks one consumer for [Once].
func Named(name string) func(catalog.Consumer) bool {
	return func(c catalog.Consumer) bool { return c.Name == name }
}

// A daemon is what outlasts a session.
type daemon struct {
	Options
	goal   *goal // nil for none
	ending error // what ended a session, if the next must act on it

	connected bool // both servers have answered
	started   bool // a session has got as far as looking after the indexes
	retried   bool // the failed indexes have had their one more try

	retries    map[string]*retry
	remembered remembered
}

func (d *daemon) run(ctx context.Context) error {
	d.Target, d.waits = d.Target.Running(enlist), newWaits()
	var failures streak
	for {
		s := session{daemon: d}
		err := s.run(ctx)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if _, ok := errors.AsType[*fault](err); ok {
			d.ending = err
			continue
		} else if errors.Is(err, errUnreadable) {
			d.ending, d.started = err, true
		}

		if d.goal == nil && s.main != nil && s.main.commits > 1 {
			failures = streak{} // it was streaming in between, past the first batch, which is often empty
		}
		pause := failures.fail()
		if errors.Is(err, errDone) || errors.Is(err, errGaveUp) || !d.started && Refused(err) ||
			d.goal != nil && (!d.connected || time.Since(failures.first) > patience) {
			return err
		}
		d.Log.Warn("interrupted; will try again", "in", pause.Round(time.Millisecond), "error", database.Explain(err))
		d.waits.noteError(everyConsumer, err, pause)
		d.recordObstacle(ctx)
		if err := sleep(ctx, pause); err != nil {
			return err
		}
	}
}

// Refused reports whether somebody must act before err can go away.
func Refused(err error) bool {
	_, problems := errors.AsType[preflight.Problems](err)
	_, uncovered := errors.AsType[*logical.CoverError](err)
	_, unpackable := errors.AsType[packing.Refusal](err)
	return problems || uncovered || unpackable || database.Refused(err) ||
		slices.ContainsFunc([]error{sql.ErrNewer, indexing.ErrRowTooLarge, keyspace.ErrForeign, keyspace.ErrNewer}, func(known error) bool { return errors.Is(err, known) })
}
