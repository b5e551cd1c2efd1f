package pipeline

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/source/scan"
	indexing "github.com/pgrank/pgrank/internal/store/index"
)

// A poller keeps the polled indexes that are ready current, in turns, on one pair of connections.
type poller struct {
	*daemon
	conns database.Pair
	work  activity
	feeds map[string]*feed
	// locked are the indexes whose last turn met a lock.
	locked map[string]bool
}

func (p *poller) run(ctx context.Context) error {
	for {
		// A poll that gave way goes on from its last batch, on new connections.
		if err := (&poller{daemon: p.daemon}).serve(ctx); !errors.Is(err, errGaveWay) {
			return err
		}
	}
}

func (p *poller) serve(ctx context.Context) (err error) {
	if p.conns, err = p.Connect(ctx); err != nil {
		return err
	}
	defer p.conns.Close()
	if p.work, err = activityOn(ctx, p.conns); err != nil {
		return err
	}
	// An index whose table or side tables are locked misses its turn, and holds neither the others up,
	// nor its table's lock.
	for _, conn := range []*pgx.Conn{p.conns.Source, p.conns.Target} {
		if _, err := conn.Exec(ctx, `SET lock_timeout = '500ms'`); err != nil {
			return err
		}
	}
	for {
		pause, err := p.round(ctx)
		if err != nil {
			return err
		}
		if err := sleep(ctx, pause); err != nil {
			return err
		}
	}
}

// round gives each index a turn, and returns how long it is until the next one is due.
func (p *poller) round(ctx context.Context) (time.Duration, error) {
	indexes, err := catalog.List(ctx, p.conns.Target)
	if err != nil {
		return 0, err
	}
	known, wasLocked, wake := p.feeds, p.locked, time.Now().Add(p.pace())
	p.feeds, p.locked = make(map[string]*feed), make(map[string]bool)
	for _, index := range indexes {
		if index.State != catalog.Ready || !index.Polled() || !p.goal.needs(index) {
			continue
		}
		f := known[index.Name]
		if f == nil || f.writer.Writer != index.Writer {
			claim, err := catalog.Take(ctx, p.conns.Target, index.Name)
			if errors.Is(err, catalog.ErrTaken) || database.SQLState(err) == database.LockNotAvailable ||
				err == nil && (claim.State != catalog.Ready || !claim.Polled()) {
				continue
			} else if err != nil {
				return 0, err
			}
			f, index = &feed{Options: p.Options, conns: p.conns, writer: &indexing.Writer{Claim: claim}}, claim.Consumer
		}

		p.work.name, p.work.readsTable = index.Name, true
		end := p.waits.begin(p.work)
		due, err := p.turn(ctx, f, index)
		if err == nil {
			p.waits.clear(p.work.scope)
		}
		switch {
		case end():
			return 0, errGaveWay
		case errors.Is(err, catalog.ErrTaken):
			continue
		case database.SQLState(err) == database.LockNotAvailable:
			p.waits.noteError(p.work.scope, err, p.pace())
			if p.locked[index.Name] = true; !wasLocked[index.Name] {
				p.Log.Warn("cannot poll while the table or the side tables are locked", "index", index.Name)
			}
			continue // without the writer, whose transaction may have rolled back
		case errors.Is(err, scan.ErrMoved):
		case err != nil:
			return 0, blame(f.writer.Claim, err)
		case due.Before(wake):
			wake = due
		}
		p.feeds[index.Name] = f
	}
	return time.Until(wake), nil
}

// turn does what is due of one poll and one page of a sweep, and returns when there will be more to
// do. On the way to a goal, nothing is due but what that has asked for.
func (p *poller) turn(ctx context.Context, f *feed, index catalog.Consumer) (due time.Time, err error) {
	scheduled := p.goal == nil
	if index.CurrentAsOf.Before(index.WantedAsOf) || scheduled && time.Since(f.polled) >= p.PollEvery {
		if err := f.poll(ctx); err != nil {
			return due, err
		}
	}
	if f.sweep == nil {
		now, err := sourceTime(ctx, p.conns.Source)
		if err != nil {
			return due, err
		}
		every := f.sweepEvery()
		if index.ReconciledAsOf.Before(index.WantedAsOf) || scheduled && every > 0 && now.Sub(index.ReconciledAsOf) >= every {
			if err := f.beginSweep(ctx, index, now); err != nil {
				return due, err
			}
		}
	}
	switch {
	case f.sweep != nil:
		return time.Now(), f.sweepPage(ctx)
	case scheduled:
		return f.polled.Add(p.PollEvery), nil
	}
	return time.Now().Add(p.pace()), nil
}
