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
	// So there is then none for floodRespite.
	floodBytes   = 12 << 10
	floodRespite = 500 * time.Millisecond
)

// A gatheringConn lets the messages of a busy stream gather in the socket, and reads many at once. The server
// sends each message by itself, and waking for each costs far more than decoding it.
//
// It must lie beneath TLS, since only there does a short read mean that the socket is empty.
type gatheringConn struct {
	net.Conn
	emptied  bool      // by the latest read
	gathered int       // bytes of the latest reads, between one empty socket and the next
	quick    int       // reads in a row that waited for less than a pause
	flooded  time.Time // when gathered last reached floodBytes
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
		c.gathered = 0
		if c.quick >= busyReads && time.Since(c.flooded) > floodRespite {
			sleepUnwoken(c.Conn, gatherPause)
		}
	}
	began := time.Now()
	n, err := c.Conn.Read(p)
	c.emptied, c.quick = n < len(p), min(c.quick+1, busyReads)
	if time.Since(began) > gatherPause {
		c.quick = 0
	}
	if c.gathered += n; c.gathered >= floodBytes {
		c.flooded = began
	}
	return n, err
}
