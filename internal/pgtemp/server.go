// Package pgtemp runs a throwaway PostgreSQL server for the demo, the tests and
// the benchmarks.
//
// A server is ready for logical replication, listens on the loopback interface
// only, trusts every connection, and leaves nothing behind once closed. It runs
// as the calling user, or as nobody when that is root.
package pgtemp

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/cenkalti/backoff/v5"
	"github.com/jackc/pgx/v5"
)

const host = "127.0.0.1"

var defaults = []string{
	"wal_level=logical",
	"max_replication_slots=64",
	"max_wal_senders=64",
	"max_connections=300",
}

// Mode is a way of shutting a server down.
type Mode syscall.Signal

const (
	// Fast ends every session, waits for the WAL senders and writes a checkpoint.
	Fast = Mode(syscall.SIGINT)
	// Immediate is a crash: the next start recovers from the WAL.
	Immediate = Mode(syscall.SIGQUIT)
)

// Server is a throwaway PostgreSQL server. It is safe for concurrent use.
type Server struct {
	cluster   *cluster
	settings  []string
	port      int
	databases atomic.Int64 // how many CreateDatabase has named

	mu         sync.Mutex
	postmaster *process // the latest, which may have exited
}

// Start creates a server and waits until it accepts connections. Each setting
// is "name=value", and overrides the defaults. The server outlives ctx.
func Start(ctx context.Context, settings ...string) (*Server, error) {
	c, err := newCluster(ctx, "initdb", "--username="+superuser, "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync")
	if err != nil {
		return nil, err
	}
	return start(ctx, c, slices.Concat(defaults, settings))
}

// Standby starts a hot standby of the server, with the same settings and then these.
func (s *Server) Standby(ctx context.Context, settings ...string) (*Server, error) {
	c, err := newCluster(ctx, "pg_basebackup", "--dbname="+s.URL("postgres"), "--write-recovery-conf", "--checkpoint=fast", "--no-sync")
	if err != nil {
		return nil, err
	}
	return start(ctx, c, slices.Concat(s.settings, settings))
}

// Copy starts a server on a copy of the files of one that has stopped, as from a disk's snapshot.
func (s *Server) Copy(ctx context.Context) (*Server, error) {
	c, err := s.cluster.copy()
	if err != nil {
		return nil, fmt.Errorf("copy the data directory: %w", err)
	}
	return start(ctx, c, s.settings)
}

func start(ctx context.Context, c *cluster, settings []string) (_ *Server, err error) {
	s := &Server{cluster: c, settings: settings}

	// Another process can take a free port before the server binds it. Only the
	// log's wording tells that from other failures, and those repeat quickly.
	s.postmaster, err = backoff.Retry(ctx, func() (*process, error) {
		port, err := freePort()
		if err != nil {
			return nil, err
		}
		s.port = port
		return c.serve(ctx, port, s.settings)
	}, backoff.WithBackOff(&backoff.ZeroBackOff{}), backoff.WithMaxTries(5))
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(c.dir))
	}
	return s, nil
}

// URL returns the superuser's connection string for a database.
func (s *Server) URL(database string) string {
	u := url.URL{
		Scheme:   "postgres",
		User:     url.User(superuser),
		Host:     net.JoinHostPort(host, strconv.Itoa(s.port)),
		Path:     "/" + database,
		RawQuery: "sslmode=disable",
	}
	return u.String()
}

// CreateDatabase creates a database with a fresh name and returns its URL.
// Options is SQL to follow the name in CREATE DATABASE, and may be empty.
func (s *Server) CreateDatabase(ctx context.Context, options string) (string, error) {
	name := fmt.Sprintf("db%d", s.databases.Add(1))
	conn, err := pgx.Connect(ctx, s.URL("postgres"))
	if err != nil {
		return "", fmt.Errorf("create database %s: %w", name, err)
	}
	defer conn.Close(ctx)

	if _, err := conn.Exec(ctx, "CREATE DATABASE "+name+" "+options); err != nil {
		return "", fmt.Errorf("create database %s: %w", name, err)
	}
	return s.URL(name), nil
}

// Shutdown stops the server and keeps its data. If ctx ends first, the server
// goes on shutting down.
func (s *Server) Shutdown(ctx context.Context, mode Mode) error {
	s.mu.Lock()
	postmaster := s.postmaster
	s.mu.Unlock()

	postmaster.signal(syscall.Signal(mode))
	select {
	case <-postmaster.exited:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("shut down postgres: %w", context.Cause(ctx))
	}
}

// Resume starts a server that has stopped, on the same port.
func (s *Server) Resume(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()

	if s.postmaster.running() {
		return errors.New("resume postgres: it is still running")
	}
	postmaster, err := s.cluster.serve(ctx, s.port, s.settings)
	if err != nil {
		return err
	}
	s.postmaster = postmaster
	return nil
}

// Program returns the path of one of the programs that came with the server, such as pg_dump.
func (s *Server) Program(name string) string { return filepath.Join(s.cluster.bin, name) }

// Maintain runs one of those programs, such as pg_resetwal, on the data of a server that has stopped.
func (s *Server) Maintain(ctx context.Context, program string, args ...string) error {
	return s.cluster.complete(ctx, program, args)
}

// Close stops the server and removes its files. It is safe to repeat.
func (s *Server) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()

	s.postmaster.quit()
	return os.RemoveAll(s.cluster.dir)
}

func freePort() (int, error) {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.ParseIP(host)})
	if err != nil {
		return 0, fmt.Errorf("find a free port: %w", err)
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port, nil
}
