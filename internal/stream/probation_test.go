package stream

import (
	"testing"
	"time"
)

func TestProbationRunsFromTheFirstCommit(t *testing.T) {
	var p probation
	now := time.Now()
	for _, length := range []time.Duration{shortestProbation, 2 * shortestProbation} {
		p.renew(now)
		if now = now.Add(time.Minute); !p.lasts(now) {
			t.Error("the probation ended before any commit")
		}
		p.committed(now)
		p.committed(now.Add(time.Second))
		if !p.lasts(now.Add(length-time.Millisecond)) || p.lasts(now.Add(length)) {
			t.Errorf("the probation ends %s after the first commit, want %s", p.until.Sub(now), length)
		}
	}
}
