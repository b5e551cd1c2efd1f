// Package demo shows a live leaderboard on a throwaway PostgreSQL server. It
// ends by checking the board against the window function, and leaves nothing behind.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"golang.org/x/sync/errgroup"

	"github.com/pgrank/pgrank/internal/throwaway/pgtemp"
	"github.com/pgrank/pgrank/rank"
)

const (
	terminalPlayers = 500_000

	// Off a terminal the demo must end within 30 s, even on a busy machine. So it
	// has fewer players, and a slow start cuts the show short at plainDeadline.
	plainPlayers  = 100_000
	plainDuration = 6 * time.Second
	plainDeadline = 18 * time.Second
)

// Options says where the demo draws, and how to run the daemon.
type Options struct {
	Out io.Writer
	// Terminal redraws one frame in place. Otherwise a few plain frames follow one another.
	Terminal bool
	// Duration is how long the players play. Zero means until the context ends
	// on a terminal, and a few seconds off one.
	Duration time.Duration
	// Page is the URL at which Follow serves the boards.
	Page string
	// Follow creates the indexes in the database at url, and then runs the daemon until ctx ends.
	Follow func(ctx context.Context, url string, indexes []rank.Definition) error
}

// Run runs the demo. The end of ctx is no error: it skips to the finale, or to
// the clean-up if the board is not built yet.
func Run(ctx context.Context, o Options) error {
	began := time.Now()
	fmt.Fprintln(o.Out, "Starting a throwaway PostgreSQL on loopback.")
	// Nothing here has to outlive a crash.
	server, err := pgtemp.Start(ctx, "fsync=off", "full_page_writes=off", "jit=off", "work_mem=64MB")
	if err != nil {
		return unlessInterrupted(ctx, err)
	}
	d := demo{Options: o, url: server.URL("postgres"), began: began, players: plainPlayers}
	if o.Terminal {
		d.players = terminalPlayers
	}
	err = d.run(ctx)
	if closeErr := server.Close(); closeErr != nil {
		return errors.Join(err, closeErr)
	}
	fmt.Fprintln(o.Out, "The server is stopped and its files are removed.")
	return err
}

type demo struct {
	Options
	url     string
	began   time.Time
	players int64
}

func (d demo) run(interrupt context.Context) error {
	fmt.Fprintf(d.Out, "Filling the table players with %s rows.\n", humanize.Comma(d.players))
	if err := fill(interrupt, d.url, d.players); err != nil {
		return unlessInterrupted(interrupt, err)
	}
	fmt.Fprint(d.Out, "\n  $ replicator index create board --table players --order-by 'score DESC' --select name\n")
	fmt.Fprintf(d.Out, "  $ replicator index create league --key id --order-by 'score DESC' --query '\n      %s'\n  $ replicator run --listen %s --browse\n\n",
		strings.ReplaceAll(strings.TrimSpace(teamsSQL), "\n", "\n      "), strings.Trim(strings.TrimPrefix(d.Page, "http:"), "/"))

	// The finale needs the daemon and the connections, so an interrupt must not reach them.
	group, ctx := errgroup.WithContext(context.WithoutCancel(interrupt))
	following, stopFollowing := context.WithCancel(ctx)
	group.Go(func() error {
		err := d.Follow(following, d.url, []rank.Definition{
			{Name: "board", Table: "players", OrderBy: "score DESC", Select: "name"},
			{Name: "league", Query: teamsSQL, Key: "id", OrderBy: "score DESC"},
		})
		if err == nil {
			err = errors.New("the daemon stopped")
		}
		return unlessInterrupted(following, fmt.Errorf("follow the tables: %w", err))
	})
	group.Go(func() error {
		defer stopFollowing()
		return d.present(ctx, interrupt)
	})
	return group.Wait()
}

// present takes the demo from the first build to the finale.
func (d demo) present(ctx, interrupt context.Context) error {
	conn, err := pgx.Connect(ctx, d.url)
	if err != nil {
		return fmt.Errorf("connect to the demo's server: %w", err)
	}
	defer conn.Close(ctx)

	building := time.Now()
	for _, name := range []string{"board", "league"} {
		if err := awaitIndex(ctx, conn, name, interrupt.Done()); err != nil || interrupt.Err() != nil {
			return err
		}
	}
	fmt.Fprintf(d.Out, "The indexes were built in %.1f s. While the players play, open %s in a browser, or try:\n\n", time.Since(building).Seconds(), d.Page)
	fmt.Fprintf(d.Out, "  psql '%s' -c 'SELECT * FROM board.rank_of(%d)'\n\n", d.url, watched)

	if duration := d.duration(); duration > 0 {
		var cancel context.CancelFunc
		interrupt, cancel = context.WithTimeout(interrupt, duration)
		defer cancel()
	}
	g := game{players: d.players}
	group, playing := errgroup.WithContext(ctx)
	group.Go(func() error { return g.play(playing, d.url, interrupt.Done()) })
	group.Go(func() error { return d.show(playing, conn, &g, interrupt.Done()) })
	if err := group.Wait(); err != nil {
		return err
	}
	return finale(ctx, d.Out, conn, &g)
}

// duration returns how long to play from now, or zero for no limit.
func (d demo) duration() time.Duration {
	if d.Duration > 0 || d.Terminal {
		return d.Duration
	}
	return max(time.Second, min(plainDuration, plainDeadline-time.Since(d.began)))
}

// awaitIndex returns once an index is ready, or stop is closed.
func awaitIndex(ctx context.Context, conn *pgx.Conn, name string, stop <-chan struct{}) error {
	const undefinedTable = "42P01"

	for poll := time.Tick(50 * time.Millisecond); ; {
		var state, cause string
		err := conn.QueryRow(ctx, "SELECT state, coalesce(error, '') FROM pgrank.status WHERE name = $1", name).Scan(&state, &cause)
		pgErr, _ := errors.AsType[*pgconn.PgError](err)
		switch {
		case errors.Is(err, pgx.ErrNoRows), pgErr != nil && pgErr.Code == undefinedTable:
			// Follow has yet to create it.
		case err != nil:
			return fmt.Errorf("wait for the index: %w", err)
		case state == "failed":
			return fmt.Errorf("build the index: %s", cause)
		case state == "ready":
			return nil
		}
		select {
		case <-poll:
		case <-stop:
			return nil
		}
	}
}

// unlessInterrupted drops an error that the end of ctx explains.
func unlessInterrupted(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return nil
	}
	return err
}
