// Package source asks the source database where it stands, and takes the snapshots that a stream can go on from.
package source

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/logical"
)

// ReadOnly is a transaction that has one snapshot and writes nothing.
var ReadOnly = pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}

// Now returns the source's time.
func Now(ctx context.Context, conn *pgx.Conn) (now time.Time, err error) {
	if err := conn.QueryRow(ctx, `SELECT now()`).Scan(&now); err != nil {
		return now, fmt.Errorf("read the source's clock: %w", err)
	}
	return now, nil
}

// WALEnd returns the time on a source that is a primary, and the end of its WAL on disk.
func WALEnd(ctx context.Context, conn *pgx.Conn) (now time.Time, end logical.LSN, err error) {
	if err := conn.QueryRow(ctx, `SELECT now(), pg_current_wal_flush_lsn()`).Scan(&now, &end); err != nil {
		return now, 0, fmt.Errorf("read the source's clock: %w", err)
	}
	return now, end, nil
}

// Lineage names the history that a replication connection reads. Positions of two lineages cannot be compared.
func Lineage(ctx context.Context, conn *logical.Conn) (string, error) {
	s, err := conn.IdentifySystem(ctx)
	return fmt.Sprintf("%s/%d/%s", s.ID, s.Timeline, s.Database), err
}

// A Snapshot tells which committed transactions a query has seen.
type Snapshot struct {
	xmax uint32
	open []uint32
}

// CurrentSnapshot returns that of conn's transaction, or else a new one.
func CurrentSnapshot(ctx context.Context, conn *pgx.Conn) (s Snapshot, _ error) {
	const query = `SELECT xid(pg_snapshot_xmax(s)), ARRAY(SELECT xid(pg_snapshot_xip(s))) FROM pg_current_snapshot() s`

	if err := conn.QueryRow(ctx, query).Scan(&s.xmax, &s.open); err != nil {
		return s, fmt.Errorf("look for open transactions: %w", err)
	}
	return s, nil
}

// Sees takes the ID of a recent transaction that has committed.
func (s Snapshot) Sees(xid uint32) bool {
	return int32(xid-s.xmax) < 0 && !slices.Contains(s.open, xid)
}

// fixedMinor is the first release of each major version whose senders are right.
var fixedMinor = map[int]int{14: 18, 15: 13, 16: 9, 17: 5}

// HasOldSenders reports whether the source is a release from before May 2025. There, a WAL sender that
// decodes a transaction which was open across a change to the catalog goes on using what the catalog said
// before that change. After ADD TABLE it never sends the table's changes, and after a renamed enum label
// it prints the old one.
func HasOldSenders(ctx context.Context, conn *pgx.Conn) (bool, error) {
	var version int
	if err := conn.QueryRow(ctx, `SELECT current_setting('server_version_num')::integer`).Scan(&version); err != nil {
		return false, fmt.Errorf("read the source's version: %w", err)
	}
	return version%10000 < fixedMinor[version/10000], nil
}
