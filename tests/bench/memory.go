package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/pgrank/pgrank/tests/internal/replicator"
)

const memoryBudget = "64MiB"

func withinMemory(work string, peak uint64) result {
	return result{work, "twice the budget", size(peak), size(128 << 20), atMost(1)}
}

// largeTransaction changes half of the large table at once.
func largeTransaction(ctx context.Context, l *lab) (result, error) {
	b, err := l.sharedBoard(ctx, l.large())
	if err != nil {
		return result{}, err
	}
	err = b.source.run(ctx, "DROP INDEX by_score", fmt.Sprintf("UPDATE players SET score = score + 1 WHERE id <= %d", b.rows/2))
	if err != nil {
		return result{}, err
	}
	peak, err := b.catchUp(ctx, "--memory", memoryBudget)
	if err != nil {
		return result{}, err
	} else if err := b.verify(ctx); err != nil {
		return result{}, err
	}
	work := fmt.Sprintf("Peak resident memory with `--memory %s`, a transaction of %s rows", memoryBudget, count(b.rows/2))
	return withinMemory(work, peak), b.retire(l)
}

// peakMemory waits for a process to end, and returns the most that it had resident. The figure that
// wait reports would be no less than the benchmark's own, which a child inherits.
func peakMemory(p *replicator.Process) (peak uint64) {
	for tick := time.Tick(10 * time.Millisecond); ; {
		select {
		case <-tick:
			peak = max(peak, procBytes(fmt.Sprintf("/proc/%d/status", p.PID()), "VmHWM"))
		case <-p.Exited():
			return peak
		}
	}
}

// procBytes returns a size in one of Linux's files, or zero.
func procBytes(path, name string) uint64 {
	bytes, _ := humanize.ParseBytes(strings.Replace(procField(path, name), "kB", "KiB", 1))
	return bytes
}
