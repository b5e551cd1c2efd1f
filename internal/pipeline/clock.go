package pipeline

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/logical"
)

// A clock tells what time of the source's a position stands for. Commits carry their time. Where
// there are none, it notes the time and the end of the WAL, and waits for the stream to get there.
type clock struct {
	noted time.Time
	end   logical.LSN
}

// reached returns the latest time by which all that had committed is in the batch, or zero if none is known.
func (c *clock) reached(ctx context.Context, source *pgx.Conn, b batch) (_ time.Time, err error) {
	if b.position < c.end {
		return b.latest.at, nil
	}
	earlier := c.noted
	if c.noted, c.end, err = sourceNow(ctx, source); err != nil {
		return time.Time{}, err
	}
	switch {
	case b.position >= c.end:
		return c.noted, nil
	case earlier.After(b.latest.at):
		return earlier, nil
	}
	return b.latest.at, nil
}

// sourceNow returns the time on a source that is a primary, and the end of its WAL on disk.
func sourceNow(ctx context.Context, source *pgx.Conn) (now time.Time, end logical.LSN, err error) {
	if err := source.QueryRow(ctx, `SELECT now(), pg_current_wal_flush_lsn()`).Scan(&now, &end); err != nil {
		return now, 0, fmt.Errorf("read the source's clock: %w", err)
	}
	return now, end, nil
}

func sourceTime(ctx context.Context, source *pgx.Conn) (now time.Time, err error) {
	if err := source.QueryRow(ctx, `SELECT now()`).Scan(&now); err != nil {
		return now, fmt.Errorf("read the source's clock: %w", err)
	}
	return now, nil
}
