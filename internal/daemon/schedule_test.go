package daemon

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/failure"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

// byState has a consumer named after each state.
func byState(states ...catalog.State) (consumers []catalog.Consumer) {
	for _, state := range states {
		consumers = append(consumers, catalog.Consumer{ID: string(state), State: state})
	}
	return consumers
}

func all(catalog.Consumer) bool  { return true }
func none(catalog.Consumer) bool { return false }

func names(tasks []task) (names []string) {
	for _, t := range tasks {
		names = append(names, t.consumer.ID)
	}
	return names
}

func TestMostUrgentJobComesFirst(t *testing.T) {
	s, consumers := newSchedule(), byState(catalog.Failed, catalog.Pending, catalog.Ready, catalog.Building, catalog.Stale)
	tasks := s.candidates(noon, consumers, all, all)
	if want := []string{"ready", "stale", "building", "pending", "failed"}; !slices.Equal(names(tasks), want) {
		t.Fatalf("got %q, want %q", names(tasks), want)
	}
	if tasks[0].purpose != toCatchUp || tasks[1].purpose != toBuild || tasks[4].purpose != toRetry {
		t.Errorf("the purposes are wrong: %+v", tasks)
	}
	if got := names(s.candidates(noon, consumers, none, all)); !slices.Equal(got, []string{"ready"}) {
		t.Errorf("with nothing wanted, got %q, want only the one that has to catch up", got)
	}

	s.start(tasks[0])
	s.start(tasks[1])
	if got := names(s.candidates(noon, consumers, all, all)); !slices.Equal(got, []string{"building", "pending", "failed"}) || s.building() != 1 {
		t.Errorf("with two running, got %q and %d builds", got, s.building())
	}
	if s.abandon(); len(s.candidates(noon, consumers, all, none)) != 4 {
		t.Error("the jobs of an ended session are not due again")
	}
}

func TestJobsShareTheSourcesSlots(t *testing.T) {
	for spare, want := range map[int][2]int{1: {1, 1}, 3: {2, 1}, 5: {3, 2}, 60: {3, 3}} {
		s, started := newSchedule(), [2]int{}
		for i, p := range []purpose{toBuild, toCatchUp} {
			for ; s.hasRoom(p, spare); started[i]++ {
				s.start(task{consumer: catalog.Consumer{ID: fmt.Sprint(started)}, purpose: p})
			}
		}
		if started != want {
			t.Errorf("with %d slots, builds and catch-ups are %v, want %v", spare, started, want)
		}
	}
}

func TestWhenAJobIsTriedAgain(t *testing.T) {
	const took = time.Minute

	consumers := byState(catalog.Stale)
	for name, c := range map[string]struct {
		err         error
		mayRecur    bool
		least, most time.Duration // of the pause
		fromScratch bool
	}{
		"done":                     {},
		"done after lost keys":     {mayRecur: true, least: 4 * took, most: 4 * took},
		"taken":                    {err: catalog.ErrTaken},
		"failed":                   {err: failure.Fail.New("no")},
		"interrupted":              {err: errors.New("cut"), least: time.Millisecond, most: time.Second},
		"table changed":            {err: catalog.ErrTableChanged, least: time.Millisecond, most: time.Second},
		"side tables are damaged":  {err: &pgconn.PgError{Code: "XX001"}, least: time.Millisecond, most: time.Second, fromScratch: true},
		"store is away or is full": {err: failure.Postpone.New("full"), least: 4 * took, most: 4*took + time.Second},
	} {
		s, first := newSchedule(), task{consumer: consumers[0], mayRecur: c.mayRecur}
		s.start(first)
		s.finish(noon, result{first, took, c.err})
		if early := s.candidates(noon.Add(c.least-1), consumers, all, none); c.least > 0 && len(early) > 0 {
			t.Errorf("%s: it is due within %s", name, c.least)
		}
		if due := s.candidates(noon.Add(c.most), consumers, all, none); len(due) != 1 || due[0].fromScratch != c.fromScratch {
			t.Errorf("%s: after %s the tasks are %+v", name, c.most, due)
		}
	}
}

// simulate counts the tries of a failed consumer in an hour.
func simulate(took time.Duration, rowKnown bool, seen func(now time.Time) string) (tries int) {
	var r retry
	for now := noon; now.Before(noon.Add(time.Hour)); now = now.Add(200 * time.Millisecond) {
		if r.wantsLook(now) && r.looked(now, time.Millisecond, seen(now)) {
			now, tries = now.Add(took), tries+1
			r.tried(now, took, rowKnown)
		}
	}
	return tries
}

func TestRetriesCostLittle(t *testing.T) {
	same, changing := func(time.Time) string { return "same" }, time.Time.String
	if tries := simulate(100*time.Millisecond, false, same); tries < 55 || tries > 70 {
		t.Errorf("a quick try was made %d times in an hour, want about one a minute", tries)
	}
	if tries := simulate(time.Minute, true, same); tries != 3 {
		t.Errorf("a try of a minute was made %d times in an hour, want a twentieth of the time", tries)
	}
	if tries := simulate(10*time.Second, true, changing); tries > 30 {
		t.Errorf("a row that keeps changing had a try of 10 seconds made %d times in an hour", tries)
	}
}

func TestChangedCauseIsTriedAtOnce(t *testing.T) {
	var r retry
	r.looked(noon, 0, "wrong")
	r.tried(noon, time.Minute, true)
	if soon := noon.Add(lookEvery); !r.wantsLook(soon) || r.looked(soon, 0, "wrong") || !r.looked(soon.Add(lookEvery), 0, "corrected") {
		t.Errorf("only the change should start a try: %+v", r)
	}
}
