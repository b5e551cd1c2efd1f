package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/throwaway/pgtemp"
	"github.com/pgrank/pgrank/tests/internal/replicator"
)

// A lab gives a measurement the binary, and servers that are fresh or at rest, so that none runs
// beside the vacuums and checkpoints that another has caused.
type lab struct {
	settings
	dir           string // holds the binary
	binary        replicator.Binary
	serverVersion string // known once a server has started
	random        *rand.Rand
	runs          int64 // of pgbench, so that each draws other keys

	closers, lasting []func() error // of this measurement, and of the shared boards
	shared           map[int64]*sharedBoard
}

func newLab(ctx context.Context, s settings) (*lab, error) {
	dir, err := os.MkdirTemp("", "pgrank-bench-")
	if err != nil {
		return nil, err
	}
	binary, err := replicator.Build(ctx, dir, false)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return &lab{settings: s, dir: dir, binary: binary, shared: make(map[int64]*sharedBoard)}, nil
}

func (l *lab) close() error { return errors.Join(closeAll(l.lasting), os.RemoveAll(l.dir)) }

func (l *lab) run(ctx context.Context, m measurement) ([]result, error) {
	l.random, l.closers = rand.New(rand.NewPCG(uint64(l.seed), 0)), nil
	results, err := m.measure(ctx, l)
	return results, errors.Join(err, closeAll(l.closers))
}

func closeAll(closers []func() error) (err error) {
	for _, closer := range slices.Backward(closers) {
		err = errors.Join(err, closer())
	}
	return err
}

// A database is one connection, and where it leads.
type database struct {
	*pgx.Conn
	server *pgtemp.Server
	url    string
}

// newServer starts a server whose commits are durable, and makes a database on it.
func (l *lab) newServer(ctx context.Context) (database, error) {
	server, err := pgtemp.Start(ctx,
		"shared_buffers="+l.sharedBuffers, "work_mem=64MB", "maintenance_work_mem=256MB",
		// By default an enabled subscription can wait 5 s for its worker.
		"wal_retrieve_retry_interval=10ms")
	if err != nil {
		return database{}, err
	}
	l.closers = append(l.closers, server.Close)
	d, err := l.newDatabase(ctx, server)
	if err != nil {
		return database{}, err
	}
	// Measurements take their checkpoints themselves, before the clock starts.
	return d, d.configure(ctx, "max_wal_size = '16GB'", "checkpoint_timeout = '1h'")
}

// configure changes settings of the server, and takes a checkpoint.
func (d database) configure(ctx context.Context, settings ...string) error {
	for _, setting := range settings {
		if err := d.run(ctx, "ALTER SYSTEM SET "+setting); err != nil {
			return err
		}
	}
	return d.run(ctx, "SELECT pg_reload_conf()", "CHECKPOINT")
}

func (l *lab) newDatabase(ctx context.Context, server *pgtemp.Server) (database, error) {
	url, err := server.CreateDatabase(ctx, "")
	if err != nil {
		return database{}, err
	}
	return l.connect(ctx, database{server: server, url: url})
}

// connect opens another connection to a database.
func (l *lab) connect(ctx context.Context, d database) (database, error) {
	conn, err := pgx.Connect(ctx, d.url)
	if err != nil {
		return database{}, err
	}
	l.closers = append(l.closers, func() error { return conn.Close(ctx) })
	l.serverVersion = conn.PgConn().ParameterStatus("server_version")
	return database{conn, d.server, d.url}, nil
}

// run runs statements in order, each in a transaction of its own.
func (d database) run(ctx context.Context, statements ...string) error {
	for _, statement := range statements {
		if _, err := d.Exec(ctx, statement); err != nil {
			return fmt.Errorf("%s: %w", statement, err)
		}
	}
	return nil
}

// settle does the work that would otherwise go on in the background of a measurement.
func (d database) settle(ctx context.Context) error {
	return d.run(ctx, "VACUUM ANALYZE", "CHECKPOINT")
}

// number returns the one value of a query.
func (d database) number(ctx context.Context, query string) (n int64, err error) {
	if err := d.QueryRow(ctx, query).Scan(&n); err != nil {
		return 0, fmt.Errorf("%s: %w", query, err)
	}
	return n, nil
}

// medianOf times work a few times.
func medianOf(times int, work func() (time.Duration, error)) (time.Duration, error) {
	all := make([]time.Duration, times)
	for i := range all {
		var err error
		if all[i], err = work(); err != nil {
			return 0, err
		}
	}
	return percentile(all, 50), nil
}

// percentile sorts the durations, of which there must be some.
func percentile(all []time.Duration, nth int) time.Duration {
	slices.Sort(all)
	return all[len(all)*nth/100]
}

func timed(work func() error) (time.Duration, error) {
	began := time.Now()
	err := work()
	return time.Since(began), err
}
