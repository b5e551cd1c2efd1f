package daemon

import (
	"context"
	"slices"
	"time"

	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/daemon/pace"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/sql"
)

// Version 1 could store wrong rows unnoticed: on a source with old senders, and through a proxy that drops
// settings. Its indexes are in an old storage format besides, and so are replaced. Its caches are compared
// with their tables once. Both go on streaming meanwhile.

// renewUpgraded sees to the wanted consumers that are ready and need it, and returns those.
func (o Options) renewUpgraded(ctx context.Context, wanted func(catalog.Consumer) bool, await awaiter) (renewed []catalog.Consumer, _ error) {
	conns, err := o.Connect(ctx)
	if err != nil {
		return nil, err
	}
	defer conns.Close()
	if installed, err := sql.Installed(ctx, conns.Target); err != nil || !installed.Current() {
		return nil, err // an older daemon is at work
	}
	names, err := catalog.Unverified(ctx, conns.Target)
	if err != nil || len(names) == 0 {
		return nil, err
	}
	consumers, err := catalog.List(ctx, conns.Target)
	// The indexes go first, since they only have to be started.
	for _, kind := range []catalog.Kind{catalog.Index, catalog.Cache} {
		for _, c := range consumers {
			if err == nil && c.Kind == kind && c.State == catalog.Ready && c.Replacement == "" && wanted(c) && slices.Contains(names, c.ID) {
				renewed, err = append(renewed, c), o.renew(ctx, conns, c, await)
			}
		}
	}
	return renewed, err
}

// renewAll goes on until no comparison is left unfinished. A repair renews the consumers that are not ready.
func (o Options) renewAll(ctx context.Context) error {
	for {
		renewed, err := o.renewUpgraded(ctx, func(catalog.Consumer) bool { return true }, o.watchUntilPresent)
		if err != nil || !slices.ContainsFunc(renewed, func(c catalog.Consumer) bool { return c.Kind == catalog.Cache }) {
			return err
		} else if err := pace.Sleep(ctx, time.Minute); err != nil {
			return err
		}
	}
}

func (o Options) renew(ctx context.Context, conns database.Pair, c catalog.Consumer, await awaiter) error {
	err := c.Check(ctx, conns.Source, conns.Target)
	if err == nil && c.Kind == catalog.Index {
		o.Log.Info("replacing it, since an older release stored it", "index", c.Name)
		if err = c.NoteNames(ctx, conns.Source, conns.Target); err == nil {
			err = c.RenewStorage(ctx, conns.Source, conns.Target)
		}
	}
	if database.Refused(err) {
		return c.Demote(ctx, conns.Target, "this release refuses its definition")
	} else if err != nil || c.Kind == catalog.Index {
		return err
	}

	o.Log.Info("comparing it with its table once, since an older release stored it", "cache", c.Name)
	switch o.checkOnce(ctx, c, await) {
	case drifted:
		return c.Demote(ctx, conns.Target, catalog.ErrDrift.Error())
	case sound:
		return c.MarkVerified(ctx, conns.Target)
	}
	return nil
}
