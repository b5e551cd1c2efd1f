package preflight

import (
	"context"
	_ "embed" // for the query
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/sql"
)

//go:embed source.sql
var sourceSQL string

// Identify names a database, whichever address reaches it. A physical copy has the name of its original.
func Identify(ctx context.Context, conn *pgx.Conn) (name string, err error) {
	const query = `SELECT pg_catalog.concat(system_identifier, '/', pg_catalog.current_database()) FROM pg_catalog.pg_control_system()`
	if err := conn.QueryRow(ctx, query).Scan(&name); err != nil {
		return "", fmt.Errorf("identify the source: %w", err)
	}
	return name, nil
}

// Source checks that the source is the database that the installation follows, or a copy of
// it. Any other is a warning if it may have replaced that one, and otherwise a problem.
func Source(ctx context.Context, source *pgx.Conn, installed sql.Installation, consumers []catalog.Consumer) (Check, error) {
	const name = "source identity"

	identity, err := Identify(ctx, source)
	if database.Refused(err) {
		return refusal(name, "the source cannot be told from another database", err), nil
	} else if err != nil {
		return Check{}, err
	}
	ok := Check{Name: name, Status: OK, Detail: "the source is database " + identity}
	if installed.Source == "" || installed.Source == identity {
		return ok, nil
	}
	var tables []string
	for _, c := range consumers {
		tables = append(tables, c.Table)
	}
	var published, besideSlot, besideFollowed, hasTables bool
	if err := source.QueryRow(ctx, sourceSQL, installed.Slot, installed.Source, tables).Scan(&published, &besideSlot, &besideFollowed, &hasTables); err != nil {
		return Check{}, fmt.Errorf("look for the publication: %w", err)
	}

	detail := fmt.Sprintf("the source is database %s, but installation %s follows %s", identity, installed.Slot, installed.Source)
	switch {
	case published || holds(ctx, source, installed):
		return ok, nil
	case !hasTables:
		return Judge(name, false, Problem, detail, "Check --source, which has none of the tables that are followed."), nil
	case besideSlot:
		return Judge(name, false, Problem, detail,
			`Check --source. If this database has replaced that one, run "replicator slot create", and drop the slot of that name there.`), nil
	case besideFollowed:
		return Judge(name, false, Problem, detail, "Check --source. If this database has replaced that one, rename or drop that one."), nil
	}
	return Judge(name, false, Warning, detail, "Check --source. If this database has replaced that one, drop any slot of that name there."), nil
}

// holds reports whether the source has a copy of a catalog that was in its own source. If that
// cannot be read, it is not ours.
func holds(ctx context.Context, source *pgx.Conn, installed sql.Installation) bool {
	own, err := sql.Installed(ctx, source)
	return err == nil && own.TargetIsSource && own.Slot == installed.Slot
}
