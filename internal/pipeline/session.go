package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/logical"
	"github.com/pgrank/pgrank/sql"
)

// A session is a daemon's work from taking the lock until anything goes wrong. It watches the
// catalog, and runs one job at a time beside the main stream, the polls and the scheduled checks.
type session struct {
	*daemon

	lease     *lease
	conns     database.Pair
	installed sql.Installation
	group     *errgroup.Group

	main      *mainStream       // nil until there is a slot or a need for one
	lineage   string            // of the source that main reads
	followed  map[string]string // for each consumer that main was given, its writer's token
	polling   bool              // a poller has been started
	verifying bool              // and so has the comparison of what an older release stored
	attempts  map[string]attempts
	withdrawn map[string]bool // the failed caches whose keys are gone
	published []uint32        // the tables that the publication was last cut down to
}

func (s *session) run(ctx context.Context) (err error) {
	s.lease = &lease{daemon: s.daemon}
	if s.lease.conns, err = s.Connect(ctx); err != nil {
		return err
	}
	defer s.lease.conns.Close()
	s.connected, s.followed, s.attempts = true, make(map[string]string), make(map[string]attempts)
	s.withdrawn = make(map[string]bool)
	if err := s.lease.acquire(ctx); err != nil {
		return err
	}

	s.group, ctx = errgroup.WithContext(ctx)
	s.group.Go(func() error { return s.lease.keep(ctx) })
	s.group.Go(func() error { return s.work(ctx) })
	return s.group.Wait()
}

func (s *session) work(ctx context.Context) (err error) {
	if s.conns, err = s.Connect(ctx); err != nil {
		return err
	}
	defer s.conns.Close()
	if err := s.prepare(ctx); err != nil {
		return err
	}
	if err := evictJobs(ctx, s.conns.Source, s.installed.Slot); err != nil {
		return err
	}
	if err := s.clearUp(ctx); err != nil {
		return err
	}
	s.lease.prepared.Store(true)
	if s.goal == nil && s.ReconcileEvery != nil && *s.ReconcileEvery > 0 {
		s.group.Go(func() error { return checkOnSchedule(ctx, s.Options) })
	}
	for err == nil {
		err = s.tend(ctx)
	}
	return err
}

// clearUp acts on what ended the last session, which that one's own connections were in the way of.
func (s *session) clearUp(ctx context.Context) (err error) {
	if f, ok := errors.AsType[*fault](s.ending); ok {
		err = f.record(ctx, s.conns.Target, s.Log)
	} else if errors.Is(s.ending, errUnreadable) {
		err = DropSlot(ctx, s.conns, s.installed.Slot, errUnreadable.Error())
	}
	if err == nil {
		s.ending = nil
	}
	return err
}

// pace is the pause between looks at the catalog. Somebody is waiting for a goal.
func (d *daemon) pace() time.Duration {
	if d.goal != nil {
		return pollInterval / 8
	}
	return pollInterval
}

// prepare installs or upgrades the SQL. A new daemon also gives failed consumers one more try, as
// whoever started it may have removed the cause.
func (s *session) prepare(ctx context.Context) (err error) {
	if s.installed, err = Prepare(ctx, s.Log, s.conns); err != nil {
		return err
	}
	consumers, err := catalog.List(ctx, s.conns.Target)
	if err == nil {
		err = s.restoreCatalog(ctx, consumers)
	}
	for _, c := range consumers {
		if err == nil && c.State == catalog.Failed && !s.retried && s.goal.needs(c) {
			err = c.Demote(ctx, s.conns.Target, "")
		}
	}
	s.retried = s.retried || err == nil
	return err
}

// tend looks at the catalog, and does the one thing that is most needed.
func (s *session) tend(ctx context.Context) error {
	consumers, err := catalog.List(ctx, s.conns.Target)
	if err != nil {
		return err
	}
	if err := s.checkCatalog(ctx, consumers); err != nil {
		return err
	}
	if err := s.unpublish(ctx, consumers); err != nil {
		return err
	}
	if !s.polling && slices.ContainsFunc(consumers, func(c catalog.Consumer) bool { return c.Polled() && s.goal.needs(c) }) {
		if s.installed, err = AdoptSource(ctx, s.conns, s.installed.Slot); err != nil {
			return err
		}
		s.polling = true
		s.group.Go(func() error { return (&poller{daemon: s.daemon}).run(ctx) })
	}
	if s.main == nil || s.main.ended {
		if opened, err := s.openMain(ctx, consumers); opened || err != nil {
			return err
		}
	}
	if !s.started && s.goal == nil {
		s.Log.Info("running", "indexes", len(consumers))
	}
	s.started = true
	if !s.verifying && s.goal == nil {
		s.verifying = true
		s.group.Go(func() error { return verifyAll(ctx, s.Options) })
	}

	for _, c := range consumers {
		if c.State == catalog.Ready && !c.Polled() && c.Writer != s.followed[c.Name] {
			return fmt.Errorf("%s is ready, but not through this daemon", c)
		}
		s.withdraw(ctx, c)
	}
	if err := s.goal.check(ctx, s.conns, consumers); err != nil {
		return err
	}
	// A stale one comes first, since its answers are falling behind.
	for _, state := range []catalog.State{catalog.Stale, catalog.Building, catalog.Pending} {
		for _, c := range consumers {
			if c.State == state && s.goal.needs(c) && time.Now().After(s.attempts[c.Name].next) {
				return s.mend(ctx, c)
			}
		}
	}
	if s.goal == nil {
		if tried, err := s.retryOne(ctx, consumers); tried || err != nil {
			return err
		}
	}
	return sleep(ctx, s.pace())
}

// unpublish takes the tables that no consumer needs out of our own publication, where they cost the
// source work and can make the application's updates fail.
func (s *session) unpublish(ctx context.Context, consumers []catalog.Consumer) error {
	tables := NeededTables(consumers)
	if s.published != nil && slices.Equal(tables, s.published) {
		return nil
	}
	err := logical.Publication(s.installed.Slot).Retain(ctx, s.conns.Source, tables)
	switch {
	case database.SQLState(err) == database.LockNotAvailable:
		return nil // until the next look
	case database.Refused(err):
		s.Log.Warn("cannot unpublish a table; replicator check says why", "error", database.Explain(err))
	case err != nil:
		return err
	}
	s.published = tables
	return nil
}
