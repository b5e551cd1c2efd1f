package manage

import (
	"context"
	"errors"
	"strings"

	"github.com/pgrank/pgrank/internal/admin"
	"github.com/pgrank/pgrank/logical"
)

// A Slot is a logical slot on the source.
type Slot struct {
	logical.Slot
	Ours bool
}

// Slots returns every logical slot on the source.
func (m Manager) Slots(ctx context.Context) (all []Slot, err error) {
	err = m.withSource(ctx, func(s *Session) error {
		slots, err := logical.Slots(ctx, s.Source)
		for _, slot := range slots {
			named := slot.Name == s.Installed.Slot || slot.Temporary && strings.HasPrefix(slot.Name, s.Installed.Slot+"_")
			all = append(all, Slot{slot, s.Installed.Version > 0 && slot.Local && named})
		}
		return err
	})
	return all, err
}

// DropSlot drops the slot, which leaves the streamed consumers stale.
func (m Manager) DropSlot(ctx context.Context) error {
	return m.withoutDaemon(ctx, func(s *Session) error {
		dropped, err := s.dropSlot(ctx)
		if err == nil && !dropped {
			m.tell("The source has no slot of ours to drop.")
		}
		return err
	})
}

// dropSlot reports whether there was a slot to drop.
func (s *Session) dropSlot(ctx context.Context) (bool, error) {
	if _, found, err := logical.FindSlot(ctx, s.Source, s.Installed.Slot); err != nil || !found {
		return false, err
	}
	err := s.outwait(ctx, func() error {
		return admin.DropSlot(ctx, s.Pair, s.Installed.Slot, "the replication slot was dropped")
	})
	if err == nil {
		s.manager.tell("Dropped slot %s.", s.Installed.Slot)
	}
	return err == nil, err
}

// AdvanceSlot skips the slot to the end of the WAL, which leaves the streamed consumers stale.
func (m Manager) AdvanceSlot(ctx context.Context) error {
	return m.withoutDaemon(ctx, func(s *Session) error { return s.advanceSlot(ctx) })
}

func (s *Session) advanceSlot(ctx context.Context) error {
	if slot, found, err := logical.FindSlot(ctx, s.Source, s.Installed.Slot); err != nil {
		return err
	} else if !found || slot.Lost {
		return errors.New("there is no slot that retains WAL.\n\"replicator slot list\" shows all the slots on the source")
	}
	if err := admin.DemoteReady(ctx, s.Target, "the replication slot was advanced"); err != nil {
		return err
	}
	return s.outwait(ctx, func() error {
		lsn, err := logical.AdvanceSlot(ctx, s.Source, s.Installed.Slot)
		if err == nil {
			s.manager.tell("Advanced slot %s to %s.", s.Installed.Slot, lsn)
		}
		return err
	})
}
