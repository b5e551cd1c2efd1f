package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// ourSessions picks the daemon's in pg_stat_activity.
const ourSessions = "application_name = 'pgrank'"

// cpuOf returns the CPU time so far of some sessions on the board's servers, and of other processes.
func (b board) cpuOf(ctx context.Context, condition string, others ...int) (map[int]time.Duration, error) {
	pids, err := b.sessions(ctx, condition)
	if err != nil {
		return nil, err
	}
	return cpuOfProcesses(append(pids, others...))
}

// sessions returns the process IDs of those that meet a condition on pg_stat_activity.
func (b board) sessions(ctx context.Context, condition string) (pids []int, _ error) {
	for _, d := range []database{b.source, b.target} {
		var some []int
		if err := d.QueryRow(ctx, "SELECT ARRAY(SELECT pid FROM pg_stat_activity WHERE "+condition+")").Scan(&some); err != nil {
			return nil, err
		}
		pids = append(pids, some...)
	}
	return pids, nil
}

// cpuOfProcesses leaves out those that have ended. It needs Linux.
func cpuOfProcesses(pids []int) (map[int]time.Duration, error) {
	spent := make(map[int]time.Duration)
	for _, pid := range pids {
		threads, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
		if err != nil {
			return nil, err
		}
		var all time.Duration
		for _, thread := range threads {
			var running time.Duration
			stat, err := os.ReadFile(thread)
			if err == nil {
				_, err = fmt.Sscan(string(stat), &running)
			}
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return nil, err
			}
			all += running
			spent[pid] = all
		}
	}
	return spent, nil
}

func cpuBetween(before, after map[int]time.Duration) (cpu time.Duration) {
	for pid, spent := range after {
		cpu += spent - before[pid]
	}
	return cpu
}
