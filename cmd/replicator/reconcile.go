package main

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/daemon"
	"github.com/pgrank/pgrank/internal/verify/reconcile"
)

type reconciliation struct {
	Name string       `json:"name"`
	Kind catalog.Kind `json:"kind"`
	reconcile.Findings
	Repaired int64         `json:"repaired"` // how many of the findings
	Resumed  int64         `json:"resumed"`  // how many of the rows an interrupted check had compared
	State    catalog.State `json:"state"`
	Error    *string       `json:"error"` // why the index could not be checked, or repaired
}

func (r reconciliation) diagnosis() string {
	if r.Kind == catalog.Cache && r.Missing > 0 && r.Missing == r.Compared {
		return "has none of its rows in this Redis.\nCheck --redis. If that is right, "
	}
	return "has drifted.\n"
}

type reconcileReport struct {
	Results []reconciliation `json:"results"`
}

func (r reconcileReport) print(w io.Writer) {
	row(w, "NAME", "STATE", "COMPARED", "MISSING", "EXTRA", "CHANGED", "BAD COUNTS", "REPAIRED")
	for _, result := range r.Results {
		cells := []string{result.Name, string(result.State)}
		for _, n := range []int64{result.Compared, result.Missing, result.Extra, result.Changed, result.BadCounts, result.Repaired} {
			cells = append(cells, strconv.FormatInt(n, 10))
		}
		row(w, cells...)
	}
	for _, result := range r.Results {
		if len(result.Samples)+len(result.MissingBTrees) > 0 {
			fmt.Fprintln(w)
		}
		for _, name := range result.MissingBTrees {
			row(w, fmt.Sprintf("%s: its side tables lack the B-tree %s, so its rows were not compared", result.Name, name))
		}
		for _, s := range result.Samples {
			if s.Table != "" {
				s.Of += " of " + s.Table
			}
			row(w, fmt.Sprintf("%s: %s %s (%s) = (%s)", result.Name, s.Kind, s.Of, strings.Join(s.Columns, ", "), literals(s.Key)))
		}
	}
}

// literals writes values as SQL would take them.
func literals(values []*string) string {
	var written []string
	for _, value := range values {
		if value == nil {
			written = append(written, "NULL")
		} else {
			written = append(written, "'"+strings.ReplaceAll(*value, "'", "''")+"'")
		}
	}
	return strings.Join(written, ", ")
}

// remaining returns a problem that names what is still wrong, or nil.
func (r reconcileReport) remaining() error {
	var found []error
	for _, result := range r.Results {
		if result.Error != nil {
			found = append(found, fmt.Errorf("%s %q: %s", result.Kind, result.Name, *result.Error))
		} else if result.Drift() > result.Repaired {
			found = append(found, fmt.Errorf("%s %q %s\"replicator reconcile --repair\" repairs it", result.Kind, result.Name, result.diagnosis()))
		}
	}
	return problems(found)
}

type reconcileFlags struct{ repair, restart bool }

func reconcileCommand(servers *servers) *cobra.Command {
	var flags reconcileFlags
	cmd := reporting(&cobra.Command{
		Use:   "reconcile [NAME...]",
		Short: "Compare indexes and caches with their tables; exit 3 if drift remains",
		Long: "Compare indexes and caches, or all of them, with their tables, and check aggregates and counts. It works with or\n" +
			"without a running daemon, and a change that is on its way is not drift. Exit 3 if drift remains.",
		Example: examples("replicator reconcile", "replicator reconcile board --repair --json"),
	}, func(cmd *cobra.Command, names []string) (report, error) {
		options, err := defaultFlags.options(servers)
		if err != nil {
			return nil, err
		}
		manager, err := servers.manager()
		if err != nil {
			return nil, err
		}
		manager.Log = options.Log
		indexes, err := manager.Prepare(cmd.Context(), names)
		if err != nil {
			return nil, err
		}
		done := reconcileReport{Results: []reconciliation{}}
		for _, index := range indexes {
			result, err := flags.reconcile(cmd.Context(), options, index)
			if err != nil {
				return nil, fmt.Errorf("reconcile %s: %w", index, err)
			}
			done.Results = append(done.Results, result)
		}
		return done, done.remaining()
	})
	cmd.Flags().BoolVar(&flags.repair, "repair", false, "repair what is found; the index goes on answering meanwhile")
	cmd.Flags().BoolVar(&flags.restart, "restart", false, "start from the first row, even if a check was interrupted in the last hour")
	return cmd
}

func (f reconcileFlags) reconcile(ctx context.Context, options daemon.Options, index catalog.Consumer) (reconciliation, error) {
	v, err := daemon.Check(ctx, options, index, f.restart)
	if err != nil {
		return reconciliation{}, err
	}
	v.Samples = append([]reconcile.Sample{}, v.Samples...)
	r := reconciliation{Name: index.Name, Kind: index.Kind, Findings: v.Findings, Resumed: v.Resumed, State: v.Consumer.State, Error: orNull(v.Obstacle)}
	if !f.repair || r.Drift() == 0 && r.Error == nil && r.State == catalog.Ready {
		return r, nil
	}

	if index, err = daemon.Repair(ctx, options, index, "reconciling found drift"); err != nil {
		return r, err
	}
	if r.State, r.Error = index.State, orNull(index.Error); r.State == catalog.Ready {
		r.Repaired = r.Drift()
	}
	return r, nil
}
