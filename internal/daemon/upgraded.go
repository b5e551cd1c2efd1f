package daemon

import (
	"context"
	"slices"
	"time"

	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/daemon/pace"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/source"
	"github.com/pgrank/pgrank/sql"
)

// Version 1 could store wrong rows unnoticed: on a source with old senders, and through a proxy that drops
// settings. So whatever it stored is compared with its table once, while it goes on streaming.

// verifyUpgraded compares the wanted consumers that are ready and need it, and reports whether there were any.
func (o Options) verifyUpgraded(ctx context.Context, wanted func(catalog.Consumer) bool, await awaiter) (compared bool, _ error) {
	conns, err := o.Connect(ctx)
	if err != nil {
		return false, err
	}
	defer conns.Close()
	if installed, err := sql.Installed(ctx, conns.Target); err != nil || !installed.Current() {
		return false, err // an older daemon is at work
	}
	names, err := catalog.Unverified(ctx, conns.Target)
	if err != nil || len(names) == 0 {
		return false, err
	}
	consumers, err := catalog.List(ctx, conns.Target)
	for _, c := range consumers {
		if err == nil && c.State == catalog.Ready && wanted(c) && slices.Contains(names, c.ID) {
			compared, err = true, o.verifyOne(ctx, conns, c, await)
		}
	}
	return compared, err
}

// verifyAll goes on until no comparison is left unfinished. A repair verifies the consumers that are not ready.
func (o Options) verifyAll(ctx context.Context) error {
	for {
		if compared, err := o.verifyUpgraded(ctx, func(catalog.Consumer) bool { return true }, o.watchUntilPresent); err != nil || !compared {
			return err
		} else if err := pace.Sleep(ctx, time.Minute); err != nil {
			return err
		}
	}
}

func (o Options) verifyOne(ctx context.Context, conns database.Pair, c catalog.Consumer, await awaiter) error {
	o.Log.Info("comparing it with its table once, since an older release stored it", string(c.Kind), c.Name)
	if err := c.Check(ctx, conns.Source, conns.Target); database.Refused(err) {
		return c.Demote(ctx, conns.Target, "this release refuses its definition")
	} else if err != nil {
		return err
	} else if err := c.NoteNames(ctx, conns.Source, conns.Target); err != nil {
		return err
	}
	if c.Polled() { // a sweep does it, and takes no deleted row for drift
		now, err := source.Now(ctx, conns.Source)
		if err != nil {
			return err
		} else if err := c.Want(ctx, conns.Target, now); err != nil {
			return err
		}
		return c.MarkVerified(ctx, conns.Target)
	}
	switch o.checkOnce(ctx, c, await) {
	case drifted:
		return c.Demote(ctx, conns.Target, catalog.ErrDrift.Error())
	case sound:
		return c.MarkVerified(ctx, conns.Target)
	}
	return nil
}
