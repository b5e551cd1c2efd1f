package stream

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/daemon/pace"
	"github.com/pgrank/pgrank/internal/daemon/waits"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/failure"
)

// applyDividing applies a load, and goes on without any consumer that is held up or cannot be written.
func (l *mainLane) applyDividing(ctx context.Context, next load) error {
	var tries pace.Streak
	for {
		err := l.apply(ctx, next)
		failed, ofOne := errors.AsType[*consumerError](err)
		if !ofOne || ctx.Err() != nil {
			return err
		}
		c, alone := failed.consumer, len(next.shares) == 1
		heldUp := c.transactional && l.onlyHoldsUp(err)
		if !heldUp && failure.Of(err) == failure.Retry && !errors.Is(err, catalog.ErrTaken) {
			return err
		}

		// Only the latest load is still in memory. The changes of earlier ones have to be read again.
		lost := false
		if l.tx.wrote(c) != nil || heldUp {
			lost = slices.ContainsFunc(l.tx.writes, func(w *write) bool {
				return w.firstChanged > 0 && w.firstChanged != next.number && (heldUp || w.consumer != c)
			})
			if err := l.startOver(ctx); err != nil {
				return err
			}
		}
		switch {
		case !heldUp:
			l.leaving = append(l.leaving, failed)
		case alone:
			if err := l.pause(ctx, failed, &tries); err != nil {
				return err
			}
		default:
			l.connection.main.putOnProbation(c)
		}
		if lost {
			if heldUp && (alone || !l.connection.hasSpareLane()) {
				l.connection.main.forget(c) // or else it could have the others read again for ever
			}
			return errors.Join(l.giveUpLeaving(ctx), errReconnect)
		} else if heldUp && alone {
			continue
		}

		i := slices.IndexFunc(next.shares, func(s share) bool { return s.consumer == c })
		own := load{number: 1, shares: []share{next.shares[i]}, progress: next.progress}
		next.shares = slices.Delete(next.shares, i, i+1)
		err = l.backlog.locked(ctx, func() {
			if heldUp {
				l.connection.setApart(c, l.queue, &own)
			} else {
				l.backlog.move(c, l.queue, nil)
			}
		})
		if err != nil {
			return err
		}
	}
}

// onlyHoldsUp reports whether the write of one consumer that met an error can just be tried again, apart from the others.
func (l *mainLane) onlyHoldsUp(err error) bool {
	code := database.SQLState(err)
	if errors.Is(err, errSlow) || code == database.QueryCanceled || code == database.DeadlockDetected {
		return true
	}
	return l.Tireless && (code == database.AdminShutdown || strings.HasPrefix(code, database.InsufficientResources))
}

// startOver undoes the open transaction. If the server has ended a session of the lane, it connects again.
func (l *mainLane) startOver(ctx context.Context) error {
	err := l.rollBack(ctx)
	if l.conns.Target.IsClosed() || l.conns.Source.IsClosed() {
		l.conns.Close()
		return l.connect(ctx)
	}
	return err
}

// pause waits before another try of a consumer that is alone in its lane.
func (l *mainLane) pause(ctx context.Context, failed *consumerError, tries *pace.Streak) error {
	claim, pause := failed.consumer.claim, tries.Fail(time.Now())
	l.Log.Warn("a write was interrupted; will try again", string(claim.Kind), claim.Name, "error", database.Explain(failed))
	l.Waits.NoteError(waits.Scope(claim.ID), failed, pause)
	l.connection.main.extendProbation(failed.consumer)
	return pace.Sleep(ctx, pause)
}

func (l *mainLane) giveUpLeaving(ctx context.Context) error {
	for ; len(l.leaving) > 0; l.leaving = l.leaving[1:] {
		failed := l.leaving[0]
		if _, able := failed.consumer.writer.(PartitionWriter); able && errors.Is(failed, catalog.ErrPartitionsChanged) {
			l.Log.Info("partitions of its table have changed, and their rows will be read again", "index", failed.consumer.claim.Name)
		} else if err := l.connection.main.giveUp(ctx, l.conns, failed.consumer.claim, failed.error); err != nil {
			return err
		}
		l.connection.main.forget(failed.consumer)
	}
	return nil
}
