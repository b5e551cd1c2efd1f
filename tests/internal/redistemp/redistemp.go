// Package redistemp runs a throwaway Redis, which listens on the loopback interface only and saves
// nothing unless it is told to.
package redistemp

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/redis/go-redis/v9"

	"github.com/pgrank/pgrank/internal/pgtemp"
)

const host = "127.0.0.1"

// Server is a redis-server.
type Server struct {
	Address string // host and port
	dir     string
	flags   []string
	cmd     *exec.Cmd // nil while it is stopped
}

// Start waits until the server answers. It lasts until it is closed, or ctx ends.
func Start(ctx context.Context, flags ...string) (*Server, error) {
	port, err := freePort()
	if err != nil {
		return nil, err
	}
	s := &Server{Address: net.JoinHostPort(host, port)}
	if s.dir, err = os.MkdirTemp("", "pgrank-redis-"); err != nil {
		return nil, err
	}
	s.flags = append([]string{"--bind", host, "--port", port, "--save", "", "--dir", s.dir}, flags...)
	if err := s.Resume(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func freePort() (string, error) {
	port, err := pgtemp.FreePort()
	return strconv.Itoa(port), err
}

// Resume starts a server that was killed, at the same address and with whatever it had saved.
func (s *Server) Resume(ctx context.Context) error {
	cmd := exec.CommandContext(ctx, "redis-server", s.flags...)
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("start Redis, which must be installed: %w", err)
	}
	s.cmd = cmd
	return s.await(ctx, "answer", func(node *redis.Client) error {
		if err := node.Ping(ctx).Err(); !redis.IsAuthError(err) {
			return err
		}
		return nil
	})
}

// await tries something on the server until it succeeds.
func (s *Server) await(ctx context.Context, what string, try func(*redis.Client) error) error {
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp4", s.Address) // which a client would take a second over
		if err != nil {
			return struct{}{}, err
		}
		defer conn.Close()
		node := redis.NewClient(&redis.Options{Addr: s.Address})
		defer node.Close()
		return struct{}{}, try(node)
	}, backoff.WithBackOff(backoff.NewConstantBackOff(20*time.Millisecond)), backoff.WithMaxElapsedTime(time.Minute))
	if err != nil {
		return fmt.Errorf("wait for Redis to %s: %w", what, err)
	}
	return nil
}

// Signal sends one to the running server.
func (s *Server) Signal(signal syscall.Signal) error { return s.cmd.Process.Signal(signal) }

// Kill ends the process, if there is one.
func (s *Server) Kill() {
	if s.cmd != nil {
		_ = s.cmd.Process.Kill() // fails only if it has ended
		_ = s.cmd.Wait()         // reports the kill
		s.cmd = nil
	}
}

// Close ends the server and removes its files.
func (s *Server) Close() error {
	s.Kill()
	return os.RemoveAll(s.dir)
}
