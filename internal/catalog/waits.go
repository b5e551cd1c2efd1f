package catalog

import (
	"context"
	_ "embed" // for the statement
	"fmt"

	"github.com/jackc/pgx/v5"
)

//go:embed waits.sql
var waitsSQL string

// Waits is what a daemon is waiting for, in words that hold no row's values. An empty string is nothing.
type Waits struct {
	ByName   map[string]string // of single consumers, by ID
	Streamed string            // of every ready consumer that the main stream feeds
	All      string            // of every consumer
}

// Record publishes the waits in pgrank.status, which shows them for ten seconds. It waits neither for
// a standby nor long for a lock.
func (w Waits) Record(ctx context.Context, target *pgx.Conn) error {
	var batch pgx.Batch
	batch.Queue(`SELECT set_config('lock_timeout', '100ms', true), set_config('synchronous_commit', 'off', true)`)
	batch.Queue(waitsSQL, w.ByName, w.Streamed, w.All)
	if err := target.SendBatch(ctx, &batch).Close(); err != nil {
		return fmt.Errorf("record what the daemon waits for: %w", err)
	}
	return nil
}

// WaitingFor returns the column waiting_for of pgrank.status by name, without its NULLs. That column
// reads the server's table of locks, so [List] leaves it out.
func WaitingFor(ctx context.Context, target *pgx.Conn) (reasons map[string]string, _ error) {
	// As JSON, since the catalog of version 1 has no such column.
	const query = `SELECT jsonb_strip_nulls(jsonb_object_agg(name, to_jsonb(s) -> 'waiting_for')) FROM pgrank.status s`

	if err := target.QueryRow(ctx, query).Scan(&reasons); err != nil {
		return nil, fmt.Errorf("read what the daemon waits for: %w", err)
	}
	return reasons, nil
}
