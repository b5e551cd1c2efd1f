package stream

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/source"
	"github.com/pgrank/pgrank/logical"
)

// A clock tells what time of the source's a position stands for. Commits carry their time. Where
// there are none, it notes the time and the end of the WAL, and waits for the stream to get there.
type clock struct {
	noted time.Time
	end   logical.LSN
}

// reached returns the latest time by which all that had committed is in a load, or zero if none is known.
func (c *clock) reached(ctx context.Context, conn *pgx.Conn, b progress) (_ time.Time, err error) {
	if b.position < c.end {
		return b.latest.at, nil
	}
	earlier := c.noted
	if c.noted, c.end, err = source.WALEnd(ctx, conn); err != nil {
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
