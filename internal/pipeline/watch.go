package pipeline

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/catalog"
)

// checkTable finds the changes to a table that the stream says nothing of. It must follow the reading
// of a batch, so that any change of definition behind that shows.
func checkTable(ctx context.Context, source *pgx.Conn, c catalog.Consumer, publication string) error {
	table, err := c.Locate(ctx, source, publication)
	if err == nil && table.Fingerprint != c.Fingerprint {
		return errTableChanged
	}
	return err
}

// awaitVisible waits until queries see the transactions, and with them whatever those did to a table's
// definition. A commit is streamed a moment sooner, or much sooner if it waits for a synchronous standby.
func (f *follower) awaitVisible(ctx context.Context, xids []uint32) error {
	const query = `SELECT xid(pg_snapshot_xmax(s)), ARRAY(SELECT xid(pg_snapshot_xip(s))) FROM pg_current_snapshot() s`

	for pause := time.Millisecond / 4; len(xids) > 0; pause = min(2*pause, pollInterval) {
		var xmax uint32
		var open []uint32
		if err := f.conns.Source.QueryRow(ctx, query).Scan(&xmax, &open); err != nil {
			return fmt.Errorf("look for open transactions: %w", err)
		}
		xids = slices.DeleteFunc(xids, func(xid uint32) bool { return int32(xid-xmax) < 0 && !slices.Contains(open, xid) })
		if len(xids) == 0 {
			break
		} else if pause == pollInterval {
			f.waits.note(f.scope, "a synchronous standby of the source to confirm a commit", 4*pollInterval)
		}
		if err := sleep(ctx, pause); err != nil {
			return err
		}
	}
	return nil
}
