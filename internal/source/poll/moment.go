// Package poll finds the rows of a table that were written since an offset, with no more right than
// SELECT and no replication. It cannot find the rows that were deleted.
//
// A row is new if its xmin belongs to a transaction that the last poll's snapshot did not see. That
// alone takes a scan of the table. A stamp, which is a column that every write raises, narrows the
// scan to the rows past a floor. The floor trails behind, since a row can commit long after it was stamped.
//
// If the source refuses to tell where its WAL ends, a poll writes an empty message to the WAL, to get a position.
package poll

import (
	"context"
	_ "embed" // for the query
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/logical"
)

//go:embed moment.sql
var momentSQL string

// A Moment is where the source stood when a snapshot was taken.
type Moment struct {
	Lineage string      // system identifier, timeline and database
	LSN     logical.LSN // the snapshot sees all that had committed when the WAL ended here; zero if the source does not tell
	AsOf    time.Time   // or by this time
	Horizon time.Time   // no transaction that is still open began earlier, as far as can be told

	snapshot snapshot
	taken    time.Time
	nextXID  uint64
	started  time.Time // the server
	atWALEnd bool      // the server told where its WAL ended, and LSN is not that of a message
}

type serverState struct {
	System, Database       string
	Started, AsOf, Horizon time.Time
	Standby                bool
	Snapshot               string
}

// A snapshot is PostgreSQL's pg_snapshot. Its transaction IDs have 64 bits, and do not wrap.
type snapshot struct {
	Xmin uint64   `json:"Xmin"`
	Xmax uint64   `json:"Xmax"`
	Open []uint64 `json:"Open"` // a standby lists none
}

// Begin opens a read-only transaction that has one snapshot.
func Begin(ctx context.Context, source *pgx.Conn, lookBack time.Duration) (pgx.Tx, Moment, error) {
	// IDs from xmax on may have been given out too, and age counts up to the next one.
	const query = `
		SELECT pg_snapshot_xmin(s), pg_snapshot_xmax(s), ARRAY(SELECT pg_snapshot_xip(s)::text::bigint),
		       pg_snapshot_xmax(s)::text::bigint + age(pg_snapshot_xmax(s)::xid), clock_timestamp()
		FROM pg_current_snapshot() s`

	m, err := beforeSnapshot(ctx, source, lookBack)
	if err != nil {
		return nil, m, err
	}
	tx, err := source.BeginTx(ctx, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly})
	if err != nil {
		return nil, m, fmt.Errorf("take a snapshot: %w", err)
	}
	if err := tx.QueryRow(ctx, query).Scan(&m.snapshot.Xmin, &m.snapshot.Xmax, &m.snapshot.Open, &m.nextXID, &m.taken); err != nil {
		return nil, m, fmt.Errorf("take a snapshot: %w", errors.Join(err, tx.Rollback(ctx)))
	}
	return tx, m, nil
}

// beforeSnapshot reads the part of a moment that must be no later than its snapshot.
func beforeSnapshot(ctx context.Context, source *pgx.Conn, lookBack time.Duration) (Moment, error) {
	rows, _ := source.Query(ctx, momentSQL, lookBack) // CollectOneRow reports the error
	server, err := pgx.CollectOneRow(rows, pgx.RowToStructByName[serverState])
	if err != nil {
		return Moment{}, fmt.Errorf("look for open transactions: %w", err)
	}
	wal := walOf(source)
	timeline, err := wal.timeline(ctx)
	if err != nil {
		return Moment{}, err
	}
	m := Moment{
		Lineage: lineage{system: server.System, timeline: timeline, database: server.Database}.String(),
		AsOf:    server.AsOf, Horizon: server.Horizon, started: server.Started,
	}
	if m.LSN, err = wal.end(ctx, server.Standby); err != nil {
		return Moment{}, err
	}
	if m.atWALEnd = m.LSN != 0; !m.atWALEnd && !server.Standby {
		m.LSN, err = wal.pastCommits(ctx, server.Snapshot)
	}
	return m, err
}
