package stream

import (
	"testing"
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

func TestRestGrowsOnlyWithALastingRate(t *testing.T) {
	const ms, span = time.Millisecond, 100 * time.Millisecond

	now := time.Now()
	p := restPace{ended: now}
	for i, step := range []struct {
		changes int // in the span
		want    time.Duration
	}{
		{200, longestRest}, {200, longestRest}, {200, longestRest},
		{100_000, longestRest}, {900, longestRest}, {200, longestRest},
		{500, longestRest}, {900, longestRest}, {900, 200 * ms}, {900, longestBusyRest},
		{0, longestRest},
	} {
		now = now.Add(span)
		if p.committed(now.Add(-20*ms), now, step.changes); p.length() != step.want {
			t.Errorf("after batch %d, of %d changes, the rest is %s, want %s", i+1, step.changes, p.length(), step.want)
		}
	}
}
