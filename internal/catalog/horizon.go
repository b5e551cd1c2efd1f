package catalog

import (
	"context"
	_ "embed" // for the query
	"fmt"

	"github.com/jackc/pgx/v5"
)

//go:embed horizon.sql
var horizonSQL string

// Horizon returns the ID of the oldest transaction whose dead rows the target has to keep.
func Horizon(ctx context.Context, target pgx.Tx) (xid string, _ error) {
	if err := target.QueryRow(ctx, horizonSQL).Scan(&xid); err != nil {
		return "", fmt.Errorf("look for the oldest snapshot on the target: %w", err)
	}
	return xid, nil
}
