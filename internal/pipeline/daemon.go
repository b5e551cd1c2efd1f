package pipeline

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/preflight"
	"github.com/pgrank/pgrank/logical"
	"github.com/pgrank/pgrank/rank"
	"github.com/pgrank/pgrank/sql"
)

// Options configure [Run] and [Once].
type Options struct {
	database.Addresses
	Memory int // bytes for all batches together
	Log    *slog.Logger
	// Meter is called for each build or repair, with an estimate of the rows to read, or -1 for none.
	Meter func(index string, rows int64) Meter
}

// A Meter shows the progress of a build or a repair.
type Meter interface {
	Add(rows int) error
	Close() error
}

// batchBytes is the limit of one backlog. There can be two, each with a batch that is being
// applied, and that one exists in two more forms on its way out. Larger batches are no faster.
func (o Options) batchBytes() int { return min(o.Memory/8, 32<<20) }

// patience is how long [Once] goes on trying something that keeps failing.
const patience = 30 * time.Second

// Either of these ends [Once].
var (
	errDone   = errors.New("done")
	errGaveUp = errors.New("gave up")
)

// Run keeps every index current until ctx ends, and then returns nil. It outlasts servers that
// are away. It gives up only if it is refused before it has ever got going.
func Run(ctx context.Context, o Options) error {
	d := daemon{Options: o}
	if err := d.run(ctx); ctx.Err() == nil {
		return err
	}
	return nil
}

// Once builds and repairs what needs it, and returns the indexes that wanted picks, as soon as each
// has either failed or applied all that was committed before the call. If a daemon is running,
// Once leaves the work to it.
func Once(ctx context.Context, o Options, wanted func(rank.Index) bool) ([]rank.Index, error) {
	d := daemon{Options: o, goal: &goal{wanted: wanted}}
	if err := d.run(ctx); !errors.Is(err, errDone) {
		return nil, err
	}
	return d.goal.indexes, nil
}

// A daemon is what outlasts a session.
type daemon struct {
	Options
	goal       *goal  // nil for none
	unrecorded *fault // what ended the last session, and with it the transaction in the way of recording it

	connected bool // both servers have answered
	started   bool // a session has got as far as looking after the indexes
	retried   bool // the failed indexes have had their one more try
}

func (d *daemon) run(ctx context.Context) error {
	var failures streak
	for {
		s := session{daemon: d}
		err := s.run(ctx)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if f, ok := errors.AsType[*fault](err); ok {
			d.unrecorded = f
			continue
		}

		pause := failures.fail()
		if errors.Is(err, errDone) || errors.Is(err, errGaveUp) || !d.started && refused(err) ||
			d.goal != nil && (!d.connected || time.Since(failures.first) > patience) {
			return err
		}
		d.Log.Warn("interrupted; will try again", "in", pause.Round(time.Millisecond), "error", database.Explain(err))
		if err := sleep(ctx, pause); err != nil {
			return err
		}
	}
}

// refused reports whether somebody must act before err can go away.
func refused(err error) bool {
	_, problems := errors.AsType[preflight.Problems](err)
	return problems || errors.Is(err, sql.ErrNewer) || database.Refused(err)
}

// A goal is what [Once] waits for.
type goal struct {
	wanted  func(rank.Index) bool
	mark    logical.LSN // zero until it is written
	indexes []rank.Index
}

// check returns errDone if the goal is reached.
func (g *goal) check(ctx context.Context, conns database.Pair, indexes []rank.Index) (err error) {
	if g == nil {
		return nil
	}
	g.indexes = g.indexes[:0]
	for _, index := range indexes {
		if !g.wanted(index) {
			continue
		}
		if g.mark == 0 {
			if g.mark, err = logical.Mark(ctx, conns.Source); err != nil {
				return err
			}
		}
		if index.State != rank.Failed && (index.State != rank.Ready || index.Position < g.mark) {
			return nil
		}
		g.indexes = append(g.indexes, index)
	}
	return errDone
}
