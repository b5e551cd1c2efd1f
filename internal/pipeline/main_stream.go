package pipeline

import (
	"context"
	"errors"
	"fmt"

	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/preflight"
	"github.com/pgrank/pgrank/logical"
	"github.com/pgrank/pgrank/rank"
)

// openMain starts streaming the main slot into the ready indexes. It reports false if there is
// neither an index to need a slot, nor a slot to keep from holding WAL back.
func (s *session) openMain(ctx context.Context, indexes []rank.Index) (bool, error) {
	_, found, err := OwnSlot(ctx, s.conns.Source, s.installed.Slot)
	if err != nil || !found && len(NeededTables(indexes)) == 0 {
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
	return true, s.startMain(ctx, conn)
}

// startMain spends conn.
func (s *session) startMain(ctx context.Context, conn *logical.Conn) error {
	conns, err := s.Connect(ctx)
	if err != nil {
		return err
	}
	// The slot's own position is never ahead of a sound index's.
	main, err := follow(ctx, conn, conns, s.installed.Slot, s.installed.Publication(), 0)
	if database.SQLState(err) == database.ObjectInUse {
		err = fmt.Errorf("%w.\nUnless that passes within a minute, another target shares this one's slot, as a copy of it would: stop that one's daemon", err)
	}
	if err != nil {
		conns.Close()
		return err
	}
	writers, err := s.claimReady(ctx, main)
	if err != nil {
		main.close()
		conns.Close()
		return err
	}

	main.feed(writers, s.batchBytes())
	s.main = main
	s.lease.streaming.Store(true)
	own := logical.Publication(s.installed.Slot)
	s.group.Go(func() error { return spareApplication(ctx, s.Options, own) })
	s.group.Go(func() error {
		defer conns.Close()
		defer main.close()
		return main.applyUntil(forever)
	})
	return nil
}

// claimReady returns the writers of the ready indexes, and has those repaired that the stream does not
// continue. It claims the others too, so that no earlier daemon can make one ready behind the stream.
func (s *session) claimReady(ctx context.Context, main *follower) ([]*rank.Writer, error) {
	// Only now that we hold the slot can nobody else move it.
	slot, _, err := logical.FindSlot(ctx, s.conns.Source, s.installed.Slot)
	if err != nil {
		return nil, err
	}
	main.stored = slot.Confirmed
	indexes, err := rank.List(ctx, s.conns.Target)
	if err != nil {
		return nil, err
	}

	var writers []*rank.Writer
	for _, index := range indexes {
		if index.Polled() {
			continue
		}
		w, err := rank.Claim(ctx, s.conns.Target, index.Name)
		if errors.Is(err, rank.ErrTaken) {
			continue
		} else if err != nil {
			return nil, err
		}
		// Until the claim, a daemon that has lost the lock can still have moved the position.
		_, end, err := sourceNow(ctx, s.conns.Source)
		if err != nil {
			return nil, err
		}
		switch {
		case w.State != rank.Ready:
			continue
		case w.Lineage != s.lineage || w.Position > end:
			err = errOtherSource
		case w.Position < slot.Confirmed:
			err = errGap
		default:
			err = checkTable(ctx, s.conns.Source, w, s.installed.Publication())
		}
		if err == nil {
			writers, s.followed[w.Name] = append(writers, w), w.Writer
		} else if repairable(err) {
			err = (&fault{w, err}).record(ctx, s.conns.Target, s.Log)
		}
		if err != nil {
			return nil, err
		}
	}
	return writers, nil
}

func lineage(s logical.System) string { return fmt.Sprintf("%s/%d/%s", s.ID, s.Timeline, s.Database) }
