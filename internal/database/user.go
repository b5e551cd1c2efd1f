package database

import (
	"context"
	"maps"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// ConnectAsUser opens a connection that looks names up in the user's own search_path, and passes
// the server's warnings to warn.
func (a Address) ConnectAsUser(ctx context.Context, warn func(*pgconn.Notice)) (*pgx.Conn, error) {
	settings := maps.Clone(pinned)
	delete(settings, "search_path")
	config := a.pin(settings)
	config.OnNotice = func(_ *pgconn.PgConn, notice *pgconn.Notice) { warn(notice) }
	return a.connect(ctx, config)
}

// Qualifying runs work in a transaction where a user's connection prints names as [Address.Connect]'s does,
// each with its schema.
func Qualifying(ctx context.Context, conn *pgx.Conn, work func() error) error {
	return pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `SELECT pg_catalog.set_config('search_path', $1, true)`, pinned["search_path"]); err != nil {
			return err
		}
		return work()
	})
}
