package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"

	"github.com/pgrank/pgrank/tests/internal/replicator"
)

var (
	//go:embed sql/fill.sql
	fillSQL string
	//go:embed sql/ranks.sql
	ranksSQL string
	//go:embed sql/pages.sql
	pagesSQL string
)

// A board is the table players, and the place for its index.
type board struct {
	source, target database
	binary         replicator.Binary
	rows           int64
	application    string // the script for pgbench
}

// emptyBoard has its servers, and no table.
func (l *lab) emptyBoard(ctx context.Context, rows int64) (board, error) {
	source, err := l.newServer(ctx)
	if err != nil {
		return board{}, err
	}
	b := board{source, source, l.binary.With("PGRANK_SOURCE=" + source.url), rows, applicationSQL}
	if l.apart {
		b.target, err = l.newServer(ctx)
		b.binary = b.binary.With("PGRANK_TARGET=" + b.target.url)
	}
	return b, err
}

// newBoard fills the table. It has no rank index until build.
func (l *lab) newBoard(ctx context.Context, rows int64) (board, error) {
	b, err := l.emptyBoard(ctx, rows)
	if err == nil {
		err = l.fill(ctx, b.source, rows)
	}
	if err != nil {
		return board{}, err
	}
	return b, b.source.settle(ctx)
}

// builtBoard returns a board that is ready to read.
func (l *lab) builtBoard(ctx context.Context, rows int64) (board, error) {
	b, err := l.newBoard(ctx, rows)
	if err == nil {
		_, err = b.build(ctx)
	}
	if err != nil {
		return board{}, err
	}
	return b, b.settle(ctx)
}

// fill creates the table players, with the same rows each time.
func (l *lab) fill(ctx context.Context, d database, rows int64) error {
	if err := d.run(ctx, "CREATE TABLE players (id bigint NOT NULL, name text NOT NULL, score bigint NOT NULL)"); err != nil {
		return err
	}
	if _, err := d.Exec(ctx, fillSQL, rows, l.seed); err != nil {
		return fmt.Errorf("fill the table: %w", err)
	}
	return d.run(ctx, "ALTER TABLE players ADD PRIMARY KEY (id)")
}

func (l *lab) randomID(b board) int64 { return 1 + l.random.Int64N(b.rows) }

// settle also lets the slot go past what that wrote. It does so only once the record of running
// transactions in a later checkpoint is confirmed.
func (b board) settle(ctx context.Context) error {
	if err := b.target.settle(ctx); err != nil {
		return err
	}
	for _, statement := range []string{"VACUUM ANALYZE", "CHECKPOINT", "CHECKPOINT"} {
		if err := b.source.run(ctx, statement); err != nil {
			return err
		} else if _, err := b.catchUp(ctx); err != nil {
			return err
		}
	}
	return nil
}

// build returns the daemon's peak resident memory, as catchUp does.
func (b board) build(ctx context.Context, flags ...string) (uint64, error) {
	create := []string{"index", "create", "board", "--table", "players", "--order-by", "score DESC", "--select", "name"}
	if err := b.replicator(ctx, append(create, flags...)...); err != nil {
		return 0, err
	}
	return b.catchUp(ctx, "--memory", memoryBudget)
}

func (b board) catchUp(ctx context.Context, flags ...string) (peak uint64, _ error) {
	p, err := b.binary.Start(ctx, append([]string{"run", "--once"}, flags...)...)
	if err != nil {
		return 0, err
	}
	peak = peakMemory(p)
	if r := p.Wait(); r.Code != 0 {
		return 0, fmt.Errorf("replicator run --once: exit code %d\n%s", r.Code, r.Stderr)
	}
	return peak, nil
}

// follow starts a daemon, which is stopped with the measurement if not before, and waits until it is streaming.
func (l *lab) follow(ctx context.Context, b board, flags ...string) (*replicator.Process, error) {
	daemon, err := b.binary.Start(ctx, append([]string{"run"}, flags...)...)
	if err != nil {
		return nil, err
	}
	l.closers = append(l.closers, func() error {
		daemon.Stop()
		return nil
	})
	return daemon, b.sync(ctx)
}

// sync waits until the index has all that has been committed.
func (b board) sync(ctx context.Context) error {
	var mark string
	var reached bool
	err := b.source.QueryRow(ctx, "SELECT pg_logical_emit_message(true, 'pgrank', '')::text").Scan(&mark)
	if err == nil {
		err = b.target.QueryRow(ctx, "SELECT pgrank.wait_for($1::text::pg_lsn, '10min')", mark).Scan(&reached)
	}
	if err == nil && !reached {
		err = errors.New("the index did not catch up")
	}
	return err
}

func (b board) replicator(ctx context.Context, args ...string) error {
	r, err := b.binary.Run(ctx, args...)
	if err == nil && r.Code != 0 {
		err = fmt.Errorf("replicator %s: exit code %d\n%s", strings.Join(args, " "), r.Code, r.Stderr)
	}
	return err
}

// verify compares the index with the window function.
func (b board) verify(ctx context.Context) error {
	if err := sameRows(ctx, b.target, pagesSQL, b.source, ranksSQL); err != nil {
		return fmt.Errorf("compare the index with the window function: %w", err)
	}
	return nil
}

// sameRows compares two queries, which may run on different servers, by a digest that ignores order.
func sameRows(ctx context.Context, d database, query string, reference database, referenceQuery string) error {
	const digest = "SELECT format('%%s rows with digest %%s', count(*), sum(hashtextextended(r::text, 0))) FROM (%s) r"

	var got, want string
	if err := d.QueryRow(ctx, fmt.Sprintf(digest, query)).Scan(&got); err != nil {
		return err
	}
	if err := reference.QueryRow(ctx, fmt.Sprintf(digest, referenceQuery)).Scan(&want); err != nil {
		return err
	}
	if got != want {
		return fmt.Errorf("found %s, and not %s", got, want)
	}
	return nil
}
