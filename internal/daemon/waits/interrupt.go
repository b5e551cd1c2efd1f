package waits

import (
	"context"
	_ "embed" // for the query
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/daemon/pace"
)

//go:embed recomputing.sql
var recomputingSQL string

// A recomputation is a long statement that computes the entries of an index on a query, and one who waits for it.
type recomputation struct {
	PID      uint32
	Began    time.Time
	Age      time.Duration
	ID, Name string // of the index
	Previous string // when the last one that committed had ended; empty if there is none
	Job      string // the ID of the consumer whose slot waits; empty if the index is being dropped, refreshed or replaced
}

// interruptions counts how often each job has had an index's recomputation cancelled, since one last committed.
type interruptions struct {
	previous string
	byJob    map[string]int
}

// interruptRecomputations cancels those that keep their index from being dropped or replaced, or a job from
// getting its slot. The writer's transaction rolls back, and the writer tries again as after any other cancel.
func (o *Observer) interruptRecomputations(ctx context.Context, activities []*Activity) error {
	const cancel = `SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE (pid, query_start, state) = ($1, $2, 'active')`

	var busy []uint32
	var slots, jobs []string
	for _, a := range activities {
		if a.Sessions.target != 0 && time.Since(a.began) > pace.Slow {
			busy = append(busy, a.Sessions.target)
		}
		if a.Slot != "" && a.Scopes[0] != Streamed {
			slots, jobs = append(slots, a.Slot), append(jobs, string(a.Scopes[0]))
		}
	}
	if len(busy) == 0 {
		return nil
	}
	rows, _ := o.Conns.Target.Query(ctx, recomputingSQL, busy, pace.Slow, slots, jobs) // CollectRows reports the error
	inTheWay, err := pgx.CollectRows(rows, pgx.RowToStructByPos[recomputation])
	if err != nil {
		return fmt.Errorf("look for recomputations that others wait for: %w", err)
	}
	for _, r := range inTheWay {
		reason := "the index is being dropped, refreshed or replaced"
		if r.Job != "" {
			if reason = "a build or a repair needs a snapshot"; !o.grantInterruption(r) {
				continue
			}
		}
		cancelled, err := o.Conns.Target.Exec(ctx, cancel, r.PID, r.Began)
		if err != nil {
			return fmt.Errorf("interrupt a recomputation: %w", err)
		} else if cancelled.RowsAffected() > 0 {
			o.Log.Info("interrupted a recomputation", "index", r.Name, "reason", reason)
		}
	}
	return nil
}

// grantInterruption reports whether a job may have a recomputation cancelled now, and counts that. Each time, the
// job has to let the next one run twice as long. So a recomputation ends even if a job keeps failing and coming back.
func (o *Observer) grantInterruption(r recomputation) bool {
	if o.interrupted == nil {
		o.interrupted = make(map[string]interruptions)
	}
	past, known := o.interrupted[r.ID]
	if !known || past.previous != r.Previous {
		past = interruptions{previous: r.Previous, byJob: make(map[string]int)}
		o.interrupted[r.ID] = past
	}
	if r.Age < pace.Slow<<past.byJob[r.Job] {
		return false
	}
	past.byJob[r.Job]++
	return true
}
