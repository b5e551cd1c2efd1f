package daemon

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pgrank/pgrank/internal/admin"
	"github.com/pgrank/pgrank/internal/admin/preflight"
	"github.com/pgrank/pgrank/internal/build"
	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/poller"
	"github.com/pgrank/pgrank/internal/stream"
	"github.com/pgrank/pgrank/logical"
	"github.com/pgrank/pgrank/sql"
)

// A session is a daemon's work from taking the lock until anything goes wrong. It watches the catalog,
// and starts each part when there is a consumer that needs it.
type session struct {
	*daemon

	lease     *lease
	conns     database.Pair
	installed sql.Installation
	parts     *errgroup.Group

	consumers []catalog.Consumer
	listed    string // the version of the catalog that those are from
	// mayHaveRetired says that the catalog has changed since it was last seen to have no retired versions.
	mayHaveRetired bool

	main      *stream.Main // nil until there is a slot or a need for one
	polling   bool         // the poller has been started
	checking  bool         // and so have the scheduled checks
	finished  chan result  // of jobs
	withdrawn map[string]bool
	published []uint32 // the tables that the publication was last cut down to
}

func (s *session) run(ctx context.Context) (err error) {
	s.lease = &lease{daemon: s.daemon}
	if s.lease.conns, err = s.Connect(ctx); err != nil {
		return err
	}
	defer s.lease.conns.Close()
	s.connected, s.finished, s.withdrawn = true, make(chan result), make(map[string]bool)
	if err := s.lease.acquire(ctx); err != nil {
		return err
	}

	defer s.schedule.abandon()
	s.parts, ctx = errgroup.WithContext(ctx)
	s.parts.Go(func() error { return s.lease.keep(ctx) })
	s.parts.Go(func() error { return s.supervise(ctx) })
	return s.parts.Wait()
}

