package verify

import (
	"context"
	"errors"
	"fmt"

	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/failure"
	"github.com/pgrank/pgrank/internal/source"
	"github.com/pgrank/pgrank/internal/source/scan"
)

// SnapshotTarget opens a transaction with one snapshot on the target, and sets the subject to what that has.
func (c *Check) SnapshotTarget(ctx context.Context) error {
	if _, err := c.Conns.Target.BeginTx(ctx, source.ReadOnly); err != nil {
		return err
	}
	return c.findSubject(ctx, c.Conns.Target)
}

// EndSnapshots ends the transactions on both servers.
func (c *Check) EndSnapshots(ctx context.Context) error {
	_, ofSource := c.Conns.Source.Exec(ctx, `ROLLBACK`)
	_, ofTarget := c.Conns.Target.Exec(ctx, `ROLLBACK`)
	return errors.Join(ofSource, ofTarget)
}

// AtSlot takes a snapshot of the source at a temporary slot, which lasts as long as work. It takes the
// target's once the subject has passed that or is not ready. What the slot streams up to the subject's
// position is then exactly what lies between the two snapshots.
func (c *Check) AtSlot(ctx context.Context, work func(*source.TemporarySlot) error) error {
	slot, err := source.NewTemporarySlot(ctx, c.Source, c.Installed.Slot)
	if err != nil {
		return err
	}
	defer slot.Conn.Close()
	if _, err := slot.Snapshot(ctx, c.Log, c.Conns.Source); err != nil {
		return err
	} else if err := c.AwaitPresent(ctx); err != nil {
		return err
	} else if err := c.SnapshotTarget(ctx); err != nil {
		return err
	}
	located, err := c.Subject.Locate(ctx, c.Conns.Source, c.Installed.Publication())
	if err != nil {
		return err
	} else if c.Subject.State == catalog.Ready && (!c.Subject.Facts.Matches(located) || slot.Lineage != c.Subject.Lineage || c.Subject.Position < slot.Start) {
		return scan.ErrMoved
	}
	return work(slot)
}

// FindTables finds the subject's tables in the source's snapshot.
func (c *Check) FindTables(ctx context.Context) ([]scan.Table, error) {
	if !c.Subject.Answers() {
		return nil, failure.Fail.Wrap(fmt.Errorf("it is %s, and has no answers to check", c.Subject.State))
	}
	located, err := c.Subject.Locate(ctx, c.Conns.Source, c.Installed.Publication())
	if err != nil {
		return nil, err
	}
	for i, table := range located.Tables {
		if table.OID == 0 {
			return nil, failure.Fail.Wrap(fmt.Errorf("table %s no longer exists on the source", c.Subject.Inputs[i].Table))
		}
	}
	return scan.FindAll(ctx, c.Conns.Source, located)
}
