package stream

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestRestGrowsWithCostAndWithAHeldSnapshot(t *testing.T) {
	const ms = time.Millisecond

	var p restPace
	start := time.Now()
	for _, step := range []struct {
		at, took time.Duration
		horizon  string
		want     time.Duration
	}{
		{0, ms, "1", shortestRest},
		{time.Second, 5 * ms, "2", 40 * ms},
		{2 * time.Second, time.Second, "3", longestRest},
		{5 * time.Second, ms, "3", shortestRest},
		{7 * time.Second, ms, "3", 200 * ms},
		{time.Hour, ms, "3", longestHeldRest},
		{time.Hour + time.Second, ms, "4", shortestRest},
	} {
		p.took = step.took
		if p.saw(start.Add(step.at), step.horizon); p.length() != step.want {
			t.Errorf("after %+v the rest is %s", step, p.length())
		}
	}
}

func TestRestIsLongOnlyWhileAHighRateLasts(t *testing.T) {
	const calm, busy = 2, 8 // changes in a millisecond

	synctest.Test(t, func(t *testing.T) {
		l := lane{queue: newQueue(false)}
		var rate atomic.Int64
		go func() {
			time.Sleep(time.Millisecond / 2) // so that no change comes just as a rest ends
			for ; t.Context().Err() == nil; time.Sleep(time.Millisecond) {
				l.queue.arrivals.Add(rate.Load())
			}
		}()
		t.Cleanup(func() { time.Sleep(time.Millisecond) })

		for _, step := range []struct {
			name    string
			rate    int64
			prepare func()
			spans   time.Duration
		}{
			{"calm", calm, nil, 1},
			{"a burst", 1000, nil, 1},
			{"calm again", calm, nil, 1},
			{"busy once", busy, nil, 1},
			{"busy twice", busy, nil, 1},
			{"busy three times", busy, nil, 1},
			{"busy for long", busy, nil, 4},
			{"somebody waits", busy, func() { time.AfterFunc(2*longestRest-time.Nanosecond, func() { notify(l.queue.urgent) }) }, 2},
			{"a writer wants a batch", busy, func() { l.wanted = time.Now().Add(2 * longestRest) }, 2},
			{"cheap batches", busy, func() { l.rest.took = longestRest / 4 }, 2},
			{"slow batches", busy, func() { l.rest.took = quick - longestRest }, 1},
			{"the rate falls", busy, func() { time.AfterFunc(longestRest, func() { rate.Store(calm) }) }, 2},
		} {
			rate.Store(step.rate)
			if l.wanted, l.rest.took = (time.Time{}), 2*longestRest; step.prepare != nil {
				step.prepare()
			}
			began := time.Now()
			l.takeRest(t.Context())
			if got, want := time.Since(began).Round(time.Millisecond), step.spans*longestRest; got != want {
				t.Errorf("%s: the rest took %s, want %s", step.name, got, want)
			}
		}
	})
}
