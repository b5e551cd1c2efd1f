package stream

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/pgrank/pgrank/internal/daemon/pace"
	"github.com/pgrank/pgrank/internal/daemon/waits"
)

// A mainLane is a lane of the main stream, whose consumers come and go.
type mainLane struct {
	lane
	connection *connection
	shared     bool                      // it may take more consumers
	busySince  atomic.Pointer[time.Time] // nil while it waits for a load
	leaving    []*consumerError          // to be given up once no transaction is open
}

// quick is the longest that a consumer may take over a transaction and still be said to keep up.
const quick = pace.Slow / 2

// keepsUp needs the backlog's lock.
func (l *mainLane) keepsUp() bool {
	if since := l.busySince.Load(); !l.shared || l.queue.detached || since != nil && time.Since(*since) > quick {
		return false
	}
	return len(l.queue.consumers) > 0 && !slices.ContainsFunc(l.queue.consumers, l.connection.main.onProbation)
}

// run returns nil once the lane has no consumers left.
func (l *mainLane) run(ctx context.Context, first *load) error {
	if err := l.connect(ctx); err != nil {
		return err
	}
	defer func() { l.conns.Close() }()
	if first != nil {
		l.loads = first.number
	}
	for next, done := first, false; !done; next = nil {
		if next == nil {
			taken, err := l.next(ctx)
			if err != nil {
				return err
			}
			next = &taken
		}
		if l.tx == nil {
			l.busySince.Store(new(time.Now()))
		}
		var err error
		if next.detached {
			err = l.windUp(ctx)
		} else {
			err = l.applyDividing(ctx, *next)
		}
		if err != nil {
			return err
		} else if l.tx != nil {
			continue
		}
		l.busySince.Store(nil)
		if err := l.giveUpLeaving(ctx); err != nil {
			return err
		} else if done, err = l.regroup(ctx, next.detached); err != nil {
			return err
		}
	}
	return nil
}

func (l *mainLane) connect(ctx context.Context) error {
	conns, err := l.Connect(ctx)
	if err != nil {
		return err
	} else if l.sessions, err = waits.SessionsOf(ctx, conns); err != nil {
		conns.Close()
		return err
	}
	l.conns = conns
	return nil
}

// windUp ends the open transaction of a lane that will get no more loads.
func (l *mainLane) windUp(ctx context.Context) error {
	if l.tx == nil || l.tx.partial {
		return l.rollBack(ctx)
	}
	err := l.commit(ctx)
	if _, ofOne := errors.AsType[*consumerError](err); ofOne { // which it meets again as it catches up
		return l.rollBack(ctx)
	}
	return err
}

// regroup follows a transaction. It sends off a consumer that was slow in company, and moves those that
// are quick to an older lane. It reports whether the lane is left empty.
func (l *mainLane) regroup(ctx context.Context, woundUp bool) (empty bool, _ error) {
	c := l.connection
	err := l.backlog.locked(ctx, func() {
		for _, consumer := range slices.Clone(l.queue.consumers) {
			if consumer.commits > 1 {
				c.main.noteProgress(consumer)
			}
			switch alone := len(l.queue.consumers) == 1; {
			case woundUp:
				c.leaveToCatchUp(consumer, l.queue)
			case l.queue.detached || consumer.arrivedIn != nil:
			case consumer.took > pace.Slow && alone:
				c.main.extendProbation(consumer)
			case consumer.overdue && !alone:
				consumer.overdue = false
				c.main.putOnProbation(consumer)
				c.setApart(consumer, l.queue, nil)
			case consumer.took < quick:
				if older := c.laneFor(consumer, l); older != nil {
					c.share(consumer, l.queue, older)
				}
			}
		}
		if empty = len(l.queue.consumers) == 0; empty {
			c.lanes = slices.DeleteFunc(c.lanes, func(other *mainLane) bool { return other == l })
		}
	})
	return empty, err
}
