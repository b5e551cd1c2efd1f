package poll

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/logical"
)

// These tell where a source's WAL stands. Polls do without any that the source refuses, as Aurora
// does unless it has logical replication.
const (
	timelineSQL = `SELECT timeline_id::text FROM pg_control_checkpoint()`
	insertedSQL = `SELECT pg_current_wal_insert_lsn()`
	replayedSQL = `SELECT pg_last_wal_replay_lsn()`
	// It writes an empty message, which takes no transaction ID and no right to write.
	messageSQL = `SELECT pg_logical_emit_message(false, 'pgrank poll', '')`
)

// A walReader reads what one connection's server will tell of its WAL.
type walReader struct {
	conn    *pgx.Conn
	refused map[string]bool // queries that are not tried again, since each refusal is in the server's log

	message      logical.LSN // the end of our latest one
	messageAfter string      // the snapshot just before that
}

// walOf returns the connection's own reader.
func walOf(conn *pgx.Conn) *walReader {
	const key = "pgrank poll"

	w, ok := conn.PgConn().CustomData()[key].(*walReader)
	if !ok {
		w = &walReader{conn: conn, refused: make(map[string]bool)}
		conn.PgConn().CustomData()[key] = w
	}
	return w
}

// try leaves dest alone if the query is refused. The connection must not be in a transaction.
func (w *walReader) try(ctx context.Context, query string, dest any) error {
	if w.refused[query] {
		return nil
	}
	err := w.conn.QueryRow(ctx, query).Scan(dest)
	if w.refused[query] = database.Refused(err); err == nil || w.refused[query] {
		return nil
	}
	return fmt.Errorf("find where the WAL stands: %w", err)
}

// timeline returns "" if the server does not tell.
func (w *walReader) timeline(ctx context.Context) (timeline string, err error) {
	err = w.try(ctx, timelineSQL, &timeline)
	return timeline, err
}

// end returns zero if the server does not tell.
func (w *walReader) end(ctx context.Context, standby bool) (end logical.LSN, err error) {
	if standby {
		err = w.try(ctx, replayedSQL, &end)
	} else {
		err = w.try(ctx, insertedSQL, &end)
	}
	return end, err
}

// pastCommits returns a position past every commit that a snapshot sees, or zero if the server refuses.
// It writes a message for that, unless the last one is past the same commits. So an idle source stays idle.
func (w *walReader) pastCommits(ctx context.Context, snapshot string) (logical.LSN, error) {
	if snapshot != w.messageAfter {
		if err := w.try(ctx, messageSQL, &w.message); err != nil {
			return 0, err
		}
		w.messageAfter = snapshot
	}
	return w.message, nil
}
