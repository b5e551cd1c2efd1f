// Package monitor tells how an installation is doing, to the command status and over HTTP.
//
// State, lag and retained WAL are read from the servers when they are asked for, so a standby or a
// daemon that is stuck reports them truly. Only the [Counters] are a process's own.
package monitor

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/logical"
	"github.com/pgrank/pgrank/sql"
)

// A Survey is an installation at one moment.
type Survey struct {
	Consumers  []catalog.Consumer
	WaitingFor map[string]string // by name, for those that wait
	Slot       *logical.Slot     // nil for none
	now        time.Time         // by the source's clock

	walLimit int64 // max_slot_wal_keep_size in bytes, or negative for none
}

// Take makes a survey, which is empty where nothing is installed.
func Take(ctx context.Context, conns database.Pair) (s Survey, _ error) {
	const clockAndLimit = `SELECT now(), pg_size_bytes(current_setting('max_slot_wal_keep_size'))`

	installed, err := sql.Installed(ctx, conns.Target)
	if err != nil || installed.Version == 0 {
		return s, err
	}
	// The slot first: a daemon moves it only after the consumers.
	if slot, found, err := logical.FindSlot(ctx, conns.Source, installed.Slot); err != nil {
		return s, err
	} else if found {
		s.Slot = &slot
	}
	if s.Consumers, err = catalog.List(ctx, conns.Target); err != nil {
		return s, err
	}
	if s.WaitingFor, err = catalog.WaitingFor(ctx, conns.Target); err != nil {
		return s, err
	}
	if err := conns.Source.QueryRow(ctx, clockAndLimit).Scan(&s.now, &s.walLimit); err != nil {
		return s, fmt.Errorf("read the source's clock and its limit on WAL: %w", err)
	}
	return s, nil
}

// LagBytes returns the WAL written past a consumer's position, or nil if it is not streamed.
func (s Survey) LagBytes(c catalog.Consumer) *int64 {
	if s.Slot == nil || s.Slot.Lost || c.Polled() || c.Position == 0 {
		return nil
	}
	return new(max(0, s.Slot.LagBytes+int64(s.Slot.Confirmed-c.Position)))
}

// LagSeconds returns how long ago a consumer is known to have been current, or nil if it never was.
func (s Survey) LagSeconds(c catalog.Consumer) *float64 {
	if c.CurrentAsOf.IsZero() {
		return nil
	}
	return new(max(0, s.now.Sub(c.CurrentAsOf).Seconds()))
}

// SlotUnneeded reports whether there is a slot that no consumer needs and no daemon moves.
func (s Survey) SlotUnneeded() bool {
	return s.Slot != nil && !s.Slot.Active && !slices.ContainsFunc(s.Consumers, func(c catalog.Consumer) bool { return !c.Polled() })
}

// CutOff reports whether the slot cannot continue a consumer that is still said to be ready.
func (s Survey) CutOff() bool {
	return slices.ContainsFunc(s.Consumers, func(c catalog.Consumer) bool {
		return c.State == catalog.Ready && !c.Polled() && (s.Slot == nil || s.Slot.Lost || s.Slot.Confirmed > c.Position)
	})
}
