package daemon

import (
	"context"
	"fmt"
	"math"
	"sync/atomic"

	"github.com/pgrank/pgrank/internal/admin"
	"github.com/pgrank/pgrank/internal/admin/preflight"
	"github.com/pgrank/pgrank/internal/daemon/pace"
	"github.com/pgrank/pgrank/internal/daemon/waits"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/sql"
)

// tagAsDaemon tags a session on the target as a daemon's, for endAbandoned to find, and with its version, for the installer.
var tagAsDaemon = fmt.Sprintf(`SELECT pg_advisory_lock_shared(hashtext('pgrank daemon'), 1), pg_advisory_lock_shared(hashtext('pgrank version'), %d)`, sql.Version())

// endAbandoned ends the transactions of earlier daemons. One that is paused or cut off would keep its
// indexes locked.
const endAbandoned = `
	SELECT pg_terminate_backend(pid)
	FROM pg_stat_activity a JOIN pg_locks l USING (pid)
	WHERE (l.locktype, l.classid, l.objid, l.objsubid) = ('advisory', hashtext('pgrank daemon')::oid, 1, 2)
	  AND a.datname = current_database() AND a.usename = current_user AND a.backend_xid IS NOT NULL`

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
		} else if !announced && l.request == nil {
			l.Log.Info("another daemon is running; standing by")
		}
		err = pace.Sleep(ctx, l.tick())
	}
	return err
}

// try takes the lock, or else sees whether its holder has met our request.
func (l *lease) try(ctx context.Context) (locked bool, err error) {
	if locked, err = admin.TryLock(ctx, l.conns.Target); err != nil {
		return false, err
	} else if locked {
		_, err = l.conns.Target.Exec(ctx, endAbandoned)
		return true, err
	}
	if l.request == nil {
		return false, nil
	}
	installed, consumers, err := admin.ReadCatalog(ctx, l.conns.Target)
	if err != nil || installed.Version == 0 {
		return false, err
	}
	return false, l.request.check(ctx, l.conns, consumers)
}

// keep also observes the daemon's sessions. It returns once a server is gone or silent, or the source would have its commits wait for us.
func (l *lease) keep(ctx context.Context) error {
	o := waits.Observer{Register: l.waits, Conns: l.conns, Log: l.Log}
	for {
		if err := l.promptly(ctx, "target", l.conns.Target.Ping); err != nil {
			return err
		}
		if err := l.promptly(ctx, "source", l.watchSource); err != nil {
			return err
		}
		if l.prepared.Load() {
			if err := l.promptly(ctx, "source or the target", o.Observe); err != nil {
				return err
			}
		}
		if err := pace.Sleep(ctx, pace.Tick); err != nil {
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
