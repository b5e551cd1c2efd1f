package logical

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5"
)

// Snapshot is the database as it stood where a slot's stream begins.
type Snapshot struct {
	Name string // as SET TRANSACTION SNAPSHOT takes it
	LSN  LSN    // the snapshot sees exactly what committed before this
}

// CreateSnapshot creates a temporary slot, which lasts as long as the session,
// and exports its snapshot, which can be imported until c's next command. It
// waits as [Conn.CreateSlot] does.
func (c *Conn) CreateSnapshot(ctx context.Context, slot string) (Snapshot, error) {
	created, err := c.createSlot(ctx, slot, pglogrepl.CreateReplicationSlotOptions{
		Temporary:      true,
		SnapshotAction: "EXPORT_SNAPSHOT",
	})
	if err != nil {
		return Snapshot{}, fmt.Errorf("create temporary slot %q: %w", slot, err)
	}
	lsn, err := pglogrepl.ParseLSN(created.ConsistentPoint)
	if err != nil {
		return Snapshot{}, fmt.Errorf("read the start of slot %q: %w", slot, err)
	}
	return Snapshot{Name: created.SnapshotName, LSN: lsn}, nil
}

// Begin opens a read-only transaction that sees the snapshot. Once open, it no
// longer depends on the connection that exported the snapshot.
func (s Snapshot) Begin(ctx context.Context, conn *pgx.Conn) (pgx.Tx, error) {
	tx, err := conn.BeginTx(ctx, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly})
	if err != nil {
		return nil, fmt.Errorf("import snapshot %s: %w", s.Name, err)
	}
	if _, err := tx.Exec(ctx, "SET TRANSACTION SNAPSHOT "+quoteLiteral(s.Name)); err != nil {
		return nil, fmt.Errorf("import snapshot %s: %w", s.Name, errors.Join(err, tx.Rollback(ctx)))
	}
	return tx, nil
}
