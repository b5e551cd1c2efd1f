package pipeline

import (
	"context"
	"fmt"
	"math"
	"sync/atomic"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/admin/preflight"
	"github.com/pgrank/pgrank/internal/database"
)

// TryLock takes the lock that a daemon holds on its target, and keeps it until the connection
// closes. It reports false if a daemon is running.
//
// The lock only keeps daemons from getting in each other's way. What keeps the indexes right, even
// against a daemon that has lost the lock without knowing, is that each write checks its claim.
func TryLock(ctx context.Context, target *pgx.Conn) (bool, error) {
	var locked bool
	if err := target.QueryRow(ctx, `SELECT pg_catalog.pg_try_advisory_lock(pg_catalog.hashtext('pgrank daemon'), 0)`).Scan(&locked); err != nil {
		return false, fmt.Errorf("look for a running daemon: %w", err)
	}
	return locked, nil
}

// A lease is a daemon's turn, and its watch on both servers. It has connections of its own, which
// run nothing slow, so either end can take silence for a fault: the daemon starts afresh, and the
// target frees the lock for a standby.
type lease struct {
	*daemon
	conns     database.Pair
	streaming atomic.Bool
	prepared  atomic.Bool // the catalog is this release's
}

// acquire waits until no other daemon is running.
func (l *lease) acquire(ctx context.Context) error {
	err := l.promptly(ctx, "target", func(ctx context.Context) error {
		_, err := l.conns.Target.Exec(ctx, `SELECT set_config('idle_session_timeout', $1, false)`, fmt.Sprint(min(l.Timeout.Milliseconds(), math.MaxInt32)))
		return err
	})
	for announced := false; err == nil; announced = true {
		var locked bool
		err = l.promptly(ctx, "source or the target", func(ctx context.Context) (err error) {
			locked, err = l.try(ctx)
			return err
		})
		if locked || err != nil {
			break
		} else if !announced && l.goal == nil {
			l.Log.Info("another daemon is running; standing by")
		}
		err = sleep(ctx, l.pace())
	}
	return err
}

// try takes the lock, or else sees whether its holder has reached our goal.
func (l *lease) try(ctx context.Context) (locked bool, err error) {
	if locked, err = TryLock(ctx, l.conns.Target); err != nil {
		return false, err
	} else if locked {
		_, err = l.conns.Target.Exec(ctx, evict)
		return true, err
	}
	if l.goal == nil {
		return false, nil
	}
	installed, consumers, err := readCatalog(ctx, l.conns.Target)
	if err != nil || installed.Version == 0 {
		return false, err
	}
	return false, l.goal.check(ctx, l.conns, consumers)
}

// keep also observes the daemon's sessions. It returns once a server is gone or silent, or the source would have its commits wait for us.
func (l *lease) keep(ctx context.Context) error {
	o := observer{waits: l.waits, conns: l.conns}
	for {
		if err := l.promptly(ctx, "target", l.conns.Target.Ping); err != nil {
			return err
		}
		if err := l.promptly(ctx, "source", l.watchSource); err != nil {
			return err
		}
		if l.prepared.Load() {
			if err := l.promptly(ctx, "source or the target", o.observe); err != nil {
				return err
			}
		}
		if err := sleep(ctx, pollInterval); err != nil {
			return err
		}
	}
}

func (l *lease) watchSource(ctx context.Context) error {
	if l.streaming.Load() {
		return preflight.Asynchronous(ctx, l.Source, l.conns.Source)
	}
	return l.conns.Source.Ping(ctx)
}

func (l *lease) promptly(ctx context.Context, server string, ask func(context.Context) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, l.Timeout, fmt.Errorf("the %s has not answered for %s", server, l.Timeout))
	defer cancel()
	err := ask(ctx)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
