package main

import (
	"context"
	_ "embed"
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

// A placement says where the side tables, or a peer's copy, live.
type placement string

const (
	inSource       placement = "in the source"
	onSecondServer placement = "on a second server"
)

// A board is the table players, and the place for its index.
type board struct {
	source, target database
	binary         replicator.Binary
}

// newBoard fills the table. It has no rank index until build.
func (l *lab) newBoard(ctx context.Context, where placement) (board, error) {
	source, err := l.newServer(ctx)
	if err != nil {
		return board{}, err
	}
	b := board{source, source, l.binary.With("PGRANK_SOURCE=" + source.url)}
	if where == onSecondServer {
		if b.target, err = l.newServer(ctx); err != nil {
			return board{}, err
		}
		b.binary = b.binary.With("PGRANK_TARGET=" + b.target.url)
	}
	if err := l.fill(ctx, source); err != nil {
		return board{}, err
	}
	return b, source.settle(ctx)
}

// builtBoard returns a board that is ready to read.
func (l *lab) builtBoard(ctx context.Context, where placement) (board, error) {
	b, err := l.newBoard(ctx, where)
	if err != nil {
		return board{}, err
	}
	if err := b.build(ctx); err != nil {
		return board{}, err
	}
	return b, b.target.settle(ctx)
}

// fill creates the table players, with the same rows each time.
func (l *lab) fill(ctx context.Context, d database) error {
	if err := d.run(ctx, "CREATE TABLE players (id bigint NOT NULL, name text NOT NULL, score bigint NOT NULL)"); err != nil {
		return err
	}
	if _, err := d.Exec(ctx, fillSQL, l.rows, l.seed); err != nil {
		return fmt.Errorf("fill the table: %w", err)
	}
	return d.run(ctx, "ALTER TABLE players ADD PRIMARY KEY (id)")
}

func (l *lab) randomID() int64 { return 1 + l.random.Int64N(l.rows) }

func (b board) build(ctx context.Context, flags ...string) error {
	create := []string{"index", "create", "board", "--table", "players", "--order-by", "score DESC", "--select", "name"}
	if err := b.replicator(ctx, append(create, flags...)...); err != nil {
		return err
	}
	return b.catchUp(ctx)
}

func (b board) catchUp(ctx context.Context) error { return b.replicator(ctx, "run", "--once") }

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
