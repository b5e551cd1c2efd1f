// Package redistemp runs a throwaway Redis, which listens on the loopback interface only and saves
// nothing unless it is told to.
package redistemp

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"

	"github.com/cenkalti/backoff/v5"

	"github.com/pgrank/pgrank/internal/throwaway/pgtemp"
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
	return onFreePorts(ctx, func() (*Server, error) { return start(ctx, flags...) })
}

// onFreePorts tries a few times, since a free port can be taken before Redis listens on it.
func onFreePorts(ctx context.Context, try func() (*Server, error)) (*Server, error) {
	return backoff.Retry(ctx, try, backoff.WithBackOff(&backoff.ZeroBackOff{}), backoff.WithMaxTries(5))
}

func start(ctx context.Context, flags ...string) (*Server, error) {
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
	output, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	cmd.Stderr = cmd.Stdout
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("start Redis, which must be installed: %w", err)
	}
	s.cmd = cmd

	// An answer on the port could be another server's, so go by the log.
	var log strings.Builder
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if strings.Contains(lines.Text(), "Ready to accept connections") {
			go func() { _, _ = io.Copy(io.Discard, output) }() // until the server ends
			return nil
		}
		fmt.Fprintln(&log, lines.Text())
	}
	s.Kill()
	return fmt.Errorf("redis-server ended before it was ready:\n%s", &log)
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
