package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/jackc/pgx/v5"
	"github.com/spf13/cobra"

	"github.com/pgrank/pgrank/catalog"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/logical"
)

// indexStatus is a row of the view pgrank.status.
type indexStatus struct {
	Name        string        `json:"name"`
	Kind        catalog.Kind  `json:"kind"`
	SourceTable string        `json:"source_table"`
	Capture     string        `json:"capture"`
	State       catalog.State `json:"state"`
	Position    *string       `json:"position"`
	CurrentAsOf *time.Time    `json:"current_as_of"`
	Error       *string       `json:"error"`
}

func statusOf(i catalog.Consumer) indexStatus {
	s := indexStatus{
		Name: i.Name, Kind: i.Kind, SourceTable: i.Table, Capture: i.Capture, State: i.State,
		Position: orNull(i.Offset), Error: orNull(i.Error),
	}
	if !i.CurrentAsOf.IsZero() {
		s.CurrentAsOf = &i.CurrentAsOf
	}
	return s
}

func statusOfAll(indexes []catalog.Consumer) []indexStatus {
	all := []indexStatus{}
	for _, index := range indexes {
		all = append(all, statusOf(index))
	}
	return all
}

type indexLag struct {
	indexStatus
	LagBytes *int64 `json:"lag_bytes"` // WAL written past its position; null if it is polled
}

type statusReport struct {
	Indexes []indexLag  `json:"indexes"`
	Slot    *slotStatus `json:"slot"`
}

func (r statusReport) print(w io.Writer) {
	row(w, "NAME", "TABLE", "STATE", "CURRENT AS OF", "LAG")
	for _, i := range r.Indexes {
		asOf, lag := "-", "-"
		if i.CurrentAsOf != nil {
			asOf = humanize.Time(*i.CurrentAsOf)
		}
		if i.LagBytes != nil {
			lag = byteCount(*i.LagBytes)
		}
		row(w, i.Name, i.SourceTable, string(i.State), asOf, lag)
	}
	switch {
	case r.Slot == nil:
		fmt.Fprintln(w, "\nThere is no slot. \"replicator run\" makes one when an index needs it.")
	case r.Slot.Lost:
		fmt.Fprintf(w, "\nSlot %s is lost.\n", r.Slot.Name)
	case r.Slot.Active:
		fmt.Fprintf(w, "\nSlot %s is being read, and retains %s of WAL.\n", r.Slot.Name, byteCount(r.Slot.RetainedBytes))
	default:
		fmt.Fprintf(w, "\nSlot %s retains %s of WAL, and no daemon is reading it.\n", r.Slot.Name, byteCount(r.Slot.RetainedBytes))
	}
}

func byteCount(n int64) string { return humanize.IBytes(uint64(n)) }

func statusCommand(servers *servers) *cobra.Command {
	return reporting(&cobra.Command{
		Use:     "status",
		Short:   "Show the state and lag of each index and cache, and the WAL retained; exit 3 if one is stale or failed",
		Example: examples("replicator status", "replicator status --json"),
		Args:    cobra.NoArgs,
	}, func(cmd *cobra.Command, _ []string) (r report, err error) {
		err = servers.withSource(cmd.Context(), func(_ database.Address, source *pgx.Conn, c targetDB) (err error) {
			r, err = status(cmd.Context(), source, c)
			return err
		})
		return r, err
	})
}

func status(ctx context.Context, source *pgx.Conn, c targetDB) (report, error) {
	// The slot first: a daemon moves it only after the indexes.
	slot, found, err := logical.FindSlot(ctx, source, c.Slot)
	if err != nil {
		return nil, err
	}
	indexes, err := c.consumers(ctx, catalog.Any)
	if err != nil {
		return nil, err
	}

	r := statusReport{Indexes: []indexLag{}}
	if found {
		r.Slot = new(statusOfSlot(slot, true))
	}
	for _, index := range indexes {
		lag := indexLag{indexStatus: statusOf(index)}
		if found && !slot.Lost && !index.Polled() && index.Position != 0 {
			lag.LagBytes = new(max(0, slot.LagBytes+int64(slot.Confirmed-index.Position)))
		}
		r.Indexes = append(r.Indexes, lag)
	}

	cutOff := func(i catalog.Consumer) bool {
		return i.State == catalog.Ready && !i.Polled() && (!found || slot.Lost || slot.Confirmed > i.Position)
	}
	if slices.ContainsFunc(indexes, cutOff) {
		return r, problem(errors.Join(troubles(indexes), errCutOff))
	}
	return r, troubles(indexes)
}

var errCutOff = errors.New("the slot is lost, or has skipped changes, so the indexes are stale.\n\"replicator run\" repairs them")
