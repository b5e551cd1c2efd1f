package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/pgrank/pgrank/internal/admin/preflight"
	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/store/cache/keyspace"
	"github.com/pgrank/pgrank/logical"
)

// A mainStream is the follower of the main slot, at work in a goroutine of its own.
type mainStream struct {
	*follower
	oldSender bool
	done      chan struct{} // closed once it has let go of the slot
	ended     bool          // by a job, and is to be opened again
}

var errEnded = errors.New("the stream was ended")

func (m *mainStream) end() {
	m.stop(errEnded)
	<-m.done
	m.ended = true
}

// openMain starts streaming the main slot into the ready consumers. It reports false if there is
// neither a consumer to need a slot, nor a slot to keep from holding WAL back.
func (s *session) openMain(ctx context.Context, consumers []catalog.Consumer) (bool, error) {
	_, found, err := logical.FindSlot(ctx, s.conns.Source, s.installed.Slot)
	needsSlot := func(c catalog.Consumer) bool { return !c.Polled() && (c.State != catalog.Failed || s.goal == nil) }
	if err != nil || !found && !slices.ContainsFunc(consumers, needsSlot) {
		return false, err
	}
	checks, err := preflight.Replication(ctx, s.Source, s.conns.Source, s.installed)
	if err != nil {
		return false, err
	} else if err := preflight.Require(checks); err != nil {
		return false, err
	}

	conn, err := s.Source.Replicate(ctx)
	if err != nil {
		return false, err
	}
	defer conn.Close()
	system, err := conn.IdentifySystem(ctx)
	if err != nil {
		return false, err
	}
	s.lineage = lineage(system)

	if s.installed, err = AdoptSource(ctx, s.conns, s.installed.Slot); err != nil {
		return false, err
	}
	if err := EnsureSlot(ctx, s.Log, s.conns, conn, s.installed); err != nil {
		return false, err
	}
	return true, s.startMain(ctx, conn, consumers)
}

// startMain spends conn.
func (s *session) startMain(ctx context.Context, conn *logical.Conn, consumers []catalog.Consumer) (err error) {
	main := &mainStream{done: make(chan struct{})}
	if main.oldSender, err = hasOldSenders(ctx, s.conns.Source); err != nil {
		return err
	}
	var from logical.LSN // the slot's own position is never ahead of a sound consumer's
	if main.oldSender {
		_, walEnd, err := sourceNow(ctx, s.conns.Source)
		if err != nil {
			return err
		}
		from = earliestLastCommit(consumers, s.lineage, walEnd)
	}
	conns, err := s.Connect(ctx)
	if err != nil {
		return err
	}
	defer func() {
		if err != nil {
			conns.Close()
		}
	}()
	work, err := activityOn(ctx, conns)
	if err != nil {
		return err
	}
	main.follower, err = s.follow(ctx, conn, conns, s.installed.Slot, s.installed.Publication(), from)
	if database.SQLState(err) == database.ObjectInUse {
		err = fmt.Errorf("%w.\nUnless that passes within a minute, another target shares this one's slot, as a copy of it would: stop that one's daemon", err)
	}
	if err != nil {
		return err
	}
	sinks, err := s.claimReady(ctx, main)
	if err != nil {
		main.close()
		return err
	}

	main.scope, work.scope, work.slot = everyStreamed, everyStreamed, s.installed.Slot
	main.feed(sinks, s.batchBytes())
	s.main = main
	s.lease.streaming.Store(true)
	own := logical.Publication(s.installed.Slot)
	s.group.Go(func() error {
		defer close(main.done)
		defer conns.Close()
		defer main.close()
		defer s.waits.begin(work)()
		var sparing sync.WaitGroup
		sparing.Go(func() { main.stop(spareApplication(main.reading, s.Options, own)) })
		main.stop(main.applyUntil(forever))
		sparing.Wait()
		if err := context.Cause(main.reading); !errors.Is(err, errEnded) {
			return err
		}
		return nil
	})
	return nil
}

// claimReady returns the sinks of the ready consumers, and has those repaired that the stream does not
// continue. It claims the others too, so that no earlier daemon can make one ready behind the stream.
func (s *session) claimReady(ctx context.Context, main *mainStream) ([]sink, error) {
	// Only now that we hold the slot can nobody else move it.
	slot, _, err := logical.FindSlot(ctx, s.conns.Source, s.installed.Slot)
	if err != nil {
		return nil, err
	}
	main.stored = max(main.stored, slot.Confirmed)
	var suspect []string
	if main.oldSender {
		if suspect, err = catalog.Unverified(ctx, s.conns.Target); err != nil {
			return nil, err
		}
	}
	consumers, err := catalog.List(ctx, s.conns.Target)
	if err != nil {
		return nil, err
	}

	var sinks []sink
	for _, c := range consumers {
		if c.Polled() {
			continue
		}
		claim, err := catalog.Take(ctx, s.conns.Target, c.Name)
		if errors.Is(err, catalog.ErrTaken) || err == nil && claim.State != catalog.Ready {
			continue
		} else if err != nil {
			return nil, err
		}
		to, err := s.continued(ctx, claim, main.stored)
		if err == nil && slices.Contains(suspect, c.Name) {
			err = errMayHaveLost
		}
		if err == nil {
			sinks, s.followed[c.Name] = append(sinks, to), claim.Writer
		} else if repairable(err) || errors.Is(err, keyspace.ErrNewer) {
			err = (&fault{claim, err}).record(ctx, s.conns.Target, s.Log)
		}
		if err != nil {
			return nil, err
		}
	}
	return sinks, nil
}

// continued returns the sink of a ready consumer, if a stream from start goes on from where that is.
func (s *session) continued(ctx context.Context, claim *catalog.Claim, start logical.LSN) (sink, error) {
	if claim.Lineage != s.lineage {
		return nil, errOtherSource // before a copy of the source touches the keys of its original
	}
	to, err := s.resume(ctx, s.conns.Target, claim)
	if err != nil {
		return nil, err
	}
	// Until the claim, a daemon that has lost the lock can still have moved the position.
	_, end, err := sourceNow(ctx, s.conns.Source)
	switch {
	case err != nil:
		return nil, err
	case claim.Position > end:
		return nil, errOtherSource
	case claim.Position < start:
		return nil, errGap
	}
	return to, checkTable(ctx, s.conns.Source, claim.Consumer, s.installed.Publication())
}

func lineage(s logical.System) string { return fmt.Sprintf("%s/%d/%s", s.ID, s.Timeline, s.Database) }
