// Bench measures pgrank beside its peers in one run, on durable servers that it
// starts itself. It prints a Markdown table, and exits 1 if a ratio misses its goal.
//
// A measurement is a function in a file of its own, listed in measurements.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"syscall"
	"time"
)

// A measurement gives some rows of the table.
type measurement struct {
	name    string // for -only
	measure func(context.Context, *lab) ([]result, error)
}

func single(measure func(context.Context, *lab) (result, error)) func(context.Context, *lab) ([]result, error) {
	return func(ctx context.Context, l *lab) ([]result, error) {
		r, err := measure(ctx, l)
		return []result{r}, err
	}
}

// Those that only read the shared boards come before those that write to them.
var measurements = []measurement{
	{"build", firstBuild},
	{"rank_of", rankOf},
	{"page", page},
	{"read_cpu", readCPU},
	{"reconcile", cleanReconcile},
	{"shapes", shapes},
	{"backlog/single", single(backlog{1, uniform, atLeast(1.25)}.measure)},
	{"backlog/hundred", single(backlog{100, uniform, atLeast(1.5)}.measure)},
	{"backlog/skewed", single(backlog{100, logUniform, atLeast(2.5)}.measure)},
	{"changes", fewChanges},
	{"load", underLoad},
	{"cost/steady", steadyCost},
	{"cost/checkpoints", single(checkpointedCost)},
	{"held", heldSnapshot},
	{"quiet", quietIndexes},
	{"transaction", single(largeTransaction)},
	{"group", single(groupSize)},
	{"poll", columnPoll},
	{"query/kept", queryKept},
	{"query/growth", single(queryGrowth)},
	{"query/recomputed", single(queryRecomputed)},
	{"batch", snapshotBatch},
	{"soak", soak},
	{"packed", packedRows},
	{"cache", cacheMemory},
}

type settings struct {
	rows, changes int64
	seed          int64
	sharedBuffers string
	quick, apart  bool
	soak          time.Duration
	chart         string
}

// small and large are the sizes that a measurement of growth compares.
func (s settings) small() int64 { return s.rows / 10 }

func (s settings) large() int64 {
	if s.quick {
		return s.rows
	}
	return 10 * s.rows
}

// atLarge drops a goal that is set for the larger table, if that is left out.
func (s settings) atLarge(g goal) goal {
	if s.quick {
		return goal{inverse: g.inverse}
	}
	return g
}

// sizes are those that reads and builds are measured at.
func (s settings) sizes() []int64 { return slices.Compact([]int64{s.rows, s.large()}) }

func main() {
	var s settings
	only := regexp.MustCompile("")
	flag.Int64Var(&s.rows, "rows", 1_000_000, "rows in the table; some measurements also use ten times as many, and a tenth")
	flag.BoolVar(&s.quick, "quick", false, "leave out the larger table, and soak for a tenth of the time")
	flag.BoolVar(&s.apart, "apart", false, "put the side tables, and the peer's copy, on a second server")
	flag.Int64Var(&s.changes, "changes", 400_000, "updates in a backlog")
	flag.DurationVar(&s.soak, "soak", 10*time.Minute, "how long to read under writes")
	flag.Int64Var(&s.seed, "seed", 1, "seed of the scores, the keys read and the updates")
	flag.StringVar(&s.sharedBuffers, "shared-buffers", "3GB", "shared_buffers of each server")
	flag.StringVar(&s.chart, "chart", "", "have rank_of draw its latency against the table's size in this SVG `file`")
	flag.TextVar(only, "only", only, "run only the measurements whose names match this `regexp`")
	flag.Parse()
	if s.quick {
		s.soak /= 10
	}

	chosen := slices.DeleteFunc(slices.Clone(measurements), func(m measurement) bool { return !only.MatchString(m.name) })
	if len(chosen) == 0 || s.rows < 100_000 || s.changes < 1 || s.soak < 10*time.Second || flag.NArg() > 0 {
		fmt.Fprintln(os.Stderr, "bench takes only flags: -rows of at least 100000, -changes of at least 1, a soak of at least 10s, and -only matching one of:")
		for _, m := range measurements {
			fmt.Fprintln(os.Stderr, " ", m.name)
		}
		os.Exit(2)
	}
	if err := run(s, chosen); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(s settings, chosen []measurement) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	l, err := newLab(ctx, s)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, l.close()) }()

	// A measurement that fails costs only its own rows.
	var results []result
	var failures []error
	for _, m := range chosen {
		slog.Info("measuring", "name", m.name)
		rows, err := l.run(ctx, m)
		if err != nil {
			slog.Error("failed", "name", m.name, "error", err)
			if failures = append(failures, fmt.Errorf("measure %s: %w", m.name, err)); ctx.Err() != nil {
				break
			}
			continue
		}
		for _, r := range rows {
			slog.Info("measured", "work", r.work, "pgrank", r.ours, "peer", r.theirs, "ratio", r.ratioText())
		}
		results = append(results, rows...)
	}
	report(os.Stdout, s, l.serverVersion, results)
	if slices.ContainsFunc(results, result.missed) {
		failures = append(failures, errors.New("a ratio missed its goal"))
	}
	return errors.Join(failures...)
}
