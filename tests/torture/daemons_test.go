package torture

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/pgrank/pgrank/tests/internal/replicator"
)

type daemon struct {
	*replicator.Process
	name string // its sessions' application_name
}

type daemons struct {
	running []daemon // one, and at times a standby
	all     []daemon
}

// staff starts or stops daemons until there are as many as a strike is to find.
func (r *run) staff(s strike) {
	for len(r.daemons.running) < s.daemons {
		r.startDaemon(s.memory)
	}
	if len(r.daemons.running) > s.daemons {
		leader := r.leader()
		r.kill(r.daemons.running[slices.IndexFunc(r.daemons.running, func(d daemon) bool { return d != leader })])
	}
}

func (r *run) startDaemon(memory string) {
	name := fmt.Sprintf("daemon%d", len(r.daemons.all)+1)
	binary := r.binary.With("PGAPPNAME="+name, "PGRANK_SOURCE="+r.source.link.URL())
	if r.target != r.source {
		binary = binary.With("PGRANK_TARGET=" + r.target.link.URL())
	}
	process, err := binary.Start(context.Background(), "run", "--reconcile-every", "0", "--memory", memory)
	r.must(err)
	d := daemon{process, name}
	r.daemons.running, r.daemons.all = append(r.daemons.running, d), append(r.daemons.all, d)
}

// leader returns the daemon that has the lock or, if none has, the oldest.
func (r *run) leader() daemon {
	const query = `SELECT ARRAY(SELECT application_name FROM pg_locks JOIN pg_stat_activity USING (pid) WHERE locktype = 'advisory' AND mode = 'ExclusiveLock' AND granted)`

	holders := value[[]string](r, r.target, query)
	return r.daemons.running[max(0, slices.IndexFunc(r.daemons.running, func(d daemon) bool { return slices.Contains(holders, d.name) }))]
}

func (r *run) kill(d daemon) {
	r.ended(d, d.Kill(), -1)
}

// ended fails the test unless a daemon has ended as it was made to.
func (r *run) ended(d daemon, result replicator.Result, code int) {
	r.daemons.running = slices.DeleteFunc(r.daemons.running, func(other daemon) bool { return other == d })
	if result.Code != code || strings.Contains(result.Stderr, "DATA RACE") {
		r.t.Fatalf("%s has a data race, or ended with exit code %d and not %d:\n%s", d.name, result.Code, code, result.Stderr)
	}
}

// pause keeps a daemon stopped while something else happens.
func (r *run) pause(d daemon, meanwhile func()) {
	r.must(d.Signal(syscall.SIGSTOP))
	meanwhile()
	r.must(d.Signal(syscall.SIGCONT))
}

func (r *run) watchDaemons() {
	r.t.Helper()
	for _, d := range r.daemons.running {
		select {
		case <-d.Exited():
			r.t.Fatalf("%s exited by itself, with code %d:\n%s", d.name, d.Wait().Code, d.Log())
		default:
		}
	}
}

// stopDaemons shows that the faults have left each daemon able to stop in good order.
func (r *run) stopDaemons() {
	for _, d := range slices.Clone(r.daemons.running) {
		// One that has yet to log anything may have yet to handle signals.
		r.until(d.name+" to start", func() bool { return d.Log() != "" })
		stuck := time.AfterFunc(patience, func() { d.Kill() })
		result := d.Stop()
		stuck.Stop()
		r.ended(d, result, 0)
	}
}

// logged counts the lines of all the daemons so far that have some words.
func (r *run) logged(words string) (lines int) {
	for _, d := range r.daemons.all {
		lines += strings.Count(d.Log(), words)
	}
	return lines
}

// stacks ends the daemons, and returns where their goroutines were.
func (r *run) stacks() (report string) {
	for _, d := range r.daemons.running {
		r.must(d.Signal(syscall.SIGQUIT))
		r.must(d.Signal(syscall.SIGCONT))
		report += d.name + ":\n"
		for line := range strings.Lines(d.Wait().Stderr) {
			if strings.HasPrefix(line, "github.com/pgrank/") || strings.HasPrefix(line, "goroutine ") && !strings.Contains(line, "GC ") {
				report += "  " + line
			}
		}
	}
	return report
}

// killDaemons ends what a failure has left running, and shows what the daemons logged last.
func (r *run) killDaemons() {
	const shown = 60

	var lines []string
	for _, d := range r.daemons.all {
		for line := range strings.Lines(d.Kill().Stderr) {
			if stamp, rest, _ := strings.Cut(line, " "); strings.HasPrefix(stamp, "time=") {
				lines = append(lines, stamp+" "+d.name+" "+rest)
			}
		}
	}
	if r.t.Failed() {
		slices.Sort(lines)
		r.t.Logf("the daemons' last lines:\n%s", strings.Join(lines[max(0, len(lines)-shown):], ""))
	}
}
