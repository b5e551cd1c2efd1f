package logical

import (
	"context"
	"net"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

const (
	gatherPause = 4 * time.Millisecond
	// busyReads is more than a few small transactions take, so that a quiet stream is never delayed.
	busyReads = 16
	// A server that sends floodBytes during one pause is working through a backlog, and pauses would slow it.
	// So a respite without pauses follows. It starts short, as most backlogs are, and doubles while the flood lasts.
	floodBytes      = 12 << 10
	shortestRespite = 16 * time.Millisecond
	longestRespite  = 500 * time.Millisecond
)

// A gatheringConn lets the messages of a busy stream gather in the socket, and reads many at once. The server
// sends each message by itself, and waking for each costs far more than decoding it.
//
// It must lie beneath TLS, since only there does a short read mean that the socket is empty.
type gatheringConn struct {
	net.Conn
	emptied  bool // by the latest read
	paused   bool // when the socket was last empty
	gathered int  // bytes read since then
	quick    int  // reads in a row that waited for less than a pause

	respite     time.Duration // after the latest pause
	respiteEnds time.Time
}

func gathering(dial pgconn.DialFunc) pgconn.DialFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return &gatheringConn{Conn: conn}, nil
	}
}

func (c *gatheringConn) Read(p []byte) (int, error) {
	if c.emptied {
		c.pauseIfBusy()
	}
	began := time.Now()
	n, err := c.Conn.Read(p)
	c.emptied, c.gathered, c.quick = n < len(p), c.gathered+n, min(c.quick+1, busyReads)
	if time.Since(began) > gatherPause {
		c.quick = 0
	}
	return n, err
}

func (c *gatheringConn) pauseIfBusy() {
	switch {
	case c.paused && c.gathered >= floodBytes:
		c.respite = min(max(2*c.respite, shortestRespite), longestRespite)
		c.respiteEnds = time.Now().Add(c.respite)
	case c.paused:
		c.respite = 0
	}
	c.paused, c.gathered = c.quick >= busyReads && time.Now().After(c.respiteEnds), 0
	if c.paused {
		sleepUnwoken(c.Conn, gatherPause)
	}
}
