package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/spf13/cobra"

	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/preflight"
	"github.com/pgrank/pgrank/rank"
	"github.com/pgrank/pgrank/sql"
)

type checkReport struct {
	Checks []preflight.Check `json:"checks"`
}

func (r checkReport) print(w io.Writer) {
	for _, c := range r.Checks {
		row(w, string(c.Status), c.Detail)
		if c.Fix != "" {
			row(w, "", c.Fix)
		}
	}
}

func checkCommand(servers *servers) *cobra.Command {
	return reporting(&cobra.Command{
		Use:     "check",
		Short:   "List everything that stands in the way, each with its fix; exit 3 if anything does",
		Example: examples("replicator check --source postgres://app@localhost/game"),
		Args:    cobra.NoArgs,
	}, func(cmd *cobra.Command, _ []string) (report, error) {
		addresses, err := servers.addresses()
		if err != nil {
			return nil, err
		}
		var r checkReport
		if err := r.run(cmd.Context(), addresses); err != nil {
			return nil, err
		} else if preflight.Require(r.Checks) != nil {
			return r, problem(errors.New("the check found a problem"))
		}
		return r, nil
	})
}

func (r *checkReport) run(ctx context.Context, addresses database.Addresses) error {
	source, err := addresses.Source.Connect(ctx)
	if err != nil {
		return err
	}
	defer database.Close(source)
	target, err := addresses.Target.Connect(ctx)
	if err != nil {
		return err
	}
	defer database.Close(target)

	installation, installErr := sql.Installed(ctx, target)
	indexes, err := catalog{target, installation}.indexes(ctx)
	if err != nil {
		return err
	}
	onlyPolled := len(indexes) > 0 && !slices.ContainsFunc(indexes, streamed)
	if r.Checks, err = checkSource(ctx, addresses.Source, source, installation.Slot, onlyPolled); err != nil {
		return err
	}
	ofTarget, err := preflight.Target(ctx, target)
	if err != nil {
		return err
	}
	r.Checks = append(r.Checks, ofTarget...)
	if installErr != nil {
		r.Checks = append(r.Checks, preflight.Check{Name: "schema", Status: preflight.Problem, Detail: database.Explain(installErr),
			Fix: "Use the role and the release that installed the schema pgrank."})
	}
	return r.checkIndexes(ctx, source, catalog{target, installation}, indexes)
}

func checkSource(ctx context.Context, address database.Address, source *pgx.Conn, slot string, polled bool) ([]preflight.Check, error) {
	if polled {
		return preflight.Polling(ctx, source)
	}
	return preflight.Replication(ctx, address, source, slot)
}

// checkIndexes makes sure of the source, and tries each definition on its table as that is now.
func (r *checkReport) checkIndexes(ctx context.Context, source *pgx.Conn, c catalog, indexes []rank.Index) error {
	identity, err := preflight.Source(ctx, source, c.Installation, indexes)
	if err != nil {
		return err
	}
	r.Checks = append(r.Checks, identity)
	for _, index := range indexes {
		check := preflight.Judge("index "+index.Name, index.State != rank.Failed, preflight.Problem,
			fmt.Sprintf("index %q is %s", index.Name, index.State),
			fmt.Sprintf("%s. Remove the cause, then run \"replicator index rebuild\".", index.Error))
		if err := index.Check(ctx, source, c.Conn); database.Refused(err) {
			check.Status = preflight.Problem
			check.Detail, check.Fix = database.CauseAndFix(fmt.Errorf("index %q: %w", index.Name, err))
		} else if err != nil {
			return err
		}
		r.Checks = append(r.Checks, check)
	}
	return nil
}
