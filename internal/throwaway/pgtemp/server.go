// Package pgtemp runs a throwaway PostgreSQL server for the demo, the tests and
// the benchmarks.
//
// A server is ready for logical replication, listens on the loopback interface
// only, trusts every connection, and leaves nothing behind once closed. It runs
// as the calling user, or as nobody when that is root.
//
// A test binary that imports pgdocker may get its servers in containers instead.
// Standby, Copy, Program and Maintain are not for those: see InContainers.
package pgtemp

import (
	"context"
	"fmt"
	"net"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"
	"syscall"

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

// A Postmaster is what runs a server: a child process, or a container.
type Postmaster interface {
	// Shutdown stops the server and keeps its data. If ctx ends first, the server
	// goes on shutting down.
	Shutdown(ctx context.Context, mode Mode) error
	// Resume starts a server that has stopped, on the same port.
	Resume(ctx context.Context) error
	// Close stops the server and removes its files. It is safe to repeat.
	Close() error
}

// Server is a throwaway PostgreSQL server. It is safe for concurrent use.
type Server struct {
	Postmaster
	cluster   *cluster // nil in a container
	settings  []string
	port      int
	databases atomic.Int64 // how many CreateDatabase has named
}

// Start creates a server and waits until it accepts connections. Each setting
// is "name=value", and overrides the defaults. The server outlives ctx.
func Start(ctx context.Context, settings ...string) (*Server, error) {
	if InContainers() {
		return startContainer(ctx, slices.Concat(defaults, settings))
	}
	bin, err := Binaries()
	if err != nil {
		return nil, err
	}
	return StartFrom(ctx, bin, settings...)
}

// StartFrom is Start with the programs of one directory, which holds initdb.
func StartFrom(ctx context.Context, bin string, settings ...string) (*Server, error) {
	c, err := initdb(ctx, bin)
	if err != nil {
		return nil, err
	}
	return start(ctx, c, slices.Concat(defaults, settings))
}

func initdb(ctx context.Context, bin string) (*cluster, error) {
	return newCluster(ctx, bin, "initdb", "--username="+superuser, "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync")
}

// Standby starts a hot standby of the server, with the same settings and then these.
func (s *Server) Standby(ctx context.Context, settings ...string) (*Server, error) {
	c, err := newCluster(ctx, s.cluster.bin, "pg_basebackup", "--dbname="+s.URL("postgres"), "--write-recovery-conf", "--checkpoint=fast", "--no-sync")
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

// Program returns the path of one of the programs that came with the server, such as pg_dump.
func (s *Server) Program(name string) string { return filepath.Join(s.cluster.bin, name) }

// Maintain runs one of those programs, such as pg_resetwal, on the data of a server that has stopped.
func (s *Server) Maintain(ctx context.Context, program string, args ...string) error {
	return s.cluster.complete(ctx, program, args)
}

// FreePort returns a port on the loopback interface that was free a moment ago.
func FreePort() (int, error) {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.ParseIP(host)})
	if err != nil {
		return 0, fmt.Errorf("find a free port: %w", err)
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port, nil
}
