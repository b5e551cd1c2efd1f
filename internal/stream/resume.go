package stream

import (
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/failure"
	"github.com/pgrank/pgrank/internal/source"
	"github.com/pgrank/pgrank/logical"
)

var (
	errOtherServer = errors.New("the source is no longer the server that the main stream reads")
	errMayHaveLost = failure.Repair.New("an older pgrank followed it on a release of PostgreSQL that can leave changes out")
)

// resume returns the writer of a ready consumer, if a stream from start goes on from where that consumer is.
func (m *Main) resume(ctx context.Context, conns database.Pair, claim *catalog.Claim, start logical.LSN) (Writer, error) {
	if claim.Lineage != m.Lineage {
		return nil, catalog.ErrOtherSource // before a copy of the source touches what its original stored
	}
	if m.oldSenders {
		if unverified, err := catalog.Unverified(ctx, conns.Target); err != nil {
			return nil, err
		} else if slices.Contains(unverified, claim.ID) {
			return nil, errMayHaveLost
		}
	}
	writer, err := m.resumer(claim.Consumer).Resume(ctx, conns.Target, claim)
	if err != nil {
		return nil, err
	}
	// Until the claim, a daemon that has lost the lock can still have moved the position.
	_, end, err := source.WALEnd(ctx, conns.Source)
	switch {
	case err != nil:
		return nil, err
	case claim.Position > end:
		return nil, catalog.ErrOtherSource
	case claim.Position < start:
		return nil, catalog.ErrGap
	}
	_, err = claim.CheckTables(ctx, conns, m.Publication) // a lane deals with the partitions
	return writer, err
}

// NewTemporarySlot connects to the server that the stream reads, for a slot whose name starts with the prefix.
func (m *Main) NewTemporarySlot(ctx context.Context, prefix string) (*source.TemporarySlot, error) {
	slot, err := source.NewTemporarySlot(ctx, m.Source, prefix)
	if err == nil && slot.Lineage != m.Lineage {
		slot.Conn.Close()
		return nil, errOtherServer
	}
	return slot, err
}

// Snapshot is [source.TemporarySlot.Snapshot], during which the lanes keep their transactions short. Where the
// target is on the source's server, the slot waits for those too.
func (m *Main) Snapshot(ctx context.Context, slot *source.TemporarySlot, conn *pgx.Conn) (pgx.Tx, error) {
	m.snapshots.Add(1)
	defer m.snapshots.Add(-1)
	return slot.Snapshot(ctx, m.Log, conn)
}

// CatchUp brings back a ready consumer that the stream does not feed. It reads the WAL that the main slot
// has kept for that consumer through slot, which it makes a copy of the main one, and spends.
func (m *Main) CatchUp(ctx context.Context, conns database.Pair, claim *catalog.Claim, slot *source.TemporarySlot, batchBytes int) error {
	writer, err := m.resumeOnCopy(ctx, conns, claim, slot)
	if err != nil {
		return err
	}
	return m.join(ctx, conns, writer, slot, batchBytes, Admission{})
}

// resumeOnCopy makes slot a copy of the main one, which starts where the consumer needs it to.
func (m *Main) resumeOnCopy(ctx context.Context, conns database.Pair, claim *catalog.Claim, slot *source.TemporarySlot) (Writer, error) {
	m.Positions.store(claim.ID, claim.Position)
	if err := slot.Copy(ctx, m.Slot); err != nil {
		return nil, err
	}
	writer, err := m.resume(ctx, conns, claim, slot.Start)
	slot.Start = max(slot.Start, claim.LastCommit)
	return writer, err
}
