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

var measurements = []measurement{
	{"rank_of", single(rankOf)},
	{"page", single(page)},
	{"backlog/source", single(backlog{inSource, 100, atLeast(1)}.measure)},
	{"backlog/second-server", single(backlog{onSecondServer, 100, atLeast(1)}.measure)},
	{"group", single(groupSize)},
	{"build", single(firstBuild)},
	{"reconcile", cleanReconcile},
	{"poll", columnPoll},
}

type settings struct {
	rows, changes int64
	seed          int64
	sharedBuffers string
}

func main() {
	var s settings
	only := regexp.MustCompile("")
	flag.Int64Var(&s.rows, "rows", 1_000_000, "rows in the table; some measurements also use ten times as many, and a tenth")
	flag.Int64Var(&s.changes, "changes", 400_000, "updates in a backlog")
	flag.Int64Var(&s.seed, "seed", 1, "seed of the scores, the keys read and the updates")
	flag.StringVar(&s.sharedBuffers, "shared-buffers", "1GB", "shared_buffers of each server")
	flag.TextVar(only, "only", only, "run only the measurements whose names match this `regexp`")
	flag.Parse()

	chosen := slices.DeleteFunc(slices.Clone(measurements), func(m measurement) bool { return !only.MatchString(m.name) })
	if len(chosen) == 0 || s.rows < 10_000 || s.changes < 1 || flag.NArg() > 0 {
		fmt.Fprintln(os.Stderr, "bench takes only flags: -rows of at least 10000, -changes of at least 1, and -only matching one of:")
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

	var results []result
	for _, m := range chosen {
		slog.Info("measuring", "name", m.name)
		rows, err := l.run(ctx, m)
		if err != nil {
			return fmt.Errorf("measure %s: %w", m.name, err)
		}
		for _, r := range rows {
			slog.Info("measured", "work", r.work, "pgrank", r.ours, "peer", r.theirs)
		}
		results = append(results, rows...)
	}
	report(os.Stdout, s, l.serverVersion, results)
	if slices.ContainsFunc(results, result.missed) {
		return errors.New("a ratio missed its goal")
	}
	return nil
}
