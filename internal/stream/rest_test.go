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
