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

	"github.com/pgrank/pgrank/internal/pgtemp"
	"github.com/pgrank/pgrank/tests/internal/replicator"
)

// A lab gives each measurement the binary and fresh servers, so that none runs
// beside the vacuums and checkpoints that another has caused.
type lab struct {
	settings
	dir           string // holds the binary
	binary        replicator.Binary
	serverVersion string // known once a server has started

	// These last for one measurement.
	random  *rand.Rand
	closers []func() error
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
	return &lab{settings: s, dir: dir, binary: binary}, nil
}

func (l *lab) close() error { return os.RemoveAll(l.dir) }

func (l *lab) run(ctx context.Context, m measurement) (results []result, err error) {
	l.random = rand.New(rand.NewPCG(uint64(l.seed), 0))
	err = l.withRows(l.rows, func(l *lab) (err error) {
		results, err = m.measure(ctx, l)
		return err
	})
	return results, err
}

// withRows runs work in a lab whose tables have that many rows, and closes what it opened.
func (l *lab) withRows(rows int64, work func(*lab) error) error {
	sized := *l
	sized.rows, sized.closers = rows, nil
	err := work(&sized)
	for _, closer := range slices.Backward(sized.closers) {
		err = errors.Join(err, closer())
	}
	l.serverVersion = sized.serverVersion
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
		// Measurements take their checkpoints themselves, before the clock starts.
		"max_wal_size=16GB", "checkpoint_timeout=1h",
		// By default an enabled subscription can wait 5 s for its worker.
		"wal_retrieve_retry_interval=10ms")
	if err != nil {
		return database{}, err
	}
	l.closers = append(l.closers, server.Close)
	return l.newDatabase(ctx, server)
}

func (l *lab) newDatabase(ctx context.Context, server *pgtemp.Server) (database, error) {
	url, err := server.CreateDatabase(ctx, "")
	if err != nil {
		return database{}, err
	}
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return database{}, err
	}
	l.closers = append(l.closers, func() error { return conn.Close(ctx) })
	l.serverVersion = conn.PgConn().ParameterStatus("server_version")
	return database{conn, server, url}, nil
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

// medianOf times work a few times.
func medianOf(times int, work func() (time.Duration, error)) (time.Duration, error) {
	all := make([]time.Duration, times)
	for i := range all {
		var err error
		if all[i], err = work(); err != nil {
			return 0, err
		}
	}
	slices.Sort(all)
	return all[times/2], nil
}

func timed(work func() error) (time.Duration, error) {
	began := time.Now()
	err := work()
	return time.Since(began), err
}