func (s *session) supervise(ctx context.Context) (err error) {
	if s.conns, err = s.Connect(ctx); err != nil {
		return err
	}
	defer s.conns.Close()
	for err = s.prepare(ctx); err == nil; {
		if err := s.look(ctx); err != nil {
			return err
		}
		select {
		case r := <-s.finished:
			err = s.collect(ctx, r)
		case <-time.After(s.tick()):
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
	}
	return err
}

// prepare installs or upgrades the SQL, and clears up after earlier sessions and daemons. A new daemon also
// gives failed consumers a try at once, as whoever started it may have removed the cause.
func (s *session) prepare(ctx context.Context) (err error) {
	if s.installed, err = admin.Prepare(ctx, s.Log, s.conns); err != nil {
		return err
	}
	consumers, err := catalog.ListVersions(ctx, s.conns.Target)
	if err == nil {
		err = s.restoreCatalog(ctx, consumers)
	}
	for _, c := range consumers {
		if err == nil && c.State == catalog.Failed && !s.retried && s.request.needs(c) {
			err = c.Demote(ctx, s.conns.Target, "")
		}
	}
	if err != nil {
		return err
	}
	s.retried = true
	if err := build.EndAbandoned(ctx, s.conns.Source, s.installed.Slot); err != nil {
		return err
	}
	if s.unreadable {
		if err := admin.DropSlot(ctx, s.conns, s.installed.Slot, stream.ErrUnreadable.Error()); err != nil {
			return err
		}
		s.unreadable = false
	}
	s.lease.prepared.Store(true)
	return nil
}

// look reads the catalog, and starts whatever is needed.
func (s *session) look(ctx context.Context) error {
	if err := s.list(ctx); err != nil {
		return err
	} else if err := s.unpublish(ctx); err != nil {
		return err
	} else if err := s.startPoller(ctx); err != nil {
		return err
	} else if err := s.startMain(ctx); err != nil {
		return err
	}
	if !s.started && s.request == nil {
		s.Log.Info("running", "indexes", len(s.consumers))
	}
	if s.started = true; !s.checking && s.request == nil {
		s.checking = true
		s.parts.Go(func() error { return s.checkOnSchedule(ctx) })
	}
	if err := s.request.check(ctx, s.conns, s.consumers); err != nil {
		return err
	}
	s.withdrawFailed(ctx)
	if err := s.dropRetired(ctx); err != nil {
		return err
	}
	return s.startJobs(ctx)
}

// list reads the consumers again, unless none has changed but in its position, and nobody waits for that.
func (s *session) list(ctx context.Context) error {
	version, err := s.catalogVersion(ctx)
	if err != nil || version == s.listed && s.request == nil {
		return err
	}
	if s.consumers, err = catalog.ListVersions(ctx, s.conns.Target); err != nil {
		return err
	}
	s.listed, s.mayHaveRetired = version, true
	return s.remember(ctx)
}

func (s *session) startPoller(ctx context.Context) (err error) {
	if s.polling || !slices.ContainsFunc(s.consumers, func(c catalog.Consumer) bool { return c.Polled() && s.request.needs(c) }) {
		return nil
	}
	if err := s.adoptSource(ctx); err != nil {
		return err
	}
	s.polling = true
	s.parts.Go(func() error { return poller.Run(ctx, *s.pollerConfig()) })
	return nil
}

func (d *daemon) pollerConfig() *poller.Config {
	return &poller.Config{
		Addresses: d.Addresses, Wanted: d.request.needs, OnRequest: d.request != nil,
		Tick: d.tick(), PollEvery: d.PollEvery, SweepEvery: d.ReconcileEvery, LookBack: d.LookBack, BatchBytes: min(d.batchBytes()/2, 4<<20),
		Log: d.Log, Counters: d.Counters, Waits: d.waits,
	}
}

func (s *session) adoptSource(ctx context.Context) (err error) {
	if s.installed, err = admin.AdoptSource(ctx, s.conns, s.installed.Slot); err == nil {
		s.remembered.installed = s.installed
	}
	return err
}

// startMain does nothing if there is neither a consumer to need a slot, nor a slot to keep from holding WAL back.
func (s *session) startMain(ctx context.Context) error {
	if s.main != nil {
		return nil
	}
	_, found, err := logical.FindSlot(ctx, s.conns.Source, s.installed.Slot)
	needsSlot := func(c catalog.Consumer) bool { return !c.Polled() && (c.State != catalog.Failed || s.request == nil) }
	if err != nil || !found && !slices.ContainsFunc(s.consumers, needsSlot) {
		return err
	}
	checks, err := preflight.Replication(ctx, s.Source, s.conns.Source, s.installed)
	if err != nil {
		return err
	} else if err := preflight.Require(checks); err != nil {
		return err
	} else if err := s.adoptSource(ctx); err != nil {
		return err
	} else if err := admin.EnsureSlot(ctx, s.Log, s.Source, s.conns, s.installed); err != nil {
		return err
	}

	main := stream.NewMain(stream.Config{
		Addresses: s.Addresses, Slot: s.installed.Slot, Publication: s.installed.Publication(), BatchBytes: s.batchBytes(),
		Tireless: s.request == nil, Log: s.Log, Counters: s.Counters, Waits: s.waits,
	}, func(c catalog.Consumer) stream.Resumer { return s.storeOf(c) })
	if err := main.Open(ctx); err != nil {
		return err
	}
	s.main = main
	s.lease.streaming.Store(true)
	own := logical.Publication(s.installed.Slot)
	s.parts.Go(func() error { return main.Run(ctx) })
	s.parts.Go(func() error { return admin.SpareApplication(ctx, s.Log, s.Source, own) })
	return s.list(ctx) // opening can have found consumers to repair
}

// unpublish takes the tables that no consumer needs out of our own publication, where they cost the
// source work and can make the application's updates fail. A job may have published one that the list lacks.
func (s *session) unpublish(ctx context.Context) error {
	tables := admin.NeededTables(s.consumers)
	if s.schedule.building() > 0 || s.published != nil && slices.Equal(tables, s.published) {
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

// withdrawFailed ends the answers of the consumers that have failed.
func (s *session) withdrawFailed(ctx context.Context) {
	for _, c := range s.consumers {
		if c.State != catalog.Failed || s.withdrawn[c.ID] || !s.schedule.free(time.Now(), c.ID) {
			continue
		}
		if err := s.storeOf(c).Withdraw(ctx, s.conns, c); err != nil {
			s.schedule.putOff(time.Now(), c.ID)
		} else {
			s.withdrawn[c.ID] = true
		}
	}
}
