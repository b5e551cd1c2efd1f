package logical

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"
)

// silenceLimit is how long a stream waits for a byte before giving the link up.
const silenceLimit = 60 * time.Second

// A link is a socket taken over from pgconn, whose state and deadlines are
// shared between the two directions. Here one goroutine may read while another
// sends.
type link struct {
	socket  net.Conn
	silence time.Duration

	ctx         context.Context // ends reading, but not sending
	unwatch     func() bool
	interrupted chan struct{} // closed once the end of ctx has reached the socket
}

func newLink(ctx context.Context, socket net.Conn, silence time.Duration) *link {
	l := &link{socket: socket, silence: silence, ctx: ctx, interrupted: make(chan struct{})}
	l.unwatch = context.AfterFunc(ctx, func() {
		defer close(l.interrupted)
		_ = socket.SetReadDeadline(time.Now()) // fails only once closed
	})
	return l
}

// Read runs only when the buffer above it is empty. So the deadline is not a
// cost of each message, and counts nothing but time spent waiting for a byte.
func (l *link) Read(p []byte) (int, error) {
	if err := l.socket.SetReadDeadline(time.Now().Add(l.silence)); err != nil {
		return 0, err
	}
	// Checked second, in case the new deadline has replaced an interruption.
	if err := l.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := l.socket.Read(p)
	if errors.Is(err, os.ErrDeadlineExceeded) && l.ctx.Err() == nil {
		err = fmt.Errorf("the server has been silent for %v: %w", l.silence, err)
	}
	return n, err
}

func (l *link) send(message pgproto3.FrontendMessage) error {
	encoded, err := message.Encode(nil)
	if err != nil {
		return err
	}
	_, err = l.socket.Write(encoded)
	return err
}

// expire gives what remains to be done, a blocked send included, a last
// partingTimeout. It must be called once, before hangUp.
func (l *link) expire() {
	if !l.unwatch() {
		<-l.interrupted
	}
	_ = l.socket.SetDeadline(time.Now().Add(partingTimeout)) // fails only once closed
}

// hangUp ends the session and waits for the server to close its end, which it
// does only after releasing its slots.
//
// It sends no CopyDone first: that stops the server from reading until it has
// sent the whole of the current transaction.
func (l *link) hangUp() {
	defer l.socket.Close()

	if l.send(&pgproto3.Terminate{}) == nil {
		_, _ = io.Copy(io.Discard, l.socket) // however it ends, there is no more to do
	}
}
