// Package poll finds the rows of a table that were written since an offset, with no more right than
// SELECT and no replication. It cannot find the rows that were deleted.
//
// A row is new if its xmin belongs to a transaction that the last poll's snapshot did not see. That
// alone takes a scan of the table. A stamp, which is a column that every write raises, narrows the
// scan to the rows past a floor. The floor trails behind, since a row can commit long after it was stamped.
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
	LSN     logical.LSN // the snapshot sees all that had committed when the WAL ended here
	AsOf    time.Time   // or by this time
	Horizon time.Time   // no transaction that is still open began earlier, as far as can be told

	snapshot snapshot
	taken    time.Time
	nextXID  uint64
}

// A snapshot is PostgreSQL's pg_snapshot. Its transaction IDs have 64 bits, and do not wrap.
type snapshot struct {
	Xmin, Xmax uint64
	Open       []uint64 // a standby lists none
}

// Begin opens a read-only transaction that has one snapshot.
func Begin(ctx context.Context, source *pgx.Conn, lookBack time.Duration) (pgx.Tx, Moment, error) {
	// IDs from xmax on may have been given out too, and age counts up to the next one.
	const query = `
		SELECT pg_snapshot_xmin(s), pg_snapshot_xmax(s), ARRAY(SELECT pg_snapshot_xip(s)::text::bigint),
		       pg_snapshot_xmax(s)::text::bigint + age(pg_snapshot_xmax(s)::xid), clock_timestamp()
		FROM pg_current_snapshot() s`

	rows, _ := source.Query(ctx, momentSQL, lookBack) // CollectOneRow reports the error
	m, err := pgx.CollectOneRow(rows, pgx.RowToStructByName[Moment])
	if err != nil {
		return nil, m, fmt.Errorf("look for open transactions: %w", err)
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
