package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/pgrank/pgrank/tests/internal/replicator"
)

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
