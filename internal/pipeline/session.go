package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/logical"
	"github.com/pgrank/pgrank/rank"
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

	main      *follower         // nil until there is a slot or a need for one
	lineage   string            // of the source that main reads
	followed  map[string]string // for each index that main was given, its writer's token
	polling   bool              // a poller has been started
	attempts  map[string]attempts
	published []uint32 // the tables that the publication was last cut down to
}

func (s *session) run(ctx context.Context) (err error) {
	s.lease = &lease{daemon: s.daemon}
	if s.lease.conns, err = s.Connect(ctx); err != nil {
		return err
	}
	defer s.lease.conns.Close()
	s.connected, s.followed, s.attempts = true, make(map[string]string), make(map[string]attempts)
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

// prepare installs or upgrades the SQL. A new daemon also gives failed indexes one more try, as
// whoever started it may have removed the cause.
func (s *session) prepare(ctx context.Context) (err error) {
	if s.installed, err = Prepare(ctx, s.Log, s.conns); err != nil {
		return err
	}
	indexes, err := rank.List(ctx, s.conns.Target)
	for _, index := range indexes {
		if err == nil && index.State == rank.Failed && !s.retried && s.goal.needs(index) {
			err = index.Demote(ctx, s.conns.Target, "")
		}
	}
	s.retried = s.retried || err == nil
	return err
}

// tend looks at the catalog, and does the one thing that is most needed.
func (s *session) tend(ctx context.Context) error {
	indexes, err := rank.List(ctx, s.conns.Target)
	if err != nil {
		return err
	}
	if err := s.unpublish(ctx, indexes); err != nil {
		return err
	}
	if !s.polling && slices.ContainsFunc(indexes, func(i rank.Index) bool { return i.Polled() && s.goal.needs(i) }) {
		s.polling = true
		s.group.Go(func() error { return (&poller{daemon: s.daemon}).run(ctx) })
	}
	if s.main == nil {
		if opened, err := s.openMain(ctx, indexes); opened || err != nil {
			return err
		}
	}
	if !s.started && s.goal == nil {
		s.Log.Info("running", "indexes", len(indexes))
	}
	s.started = true

	for _, index := range indexes {
		if index.State == rank.Ready && !index.Polled() && index.Writer != s.followed[index.Name] {
			return fmt.Errorf("index %q is ready, but not through this daemon", index.Name)
		}
	}
	if err := s.goal.check(ctx, s.conns, indexes); err != nil {
		return err
	}
	// A stale index comes first, since its answers are falling behind.
	for _, state := range []rank.State{rank.Stale, rank.Building, rank.Pending} {
		for _, index := range indexes {
			if index.State == state && s.goal.needs(index) && time.Now().After(s.attempts[index.Name].next) {
				return s.mend(ctx, index.Name)
			}
		}
	}
	return sleep(ctx, s.pace())
}

// unpublish takes the tables that no index needs out of our own publication, where they cost the
// source work and can make the application's updates fail.
func (s *session) unpublish(ctx context.Context, indexes []rank.Index) error {
	tables := NeededTables(indexes)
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

// attempts is what is known of an index's unsuccessful jobs.
type attempts struct {
	streak
	fromScratch bool
}

// mend runs a job. Its failure is the index's own, and does not end the session.
func (s *session) mend(ctx context.Context, name string) error {
	s.published = nil
	tried := s.attempts[name]
	j := job{Options: s.Options, installed: s.installed, lineage: s.lineage, fromScratch: tried.fromScratch}
	err := j.run(ctx, name, s.main)
	delete(s.attempts, name)

	switch f, isFault := errors.AsType[*fault](err); {
	case err == nil:
		s.followed[name] = j.writer.Writer
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, rank.ErrTaken):
		return nil
	case isFault:
		if err := f.record(ctx, s.conns.Target, s.Log); err != nil || !repairable(f) {
			return err
		}
		tried.fromScratch = database.SQLState(f) != ""
	default:
		s.Log.Warn("build interrupted; will try again", "index", name, "error", database.Explain(err))
	}

	tried.fail()
	s.attempts[name] = tried
	if s.goal != nil && time.Since(tried.first) > patience {
		return fmt.Errorf("%w on index %q: %s", errGaveUp, name, database.Explain(err))
	}
	return nil
}
