package stream

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/daemon/pace"
	"github.com/pgrank/pgrank/internal/daemon/waits"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/failure"
)

// A mainLane is a lane of the main stream, whose consumers come and go.
type mainLane struct {
	lane
	connection *connection
	busySince  atomic.Pointer[time.Time] // nil while it waits for a load
	leaving    []*consumerError          // to be given up once no transaction is open
}

// quick is the longest that a consumer may take over a transaction and still be said to keep up.
const quick = pace.Slow / 2

// keepsUp needs the backlog's lock.
func (l *mainLane) keepsUp() bool {
	if since := l.busySince.Load(); !l.queue.detachable || l.queue.detached || since != nil && time.Since(*since) > quick {
		return false
	}
	return len(l.queue.consumers) > 0 && !slices.ContainsFunc(l.queue.consumers, l.connection.main.onProbation)
}

// run returns nil once the lane has no consumers left.
func (l *mainLane) run(ctx context.Context, first *load) (err error) {
	if l.conns, err = l.Connect(ctx); err != nil {
		return err
	}
	defer l.conns.Close()
	if l.sessions, err = waits.SessionsOf(ctx, l.conns); err != nil {
		return err
	}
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

// applyDividing applies a load, and goes on without any consumer that is slow or cannot be written.
func (l *mainLane) applyDividing(ctx context.Context, next load) error {
	for {
		err := l.apply(ctx, next)
		failed, ofOne := errors.AsType[*consumerError](err)
		if !ofOne || ctx.Err() != nil {
			return err
		}
		c, code := failed.consumer, database.SQLState(err)
		slow := c.writer.Transactional() && (errors.Is(err, errSlow) || code == database.QueryCanceled || code == database.DeadlockDetected)
		if !slow && failure.Of(err) == failure.Retry && !errors.Is(err, catalog.ErrTaken) {
			return err
		}

		// Only the latest load is still in memory. The changes of earlier ones have to be read again.
		lost := false
		if l.tx.wrote(c) != nil {
			lost = slices.ContainsFunc(l.tx.writes, func(w *write) bool {
				return w.firstChanged > 0 && w.firstChanged != next.number && (slow || w.consumer != c)
			})
			if err := l.rollBack(ctx); err != nil {
				return err
			}
		}
		if slow {
			l.connection.main.putOnProbation(c)
		} else {
			l.leaving = append(l.leaving, failed)
		}
		if lost {
			return errors.Join(l.giveUpLeaving(ctx), errReconnect)
		} else if slow && len(next.shares) == 1 {
			continue
		}

		i := slices.IndexFunc(next.shares, func(s share) bool { return s.consumer == c })
		own := load{number: 1, shares: []share{next.shares[i]}, progress: next.progress}
		next.shares = slices.Delete(next.shares, i, i+1)
		err = l.backlog.locked(ctx, func() {
			if slow {
				l.connection.addLane(c, l.queue, &own)
			} else {
				l.backlog.move(c, l.queue, nil)
			}
		})
		if err != nil {
			return err
		}
	}
}

func (l *mainLane) giveUpLeaving(ctx context.Context) error {
	for ; len(l.leaving) > 0; l.leaving = l.leaving[1:] {
		failed := l.leaving[0]
		if err := l.connection.main.giveUp(ctx, l.conns, failed.consumer.claim, failed.error); err != nil {
			return err
		}
		l.connection.main.forget(failed.consumer)
	}
	return nil
}

// regroup follows a transaction. It sends off a consumer that was slow in company, and moves those that
// are quick to an older lane. It reports whether the lane is left empty.
func (l *mainLane) regroup(ctx context.Context, woundUp bool) (empty bool, _ error) {
	c := l.connection
	err := l.backlog.locked(ctx, func() {
		for _, consumer := range slices.Clone(l.queue.consumers) {
			if consumer.commits > 1 {
				c.main.progressed.Store(true)
			}
			switch alone := len(l.queue.consumers) == 1; {
			case woundUp:
				c.main.Log.Info("it has fallen far behind, and will catch up from the WAL", string(consumer.claim.Kind), consumer.claim.Name)
				l.backlog.move(consumer, l.queue, nil)
				c.main.forget(consumer)
			case l.queue.detached || consumer.arrivedIn != nil:
			case consumer.took > pace.Slow && alone:
				c.main.extendProbation(consumer)
			case consumer.overdue && !alone && l.mayDivide():
				consumer.overdue = false
				c.main.putOnProbation(consumer)
				c.addLane(consumer, l.queue, nil)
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
