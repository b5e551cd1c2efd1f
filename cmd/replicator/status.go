package main

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/pgrank/pgrank/rank"
)

// indexStatus is a row of the view pgrank.status.
type indexStatus struct {
	Name        string     `json:"name"`
	Kind        rank.Kind  `json:"kind"`
	SourceTable string     `json:"source_table"`
	Capture     string     `json:"capture"`
	State       rank.State `json:"state"`
	Position    *string    `json:"position"`
	CurrentAsOf *time.Time `json:"current_as_of"`
	Error       *string    `json:"error"`

	Replacement      *string `json:"replacement"`
	ReplacementError *string `json:"replacement_error"`

	SourceTables []string   `json:"source_tables"`
	Clock        *time.Time `json:"clock"`
}

func statusOf(i rank.Info) indexStatus {
	s := indexStatus{
		Name: i.Name, Kind: i.Kind, SourceTable: i.Table, Capture: i.Capture, State: i.State,
		Position: orNull(i.Position), Error: orNull(i.Error),
		Replacement: orNull(string(i.Replacement)), ReplacementError: orNull(i.ReplacementError), SourceTables: i.Tables,
	}
	if !i.CurrentAsOf.IsZero() {
		s.CurrentAsOf = &i.CurrentAsOf
	}
	if !i.Clock.IsZero() {
		s.Clock = &i.Clock
	}
	return s
}

// tables is the cell of a report's table that names them.
func (s indexStatus) tables() string { return strings.Join(s.SourceTables, ", ") }

func statusOfAll(indexes []rank.Info) []indexStatus {
	all := []indexStatus{}
	for _, index := range indexes {
		all = append(all, statusOf(index))
	}
	return all
}

type indexLag struct {
	indexStatus
	LagBytes   *int64   `json:"lag_bytes"`   // WAL written past its position; null if it is polled
	LagSeconds *float64 `json:"lag_seconds"` // since current_as_of
	WaitingFor *string  `json:"waiting_for"`
}

type statusReport struct {
	Indexes []indexLag  `json:"indexes"`
	Slot    *slotStatus `json:"slot"`
	// SlotUnneeded says that the slot retains WAL for no index or cache.
	SlotUnneeded bool `json:"slot_unneeded"`
}

func (r statusReport) print(w io.Writer) {
	row(w, "NAME", "KIND", "TABLE", "STATE", "CURRENT AS OF", "LAG")
	for _, i := range r.Indexes {
		asOf, lag := "-", "-"
		if i.CurrentAsOf != nil {
			asOf = humanize.Time(*i.CurrentAsOf)
		}
		if i.LagBytes != nil {
			lag = byteCount(*i.LagBytes)
		}
		row(w, i.Name, string(i.Kind), i.tables(), string(i.State), asOf, lag)
	}
	gap := "\n"
	for _, i := range r.Indexes {
		if i.Replacement != nil {
			fmt.Fprint(w, gap)
			row(w, fmt.Sprintf("The replacement of %s is %s.", i.Name, *i.Replacement))
			gap = ""
		}
		if i.WaitingFor != nil {
			fmt.Fprint(w, gap)
			row(w, fmt.Sprintf("%s waits for %s.", i.Name, *i.WaitingFor))
			gap = ""
		}
	}
	switch {
	case r.Slot == nil:
		fmt.Fprintln(w, "\nThere is no slot. \"replicator run\" makes one when an index needs it.")
	case r.Slot.Lost:
		fmt.Fprintf(w, "\nSlot %s is lost.\n", r.Slot.Name)
	case r.SlotUnneeded:
		fmt.Fprintf(w, "\nSlot %s retains %s of WAL, and no index or cache needs it. Run \"replicator slot drop\".\n", r.Slot.Name, byteCount(r.Slot.RetainedBytes))
	case r.Slot.Active:
		fmt.Fprintf(w, "\nSlot %s is being read, and retains %s of WAL.\n", r.Slot.Name, byteCount(r.Slot.RetainedBytes))
	default:
		fmt.Fprintf(w, "\nSlot %s retains %s of WAL, and no daemon is reading it.\n", r.Slot.Name, byteCount(r.Slot.RetainedBytes))
	}
}

func byteCount(n int64) string { return humanize.IBytes(uint64(n)) }

func statusCommand(servers *servers) *cobra.Command {
	return watching(reporting(&cobra.Command{
		Use:     "status",
		Short:   "Show the state and lag of each index and cache, and the WAL retained; exit 3 if one is stale or failed",
		Example: examples("replicator status", "replicator status --json", "replicator status --watch"),
		Args:    cobra.NoArgs,
	}, func(cmd *cobra.Command, _ []string) (report, error) {
		client, err := servers.client()
		if err != nil {
			return nil, err
		}
		status, err := client.Status(cmd.Context())
		if err != nil {
			return nil, err
		}
		return reportStatus(status)
	}))
}

// reportStatus also returns a problem, if there is one.
func reportStatus(status rank.Status) (report, error) {
	r := statusReport{Indexes: []indexLag{}, SlotUnneeded: status.SlotUnneeded}
	if status.Slot != nil {
		r.Slot = new(statusOfSlot(*status.Slot, true))
	}
	var found []error
	for _, i := range status.Indexes {
		r.Indexes = append(r.Indexes, indexLag{statusOf(i.Info), i.LagBytes, i.LagSeconds, orNull(i.WaitingFor)})
		found = append(found, trouble(i.Info))
	}
	if status.CutOff {
		found = append(found, errCutOff)
	}
	return r, problems(found)
}

// trouble returns an error for an index or a cache that is stale, failed or kept from being filled, or whose replacement has failed.
func trouble(i rank.Info) error {
	if i.State == rank.Stale || i.State == rank.Failed || i.State == rank.Pending && i.Error != "" {
		return fmt.Errorf("%s %q is %s: %s", i.Kind, i.Name, i.State, i.Error)
	} else if i.Replacement == rank.Failed {
		return fmt.Errorf("the replacement of index %q has failed: %s", i.Name, i.ReplacementError)
	}
	return nil
}

var errCutOff = errors.New("the slot is lost, or has skipped changes, so the indexes are stale.\n\"replicator run\" repairs them")
