package rank

import (
	"context"

	"github.com/pgrank/pgrank/internal/admin/manage"
	"github.com/pgrank/pgrank/internal/monitor"
	"github.com/pgrank/pgrank/logical"
)

// Status is an installation at one moment.
type Status struct {
	Indexes []Progress    // and caches, in order of name
	Slot    *logical.Slot // nil for none

	// SlotUnneeded says that the slot retains WAL for no index or cache.
	SlotUnneeded bool
	// CutOff says that the slot is lost or has skipped changes. Indexes that still say [Ready] are then
	// stale, until the daemon has repaired them.
	CutOff bool
}

// Progress says how far behind its table an index or a cache is.
type Progress struct {
	Info
	LagBytes   *int64   // the WAL written past its position; nil unless it is being streamed
	LagSeconds *float64 // since CurrentAsOf; nil before its build
	WaitingFor string   // what keeps it from moving, in plain words; empty for nothing
}

// Status asks both servers, so it is true whether or not a daemon is running. It is empty if pgrank is not installed.
func (c *Client) Status(ctx context.Context) (Status, error) {
	var survey monitor.Survey
	var infos []Info
	err := c.manager.WithFollowed(ctx, func(s *manage.Session) (err error) {
		if survey, err = monitor.Take(ctx, s.Pair); err == nil {
			infos, err = infosOf(ctx, s.Target, survey.Consumers...)
		}
		return err
	})
	if err != nil {
		return Status{}, err
	}
	status := Status{Slot: survey.Slot, SlotUnneeded: survey.SlotUnneeded(), CutOff: survey.CutOff()}
	for i, of := range survey.Consumers {
		of.CurrentAsOf = infos[i].CurrentAsOf
		status.Indexes = append(status.Indexes, Progress{infos[i], survey.LagBytes(of), survey.LagSeconds(of), survey.WaitingFor[of.Name]})
	}
	return status, nil
}
