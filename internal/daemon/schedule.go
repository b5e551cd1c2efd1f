package daemon

import (
	"errors"
	"maps"
	"time"

	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/daemon/pace"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/failure"
)

// maxBuilds is how many builds and repairs run side by side, and likewise how many consumers catch up.
const maxBuilds = 3

// A purpose is what a job is for.
type purpose int

const (
	toBuild   purpose = iota // or to repair
	toRetry                  // a consumer that has failed
	toCatchUp                // one that is ready, and that the main stream does not feed
)

// A task is a job that is to be run.
type task struct {
	consumer    catalog.Consumer
	purpose     purpose
	fromScratch bool
	// mayRecur says that the consumer's store was in trouble, as it may be again straight after the job.
	mayRecur bool
}

// A result is how a job ended.
type result struct {
	task
	took time.Duration
	err  error
}

// A schedule decides which jobs run, and when one is tried again. It does no I/O.
type schedule struct {
	running map[string]purpose
	history map[string]*history
	retries map[string]*retry
}

// history is what is known of a consumer's unsuccessful jobs.
type history struct {
	pace.Streak
	fromScratch bool
}

func newSchedule() *schedule {
	return &schedule{running: make(map[string]purpose), history: make(map[string]*history), retries: make(map[string]*retry)}
}

// candidates returns the tasks that could start now, the most urgent first. A consumer that catches up
// comes before a stale one, whose answers are falling behind too, and a failed one comes last.
func (s *schedule) candidates(now time.Time, consumers []catalog.Consumer, wanted, unfed func(catalog.Consumer) bool) (tasks []task) {
	for _, state := range []catalog.State{catalog.Ready, catalog.Stale, catalog.Building, catalog.Pending, catalog.Failed} {
		for _, c := range consumers {
			if c.State != state || !s.free(now, c.ID) {
				continue
			}
			t := task{consumer: c, fromScratch: s.history[c.ID] != nil && s.history[c.ID].fromScratch}
			switch {
			case state == catalog.Ready && unfed(c):
				t.purpose = toCatchUp
			case state == catalog.Ready || !wanted(c) || c.BeingReplaced(): // which is as quick as a repair
				continue
			case state == catalog.Failed:
				t.purpose = toRetry
			}
			tasks = append(tasks, t)
		}
	}
	return tasks
}

// free reports whether a consumer has no job running, and no pause to sit out.
func (s *schedule) free(now time.Time, name string) bool {
	h := s.history[name]
	return !s.busy(name) && (h == nil || !now.Before(h.Next))
}

func (s *schedule) busy(name string) bool {
	_, running := s.running[name]
	return running
}

// building counts the jobs that read a table.
func (s *schedule) building() (n int) {
	for _, p := range s.running {
		if p != toCatchUp {
			n++
		}
	}
	return n
}

// hasRoom reports whether a job can start, given the slots that the source can spare. Builds leave one of
// those to checks and to consumers that catch up, unless it is the only one.
func (s *schedule) hasRoom(p purpose, spareSlots int) bool {
	if p == toCatchUp {
		catchingUp := len(s.running) - s.building()
		return catchingUp == 0 || catchingUp < maxBuilds && len(s.running) < spareSlots
	}
	return s.building() == 0 || s.building() < maxBuilds && len(s.running) < spareSlots-1
}

func (s *schedule) start(t task) { s.running[t.consumer.ID] = t.purpose }

// abandon forgets the jobs of a session that has ended.
func (s *schedule) abandon() { clear(s.running) }

// putOff makes a consumer sit out a pause, which grows each time, and returns its history.
func (s *schedule) putOff(now time.Time, name string) *history {
	if s.history[name] == nil {
		s.history[name] = new(history)
	}
	s.history[name].Fail(now)
	return s.history[name]
}

// finish records the end of a job. If the job is to be tried again, it returns the consumer's history.
func (s *schedule) finish(now time.Time, r result) *history {
	// A Redis that is too small fails every fill at its end, and the source is not to be read without a pause.
	name, rested := r.consumer.ID, now.Add(4*r.took)
	delete(s.running, name)

	class := failure.Of(r.err)
	if r.err == nil || errors.Is(r.err, catalog.ErrTaken) || class == failure.Fail {
		if delete(s.history, name); r.err == nil && r.mayRecur {
			s.history[name] = &history{Streak: pace.Streak{Next: rested}}
		}
		return nil
	}
	h := s.putOff(now, name)
	switch class {
	case failure.Postpone:
		h.Next = h.Next.Add(rested.Sub(now))
	case failure.Repair:
		h.fromScratch = r.purpose != toCatchUp && database.SQLState(r.err) != "" // the side tables themselves are in the way
	}
	return h
}

// forgetOthers drops what is known of the consumers that are gone. The count of a failed consumer's tries
// outlasts a recovery for a while, or else one that never holds would be repeated at full speed.
func (s *schedule) forgetOthers(now time.Time, consumers []catalog.Consumer) {
	states := make(map[string]catalog.State, len(consumers))
	for _, c := range consumers {
		states[c.ID] = c.State
	}
	maps.DeleteFunc(s.history, func(name string, _ *history) bool { return states[name] == "" })
	maps.DeleteFunc(s.retries, func(name string, r *retry) bool {
		return states[name] == "" || states[name] != catalog.Failed && now.Sub(r.due) > slowRetry
	})
}
