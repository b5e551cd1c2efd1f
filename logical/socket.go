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

// silenceLimit is how long a stream waits for a byte before giving the connection up.
const silenceLimit = 60 * time.Second

// A socket is a connection taken over from pgconn, whose state and deadlines are
// shared between the two directions. Here one goroutine may read while another
// sends.
type socket struct {
	conn    net.Conn
	silence time.Duration

	ctx         context.Context // ends reading, but not sending
	unwatch     func() bool
	interrupted chan struct{} // closed once the end of ctx has reached the socket
}

func newSocket(ctx context.Context, conn net.Conn, silence time.Duration) *socket {
	s := &socket{conn: conn, silence: silence, ctx: ctx, interrupted: make(chan struct{})}
	s.unwatch = context.AfterFunc(ctx, func() {
		defer close(s.interrupted)
		_ = conn.SetReadDeadline(time.Now()) // fails only once closed
	})
	return s
}

// Read runs only when the buffer above it is empty. So the deadline is not a
// cost of each message, and counts nothing but time spent waiting for a byte.
func (s *socket) Read(p []byte) (int, error) {
	if err := s.conn.SetReadDeadline(time.Now().Add(s.silence)); err != nil {
		return 0, err
	}
	// Checked second, in case the new deadline has replaced an interruption.
	if err := s.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := s.conn.Read(p)
	if errors.Is(err, os.ErrDeadlineExceeded) && s.ctx.Err() == nil {
		err = fmt.Errorf("the server has been silent for %v: %w", s.silence, err)
	}
	return n, err
}

func (s *socket) send(message pgproto3.FrontendMessage) error {
	encoded, err := message.Encode(nil)
	if err != nil {
		return err
	}
	_, err = s.conn.Write(encoded)
	return err
}

// expire gives what remains to be done, a blocked send included, a last
// partingTimeout. It must be called once, before hangUp.
func (s *socket) expire() {
	if !s.unwatch() {
		<-s.interrupted
	}
	_ = s.conn.SetDeadline(time.Now().Add(partingTimeout)) // fails only once closed
}

// hangUp ends the session and waits for the server to close its end, which it
// does only after releasing its slots.
//
// It sends no CopyDone first: that stops the server from reading until it has
// sent the whole of the current transaction.
func (s *socket) hangUp() {
	defer s.conn.Close()

	if s.send(&pgproto3.Terminate{}) == nil {
		_, _ = io.Copy(io.Discard, s.conn) // however it ends, there is no more to do
	}
}
