package cache

import (
	"context"
	_ "embed" // for the SQL
	"fmt"

	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/store/cache/keyspace"
	"github.com/pgrank/pgrank/sql"
)

//go:embed owner.sql
var ownerSQL string

// ownerOf returns who writes keys for the installation, as of now.
func ownerOf(ctx context.Context, conns database.Pair) (o keyspace.Owner, _ error) {
	installed, err := sql.Installed(ctx, conns.Target)
	if err != nil {
		return o, err
	}
	if err := conns.Source.QueryRow(ctx, ownerSQL, installed.Slot).Scan(&o.Name, &o.Timeline, &o.Now); err != nil {
		return o, fmt.Errorf("identify the source: %w", err)
	}
	return o, nil
}
