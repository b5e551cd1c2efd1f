package logical

import (
	"context"
	_ "embed" // for the queries
	"errors"
	"fmt"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5"
)

var (
	//go:embed sql/slots.sql
	slotsSQL string
	//go:embed sql/blockers.sql
	blockersSQL string
)

// Slot is the state of a logical replication slot.
type Slot struct {
	Name     string
	Plugin   string
	Database string

	Local     bool // its database is the connection's
	Active    bool // a session holds it
	Temporary bool
	Lost      bool // the server invalidated it, and it will never stream again

	Confirmed     LSN   // zero while the slot is being created
	RetainedBytes int64 // log that the slot keeps the server from removing
	LagBytes      int64 // log written past Confirmed
}

// CreateSlot creates a permanent slot for pgoutput. From PostgreSQL 17 on it is
// a failover slot, of which a standby can keep a copy.
//
// It waits for every open write transaction in the cluster, the caller's own
// included; [Blockers] names them. If ctx ends the wait, no slot is left.
func (c *Conn) CreateSlot(ctx context.Context, name string) error {
	options := "NOEXPORT_SNAPSHOT"
	if c.majorVersion() >= 17 {
		options = "(SNAPSHOT 'nothing', FAILOVER)"
	}
	_, err := c.createSlot(ctx, name, pglogrepl.CreateReplicationSlotOptions{SnapshotAction: options})
	if err != nil {
		return fmt.Errorf("create slot %q: %w", name, err)
	}
	return nil
}

func (c *Conn) createSlot(ctx context.Context, name string, options pglogrepl.CreateReplicationSlotOptions) (pglogrepl.CreateReplicationSlotResult, error) {
	if err := checkSlotName(name); err != nil {
		return pglogrepl.CreateReplicationSlotResult{}, err
	}
	options.Mode = pglogrepl.LogicalReplication
	created, err := pglogrepl.CreateReplicationSlot(ctx, c.pg, quoteIdentifier(name), "pgoutput", options)
	if err != nil {
		return created, causeOr(ctx, err)
	}
	return created, nil
}

// CopySlot makes a temporary copy of a slot, which may be in use, and returns the position that the copy
// has confirmed. The copy lasts as long as the session. It waits for no transaction.
func (c *Conn) CopySlot(ctx context.Context, original, name string) (LSN, error) {
	if err := errors.Join(checkSlotName(original), checkSlotName(name)); err != nil {
		return 0, fmt.Errorf("copy slot %q: %w", original, err)
	}
	query := fmt.Sprintf("SELECT lsn FROM pg_catalog.pg_copy_logical_replication_slot(%s, %s, true)", quoteLiteral(original), quoteLiteral(name))
	results, err := c.pg.Exec(ctx, query).ReadAll()
	if err != nil {
		return 0, fmt.Errorf("copy slot %q: %w", original, causeOr(ctx, err))
	}
	return pglogrepl.ParseLSN(string(results[0].Rows[0][0]))
}

// Blockers describes the transactions that the creation of a slot in the server
// process pid is waiting for at this moment. It never quotes a query.
func Blockers(ctx context.Context, conn *pgx.Conn, pid uint32) ([]string, error) {
	rows, _ := conn.Query(ctx, blockersSQL, pid) // CollectRows reports the error
	blockers, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return nil, fmt.Errorf("find what blocks process %d: %w", pid, err)
	}
	return blockers, nil
}

// Slots returns every logical slot of the cluster, in order of name.
func Slots(ctx context.Context, conn *pgx.Conn) ([]Slot, error) { return readSlots(ctx, conn, nil) }

// FindSlot returns the logical slot of that name, unless it is another database's.
func FindSlot(ctx context.Context, conn *pgx.Conn, name string) (slot Slot, found bool, err error) {
	slots, err := readSlots(ctx, conn, &name)
	if len(slots) == 0 {
		return Slot{}, false, err
	}
	return slots[0], true, nil
}

// readSlots asks where the log ends only if it finds a slot, since a server that cannot have one
// may refuse to tell.
func readSlots(ctx context.Context, conn *pgx.Conn, name *string) ([]Slot, error) {
	const endSQL = `
		SELECT CASE WHEN pg_catalog.pg_is_in_recovery() THEN pg_catalog.pg_last_wal_replay_lsn() ELSE pg_catalog.pg_current_wal_lsn() END`

	var end LSN
	rows, _ := conn.Query(ctx, slotsSQL, name) // CollectRows reports the error
	found, err := pgx.CollectRows(rows, pgx.RowToStructByNameLax[slotRow])
	if err == nil && len(found) > 0 {
		err = conn.QueryRow(ctx, endSQL).Scan(&end)
	}
	if err != nil {
		return nil, fmt.Errorf("list slots: %w", err)
	}
	slots := make([]Slot, len(found))
	for i, row := range found {
		row.RetainedBytes, row.LagBytes = bytesBetween(row.Restart, end), bytesBetween(row.Confirmed, end)
		slots[i] = row.Slot
	}
	return slots, nil
}

type slotRow struct {
	Slot
	Restart LSN // the oldest log that the slot needs
}

// bytesBetween returns zero from no position, or from one past the end.
func bytesBetween(from, end LSN) int64 {
	if from == 0 || from > end {
		return 0
	}
	return int64(end - from)
}

// DropSlot drops a slot if it exists. It fails with SQLSTATE 55006 while
// another session holds the slot.
func DropSlot(ctx context.Context, conn *pgx.Conn, name string) error {
	if err := checkSlotName(name); err != nil {
		return fmt.Errorf("drop slot %q: %w", name, err)
	}
	_, err := conn.Exec(ctx, "SELECT pg_catalog.pg_drop_replication_slot($1)", name)
	if err != nil && sqlState(err) != undefinedObject {
		return fmt.Errorf("drop slot %q: %w", name, err)
	}
	return nil
}

// AdvanceSlot skips a slot past all the log that is on disk, and returns its new
// position. It fails with SQLSTATE 55006 while another session holds the slot.
func AdvanceSlot(ctx context.Context, conn *pgx.Conn, name string) (LSN, error) {
	const query = `
		SELECT end_lsn
		FROM pg_catalog.pg_replication_slot_advance($1, pg_catalog.pg_current_wal_flush_lsn())`

	if err := checkSlotName(name); err != nil {
		return 0, fmt.Errorf("advance slot %q: %w", name, err)
	}
	var lsn LSN
	if err := conn.QueryRow(ctx, query, name).Scan(&lsn); err != nil {
		return 0, fmt.Errorf("advance slot %q: %w", name, err)
	}
	return lsn, nil
}
