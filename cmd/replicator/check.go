package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/pgrank/pgrank/internal/admin/manage"
	"github.com/pgrank/pgrank/internal/admin/preflight"
	"github.com/pgrank/pgrank/rank"
)

type checkReport struct{ manage.Findings }

func (r checkReport) print(w io.Writer) {
	for _, c := range r.Checks {
		row(w, string(c.Status), c.Detail)
		if c.Fix != "" {
			row(w, "", c.Fix)
		}
	}
	printGrants(w, "source", r.SourceGrants)
	printGrants(w, "target", r.TargetGrants)
}

func printGrants(w io.Writer, role string, grants []string) {
	if len(grants) > 0 {
		fmt.Fprintf(w, "\n-- On the %s, as an administrator:\n", role)
	}
	for _, grant := range grants {
		row(w, grant)
	}
}

func checkCommand(servers *servers) *cobra.Command {
	var tables []string
	var planned rank.Definition
	cmd := reporting(&cobra.Command{
		Use:     "check",
		Short:   "List everything that stands in the way, each with its fix; exit 3 if anything does",
		Example: examples("replicator check --source postgres://app@localhost/game", "replicator check --table players --capture xmin"),
		Args:    cobra.NoArgs,
	}, func(cmd *cobra.Command, _ []string) (report, error) {
		manager, err := servers.manager()
		if err != nil {
			return nil, err
		}
		findings, err := manager.Check(cmd.Context(), tables, planned.Polled())
		if err != nil {
			return nil, err
		} else if preflight.Require(findings.Checks) != nil {
			return checkReport{findings}, problem(errors.New("the check found a problem"))
		}
		return checkReport{findings}, nil
	})
	cmd.Flags().StringArrayVar(&tables, "table", nil, "also check the rights on a table that has no index yet; may be repeated")
	cmd.Flags().StringVar(&planned.Capture, "capture", "wal", "how those tables are to be followed: wal, xmin or column:NAME")
	return cmd
}
