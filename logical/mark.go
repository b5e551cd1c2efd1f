package logical

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// MarkPrefix is the prefix of the logical decoding messages that [Mark] writes.
const MarkPrefix = "pgrank"

// Mark commits an empty message, which every stream of the database receives. A
// stream whose position has reached the result has sent all that was committed
// before the call.
func Mark(ctx context.Context, conn *pgx.Conn) (LSN, error) {
	// Only flushed log is streamed. A local commit flushes the message at once,
	// without waiting for a standby.
	const query = `
		SELECT pg_catalog.pg_logical_emit_message(true, $1, ''::text)
		FROM pg_catalog.set_config('synchronous_commit', 'local', true)`

	var lsn LSN
	if err := conn.QueryRow(ctx, query, MarkPrefix).Scan(&lsn); err != nil {
		return 0, fmt.Errorf("mark the log: %w", err)
	}
	return lsn, nil
}
