// Package admin has the upkeep of an installation that commands share with the daemon: the schema pgrank on
// the target, and the slot and the publication on the source.
package admin

import (
	"context"
	"log/slog"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/admin/preflight"
	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/sql"
)

// Install brings the SQL up to date within tx, on the target, and records whether that is the source.
func Install(ctx context.Context, conns database.Pair, tx pgx.Tx) error {
	same, err := conns.Same(ctx)
	if err != nil {
		return err
	}
	if err := sql.Install(ctx, tx); err != nil {
		return err
	}
	_, err = tx.Exec(ctx, `UPDATE pgrank.installation SET target_is_source = $1 WHERE target_is_source <> $1`, same)
	return err
}

// Upgrade runs [Install] in a transaction of its own.
func Upgrade(ctx context.Context, conns database.Pair) (sql.Installation, error) {
	if err := pgx.BeginFunc(ctx, conns.Target, func(tx pgx.Tx) error { return Install(ctx, conns, tx) }); err != nil {
		return sql.Installation{}, err
	}
	return sql.Installed(ctx, conns.Target)
}

// CheckSource fails unless the source is the installation's, or may have replaced that.
func CheckSource(ctx context.Context, log *slog.Logger, conns database.Pair) error {
	installed, err := sql.Installed(ctx, conns.Target)
	if err != nil {
		return err
	}
	var consumers []catalog.Consumer
	if installed.Version > 0 { // this comes before any upgrade, so it reads only what every release has
		rows, _ := conns.Target.Query(ctx, `SELECT source_table AS "table" FROM pgrank.status`) // CollectRows reports the error
		if consumers, err = pgx.CollectRows(rows, pgx.RowToStructByNameLax[catalog.Consumer]); err != nil {
			return err
		}
	}
	source, err := preflight.Source(ctx, conns.Source, installed, consumers)
	if err != nil {
		return err
	} else if source.Status == preflight.Warning {
		log.Warn("following another source", "cause", source.Detail, "fix", source.Fix)
	}
	return preflight.Require([]preflight.Check{source})
}

// Prepare runs [CheckSource] and then [Upgrade].
func Prepare(ctx context.Context, log *slog.Logger, conns database.Pair) (sql.Installation, error) {
	if err := CheckSource(ctx, log, conns); err != nil {
		return sql.Installation{}, err
	}
	return Upgrade(ctx, conns)
}

// ReadCatalog returns what is installed in the target, which may be nothing, and its consumers.
func ReadCatalog(ctx context.Context, target *pgx.Conn) (sql.Installation, []catalog.Consumer, error) {
	installed, err := sql.Installed(ctx, target)
	if err != nil || installed.Version == 0 {
		return installed, nil, err
	}
	consumers, err := catalog.List(ctx, target)
	return installed, consumers, err
}
