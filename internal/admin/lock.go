package admin

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// TryLock takes the lock that a daemon holds on its target, and keeps it until the connection
// closes. It reports false if a daemon is running.
//
// The lock only keeps daemons from getting in each other's way. What keeps the indexes right, even
// against a daemon that has lost the lock without knowing, is that each write checks its claim.
func TryLock(ctx context.Context, target *pgx.Conn) (bool, error) {
	var locked bool
	if err := target.QueryRow(ctx, `SELECT pg_catalog.pg_try_advisory_lock(pg_catalog.hashtext('pgrank daemon'), 0)`).Scan(&locked); err != nil {
		return false, fmt.Errorf("look for a running daemon: %w", err)
	}
	return locked, nil
}
