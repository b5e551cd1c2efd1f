package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/spf13/cobra"

	"github.com/pgrank/pgrank/internal/admin/preflight"
	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/database"
	packing "github.com/pgrank/pgrank/internal/store/cache"
	"github.com/pgrank/pgrank/rank"
	"github.com/pgrank/pgrank/sql"
)

type checkReport struct {
	Checks []preflight.Check `json:"checks"`
	// Statements that give the missing rights, to be run on each database.
	SourceGrants []string `json:"source_grants"`
	TargetGrants []string `json:"target_grants"`
}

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

// add records checks of the database whose grants are given.
func (r *checkReport) add(grants *[]string, checks ...preflight.Check) {
	for _, c := range checks {
		if slices.Contains(r.Checks, c) {
			continue
		}
		r.Checks = append(r.Checks, c)
		if c.Grant != "" && !slices.Contains(slices.Concat(r.SourceGrants, *grants), c.Grant) {
			*grants = append(*grants, c.Grant)
		}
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
		r := checkReport{SourceGrants: []string{}, TargetGrants: []string{}}
		if err := r.run(cmd.Context(), servers, tables, planned.Polled()); err != nil {
			return nil, err
		} else if preflight.Require(r.Checks) != nil {
			return r, problem(errors.New("the check found a problem"))
		}
		return r, nil
	})
	cmd.Flags().StringArrayVar(&tables, "table", nil, "also check the rights on a table that has no index yet; may be repeated")
	cmd.Flags().StringVar(&planned.Capture, "capture", "wal", "how those tables are to be followed: wal, xmin or column:NAME")
	return cmd
}

// run checks the installation, and the tables that are to get an index.
func (r *checkReport) run(ctx context.Context, servers *servers, tables []string, polled bool) error {
	addresses, err := servers.addresses()
	if err != nil {
		return err
	}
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
	c := targetDB{target, installation}
	indexes, err := c.consumers(ctx, catalog.Any)
	if err != nil {
		return err
	}
	onlyPolled := !slices.ContainsFunc(indexes, streamed) && (polled || len(indexes) > 0 && len(tables) == 0)
	ofSource, sourceErr := checkSource(ctx, addresses.Source, source, installation, onlyPolled)
	if alsoPolled := !onlyPolled && (polled || slices.ContainsFunc(indexes, catalog.Consumer.Polled)); alsoPolled && sourceErr == nil {
		var ofPolling []preflight.Check
		ofPolling, sourceErr = preflight.Polling(ctx, source)
		ofSource = append(ofSource, ofPolling...)
	}
	ofTables, tablesErr := checkTables(ctx, addresses.Source, installation, tables, polled)
	ofTarget, targetErr := preflight.Target(ctx, target)
	identity, identityErr := preflight.Source(ctx, source, installation, indexes)
	if err := errors.Join(sourceErr, tablesErr, targetErr, identityErr); err != nil {
		return err
	}
	r.add(&r.SourceGrants, slices.Concat(ofSource, ofTables, []preflight.Check{identity})...)
	for _, index := range indexes {
		ofIndex, err := checkIndex(ctx, source, c, index)
		if err != nil {
			return err
		}
		r.add(&r.SourceGrants, ofIndex...)
		if index.Kind == catalog.Cache {
			r.add(&r.SourceGrants, checkRedis(ctx, servers, source, c, index))
		}
	}
	r.add(&r.TargetGrants, ofTarget...)
	if installErr != nil {
		r.add(&r.TargetGrants, preflight.Check{Name: "schema", Status: preflight.Problem, Detail: database.OneLine(installErr),
			Fix: "Use the role and the release that installed the schema pgrank."})
	}
	return nil
}

func checkSource(ctx context.Context, address database.Address, source *pgx.Conn, installed sql.Installation, polled bool) ([]preflight.Check, error) {
	if polled {
		return preflight.Polling(ctx, source)
	}
	checks, err := preflight.Replication(ctx, address, source, installed)
	if err != nil {
		return nil, err
	}
	ofStandbys, err := preflight.Standbys(ctx, source)
	if checks = append(checks, ofStandbys...); err != nil || preflight.Require(checks) != nil {
		return checks, err
	}
	ofPlugin, err := preflight.Plugin(ctx, address, source)
	return append(checks, ofPlugin...), err
}

// checkTables looks the names up in the user's own search_path.
func checkTables(ctx context.Context, address database.Address, installed sql.Installation, tables []string, polled bool) (checks []preflight.Check, _ error) {
	if len(tables) == 0 {
		return nil, nil
	}
	source, err := address.ConnectAsUser(ctx, func(*pgconn.Notice) {})
	if err != nil {
		return nil, err
	}
	defer database.Close(source)
	for _, table := range tables {
		ofTable, err := preflight.Table(ctx, source, installed, table, polled)
		if err != nil {
			return nil, err
		}
		checks = append(checks, ofTable...)
	}
	return checks, nil
}

// checkIndex tries a definition on its table as that is now.
func checkIndex(ctx context.Context, source *pgx.Conn, c targetDB, index catalog.Consumer) ([]preflight.Check, error) {
	check := preflight.Judge(string(index.Kind)+" "+index.Name, index.State != catalog.Failed, preflight.Problem,
		fmt.Sprintf("%s is %s", index, index.State),
		fmt.Sprintf("%s. Remove the cause, then run \"replicator %s rebuild\".", index.Error, index.Kind))
	if err := index.Check(ctx, source, c.Conn); database.Refused(err) {
		check.Status = preflight.Problem
		check.Detail, check.Fix = database.CauseAndFix(fmt.Errorf("%s: %w", index, err))
	} else if err != nil {
		return nil, err
	}
	if check.Status == preflight.OK {
		return []preflight.Check{check}, nil
	}
	rights, err := preflight.Table(ctx, source, c.Installation, index.Table, index.Polled())
	return append(slices.DeleteFunc(rights, func(c preflight.Check) bool { return c.Grant == "" }), check), err
}

// checkRedis sees whether a cache has a place there.
func checkRedis(ctx context.Context, servers *servers, source *pgx.Conn, c targetDB, cache catalog.Consumer) preflight.Check {
	check := preflight.Check{Name: "redis", Status: preflight.OK, Detail: "Redis answers"}
	keys, err := servers.keys(ctx, cache.Name)
	if err == nil {
		err = packing.Available(ctx, source, c.Slot, keys)
	}
	if err != nil {
		check.Status = preflight.Problem
		check.Detail, check.Fix, _ = strings.Cut(err.Error(), ".\n")
	}
	return check
}
