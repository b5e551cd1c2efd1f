package waits

import (
	"testing"
	"time"
)

func TestJobWaitsTwiceAsLongAfterEachInterruption(t *testing.T) {
	var o Observer
	for i, step := range []struct {
		job, previous string
		age           time.Duration
		granted       bool
	}{
		{"failing", "", time.Second, true},
		{"failing", "", time.Second, false},
		{"failing", "", 2 * time.Second, true},
		{"failing", "", 3 * time.Second, false},
		{"another", "", time.Second, true},
		{"failing", "one has committed", time.Second, true},
	} {
		if got := o.grantInterruption(recomputation{ID: "board", Job: step.job, Previous: step.previous, Age: step.age}); got != step.granted {
			t.Errorf("step %d: granted is %t", i, got)
		}
	}
}
