package manage

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgrank/pgrank/internal/admin/preflight"
	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/store"
	"github.com/pgrank/pgrank/sql"
)

// Findings are the outcome of [Manager.Check].
type Findings struct {
	Checks []preflight.Check `json:"checks"`
	// Statements that give the missing rights, to be run on each database.
	SourceGrants []string `json:"source_grants"`
	TargetGrants []string `json:"target_grants"`
}

// add records checks of the database whose grants are given.
func (r *Findings) add(grants *[]string, checks ...preflight.Check) {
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

// Check finds all that stands in the way of the installation, and of indexes on the given tables. It changes nothing.
func (m Manager) Check(ctx context.Context, tables []string, polled bool) (Findings, error) {
	conns, err := m.Connect(ctx)
	if err != nil {
		return Findings{}, err
	}
	defer conns.Close()

	installation, installErr := sql.Installed(ctx, conns.Target)
	consumers, err := (&Session{conns, installation, m}).Consumers(ctx)
	if err != nil {
		return Findings{}, err
	}
	onlyPolled := !slices.ContainsFunc(consumers, streamed) && (polled || len(consumers) > 0 && len(tables) == 0)
	ofSource, sourceErr := checkSource(ctx, m.Source, conns.Source, installation, onlyPolled)
	if alsoPolled := !onlyPolled && (polled || slices.ContainsFunc(consumers, catalog.Consumer.Polled)); alsoPolled && sourceErr == nil {
		var ofPolling []preflight.Check
		ofPolling, sourceErr = preflight.Polling(ctx, conns.Source)
		ofSource = append(ofSource, ofPolling...)
	}
	ofTables, tablesErr := checkTables(ctx, m.Source, installation, tables, polled)
	ofTarget, targetErr := preflight.Target(ctx, conns.Target)
	identity, identityErr := preflight.Source(ctx, conns.Source, installation, consumers)
	if err := errors.Join(sourceErr, tablesErr, targetErr, identityErr); err != nil {
		return Findings{}, err
	}
	r := Findings{SourceGrants: []string{}, TargetGrants: []string{}}
	r.add(&r.SourceGrants, slices.Concat(ofSource, ofTables, []preflight.Check{identity})...)
	for _, consumer := range consumers {
		ofConsumer, err := checkConsumer(ctx, conns, installation, consumer)
		if err != nil {
			return Findings{}, err
		}
		r.add(&r.SourceGrants, ofConsumer...)
		r.add(&r.SourceGrants, store.For(consumer, m.Redis).Preflight(ctx, conns, consumer)...)
	}
	r.add(&r.TargetGrants, ofTarget...)
	if installErr != nil {
		r.add(&r.TargetGrants, preflight.Check{Name: "schema", Status: preflight.Problem, Detail: database.OneLine(installErr),
			Fix: "Use the role and the release that installed the schema pgrank."})
	}
	return r, nil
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

// checkConsumer tries a definition on its table as that is now.
func checkConsumer(ctx context.Context, conns database.Pair, installed sql.Installation, consumer catalog.Consumer) ([]preflight.Check, error) {
	check := preflight.Judge(string(consumer.Kind)+" "+consumer.Name, consumer.State != catalog.Failed, preflight.Problem,
		fmt.Sprintf("%s is %s", consumer, consumer.State),
		fmt.Sprintf("%s. Remove the cause, then run \"replicator %s rebuild\".", consumer.Error, consumer.Kind))
	if err := consumer.Check(ctx, conns.Source, conns.Target); database.Refused(err) {
		check.Status = preflight.Problem
		check.Detail, check.Fix = database.CauseAndFix(fmt.Errorf("%s: %w", consumer, err))
	} else if err != nil {
		return nil, err
	}
	if check.Status == preflight.OK {
		return []preflight.Check{check}, nil
	}
	rights, err := preflight.Table(ctx, conns.Source, installed, consumer.Table, consumer.Polled())
	return append(slices.DeleteFunc(rights, func(c preflight.Check) bool { return c.Grant == "" }), check), err
}
