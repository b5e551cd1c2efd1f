// Package poller keeps the polled indexes current, once a job has made them ready.
//
// The indexes take turns on one pair of connections. One whose turn is slow keeps that pair to itself, and
// the others go on with a new pair. One that recomputes a whole query has its own from the start.
package poller

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/daemon/pace"
	"github.com/pgrank/pgrank/internal/daemon/waits"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/failure"
	"github.com/pgrank/pgrank/internal/monitor"
	"github.com/pgrank/pgrank/internal/source/scan"
	"github.com/pgrank/pgrank/internal/store/index"
)

// Config is what polling needs.
type Config struct {
	database.Addresses
	Wanted func(catalog.Consumer) bool
	// OnRequest polls and sweeps only as [catalog.Consumer.Want] asks, and never on a schedule.
	OnRequest bool

	Tick       time.Duration  // the longest pause between two looks at the catalog
	PollEvery  time.Duration  // the pause between two polls of an index
	SweepEvery *time.Duration // zero for never, and nil for as often as is cheap
	LookBack   time.Duration
	BatchBytes int

	Log      *slog.Logger
	Counters *monitor.Counters
	Waits    *waits.Register
}

// maxSlow bounds the indexes that have connections of their own.
const maxSlow = 5

// Run polls until ctx ends, or something goes wrong that is no one index's fault.
func Run(ctx context.Context, config Config) error {
	p := &poller{Config: config, slow: make(map[string]bool), recomputing: make(map[string]bool)}
	p.workers, ctx = errgroup.WithContext(ctx)
	p.startWorker(ctx, "")
	return p.workers.Wait()
}

type poller struct {
	Config
	workers *errgroup.Group

	mu sync.Mutex
	// The indexes that have a worker to themselves, for either reason.
	slow, recomputing map[string]bool
}

// A worker gives turns to indexes, on one pair of connections.
type worker struct {
	*poller
	conns    database.Pair
	sessions waits.Sessions
	indexes  map[string]*polledIndex
	locked   map[string]bool // the indexes whose last turn met a lock

	only string // the index that is all that it has; empty if it has all the others
}

// startWorker starts the one for an index, or with no ID for all that have none of their own.
func (p *poller) startWorker(ctx context.Context, only string) {
	p.workers.Go(func() error {
		w := &worker{poller: p, only: only}
		defer func() { p.release(w.only) }()
		for {
			// A poll that gave way goes on from its last batch, on new connections.
			if err := w.serve(ctx); !errors.Is(err, waits.ErrGaveWay) {
				return err
			}
		}
	})
}

// markSlow reports false if too many are slow already.
func (p *poller) markSlow(id string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.slow) < maxSlow {
		p.slow[id] = true
	}
	return p.slow[id]
}

// setApart gives a worker to an index that recomputes a whole query.
func (p *poller) setApart(ctx context.Context, id string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.recomputing[id] = true
	p.startWorker(ctx, id)
}

// release returns an index to the worker that has all the others.
func (p *poller) release(id string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.slow, id)
	delete(p.recomputing, id)
}

func (w *worker) has(c catalog.Consumer) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return c.State == catalog.Ready && c.Polled() && w.Wanted(c) && (c.ID == w.only || w.only == "" && !w.slow[c.ID] && !w.recomputing[c.ID])
}

// serve returns nil once the worker's one index is quick again, or gone.
func (w *worker) serve(ctx context.Context) (err error) {
	if w.conns, err = w.Connect(ctx); err != nil {
		return err
	}
	defer w.conns.Close()
	if w.sessions, err = waits.SessionsOf(ctx, w.conns); err != nil {
		return err
	}
	// An index whose table or side tables are locked misses its turn, and holds neither the others up,
	// nor its table's lock.
	for _, conn := range []*pgx.Conn{w.conns.Source, w.conns.Target} {
		if _, err := conn.Exec(ctx, `SET lock_timeout = '500ms'`); err != nil {
			return err
		}
	}
	w.indexes = nil
	for lastSlow := time.Now(); w.only == "" || time.Since(lastSlow) < 5*max(w.PollEvery, pace.Slow); {
		began := time.Now()
		pause, err := w.round(ctx)
		if err != nil {
			return err
		} else if x := w.indexes[w.only]; time.Since(began) > pace.Slow/2 || x != nil && x.writer.Recomputes {
			lastSlow = time.Now()
		}
		if err := pace.Sleep(ctx, pause); err != nil {
			return err
		}
	}
	return nil
}

// round gives each index a turn, and returns how long it is until the next one is due.
func (w *worker) round(ctx context.Context) (time.Duration, error) {
	consumers, err := catalog.List(ctx, w.conns.Target)
	if err != nil {
		return 0, err
	}
	known, wasLocked, wake := w.indexes, w.locked, time.Now().Add(w.Tick)
	w.indexes, w.locked = make(map[string]*polledIndex), make(map[string]bool)
	for _, c := range consumers {
		if !w.has(c) {
			continue
		} else if c.Recomputes && w.only == "" {
			w.setApart(ctx, c.ID)
			continue
		}
		x := known[c.ID]
		if x == nil || x.writer.Writer != c.Writer {
			claim, err := catalog.TakeWithin(ctx, w.conns.Target, c.ID, "", pace.Slow/2)
			if errors.Is(err, catalog.ErrTaken) || database.SQLState(err) == database.LockNotAvailable ||
				err == nil && (claim.State != catalog.Ready || !claim.Polled()) {
				continue
			} else if err != nil {
				return 0, err
			}
			x, c = &polledIndex{Config: &w.Config, conns: w.conns, writer: &index.Writer{Claim: claim}}, claim.Consumer
		}

		due, err := w.turn(ctx, x, c)
		switch {
		case w.conns.Source.IsClosed() && err != nil:
			return 0, err
		case errors.Is(err, catalog.ErrTaken):
			continue
		case database.SQLState(err) == database.LockNotAvailable:
			w.Waits.NoteError(waits.Scope(c.ID), err, w.Tick)
			if w.locked[c.ID] = true; !wasLocked[c.ID] {
				w.Log.Warn("cannot poll while the table or the side tables are locked", "index", c.Name)
			}
			continue // without the writer, whose transaction may have rolled back
		case database.SQLState(err) == database.QueryCanceled && c.Query: // a recomputation was in the way
			continue
		case errors.Is(err, scan.ErrMoved):
		case failure.Of(err) != failure.Retry:
			if err := x.giveUp(ctx, err); err != nil && database.SQLState(err) != database.LockNotAvailable {
				return 0, err
			}
			continue
		case err != nil:
			return 0, err
		case due.Before(wake):
			wake = due
		}
		w.indexes[c.ID] = x
	}
	return time.Until(wake), nil
}

// turn gives an index its turn. If that is slow, the worker leaves the other indexes to a new one.
func (w *worker) turn(ctx context.Context, x *polledIndex, c catalog.Consumer) (due time.Time, err error) {
	if w.only == "" {
		divided := make(chan bool, 1)
		timer := time.AfterFunc(pace.Slow, func() {
			slow := w.markSlow(c.ID)
			if slow {
				w.startWorker(ctx, "")
			}
			divided <- slow
		})
		defer func() {
			if !timer.Stop() && <-divided {
				w.only = c.ID
			}
		}()
	}
	scope := waits.Scope(c.ID)
	err = w.Waits.During(waits.Activity{Scopes: []waits.Scope{scope}, Sessions: w.sessions, ReadsTable: true}, func() (err error) {
		due, err = x.turn(ctx, c)
		return err
	})
	if err == nil {
		w.Waits.Clear(scope)
	}
	return due, err
}
