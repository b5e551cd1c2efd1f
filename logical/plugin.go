package logical

import (
	"context"
	"fmt"

	"github.com/jackc/pglogrepl"
)

// TryPlugin fails with SQLSTATE 42501 if the setting output_plugin_libraries, which most roles may not
// read, keeps this role from using pgoutput. It begins to create a temporary slot of that name, waits for
// no transaction, and leaves no slot.
func (c *Conn) TryPlugin(ctx context.Context, slot string) error {
	if err := c.pg.Exec(ctx, "SET lock_timeout = 1").Close(); err != nil {
		return fmt.Errorf("try pgoutput: %w", causeOr(ctx, err))
	}
	_, err := c.createSlot(ctx, slot, pglogrepl.CreateReplicationSlotOptions{Temporary: true, SnapshotAction: "NOEXPORT_SNAPSHOT"})
	switch {
	case err == nil:
		err = pglogrepl.DropReplicationSlot(ctx, c.pg, quoteIdentifier(slot), pglogrepl.DropReplicationSlotOptions{})
	case sqlState(err) == lockNotAvailable: // the server loads the plugin before it waits
		err = nil
	}
	if err == nil {
		err = c.pg.Exec(ctx, "RESET lock_timeout").Close()
	}
	if err != nil {
		return fmt.Errorf("try pgoutput: %w", causeOr(ctx, err))
	}
	return nil
}
