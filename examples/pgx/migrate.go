package main

import (
	"context"
	"embed"
	"fmt"

	"github.com/jackc/pgx/v5"

	pgrank "github.com/pgrank/pgrank/sql"
)

//go:embed migrations
var migrations embed.FS

// migrate stands in for your migration tool. It applies the new files, up to the one numbered last.
func migrate(ctx context.Context, db *pgx.Conn, last int) error {
	files, err := migrations.ReadDir("migrations")
	if err != nil {
		return err
	}
	return pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `CREATE TABLE IF NOT EXISTS migrations (name text PRIMARY KEY)`); err != nil {
			return err
		}
		for i, file := range files[:min(last, len(files))] {
			added, err := tx.Exec(ctx, `INSERT INTO migrations VALUES ($1) ON CONFLICT DO NOTHING`, file.Name())
			if err != nil {
				return err
			} else if added.RowsAffected() == 0 {
				continue
			}
			if i == 0 { // later, the daemon upgrades the schema pgrank
				if err := pgrank.Install(ctx, tx); err != nil {
					return err
				}
			}
			script, err := migrations.ReadFile("migrations/" + file.Name())
			if err != nil {
				return err
			}
			if _, err := tx.Exec(ctx, string(script)); err != nil {
				return fmt.Errorf("apply %s: %w", file.Name(), err)
			}
		}
		return nil
	})
}
