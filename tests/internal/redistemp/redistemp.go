// Package redistemp runs a throwaway Redis, which listens on the loopback interface only and stores nothing.
package redistemp

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os/exec"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// Server is a running redis-server.
type Server struct {
	Address string // host and port
	cmd     *exec.Cmd
}

// Start waits until the server accepts connections. It lasts until it is closed, or ctx ends.
func Start(ctx context.Context) (*Server, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp4", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("find a free port: %w", err)
	}
	s := &Server{Address: listener.Addr().String()}
	host, port, err := net.SplitHostPort(s.Address)
	if err := errors.Join(err, listener.Close()); err != nil {
		return nil, err
	}

	s.cmd = exec.CommandContext(ctx, "redis-server", "--bind", host, "--port", port, "--save", "")
	if err := s.cmd.Start(); err != nil {
		return nil, fmt.Errorf("start Redis, which must be installed: %w", err)
	}
	conn, err := backoff.Retry(ctx, func() (net.Conn, error) { return new(net.Dialer).DialContext(ctx, "tcp4", s.Address) },
		backoff.WithBackOff(backoff.NewConstantBackOff(10*time.Millisecond)), backoff.WithMaxElapsedTime(10*time.Second))
	if err != nil {
		return nil, errors.Join(fmt.Errorf("wait for Redis: %w", err), s.Close())
	}
	return s, conn.Close()
}

// Close ends the server.
func (s *Server) Close() error {
	err := s.cmd.Process.Kill()
	_ = s.cmd.Wait() // it reports the kill
	return err
}
