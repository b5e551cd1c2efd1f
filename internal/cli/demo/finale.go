package demo

import (
	"context"
	_ "embed"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/jackc/pgx/v5"
)

const (
	rankQuery  = "SELECT rank FROM board.rank_of($1)"
	countQuery = "SELECT 1 + count(*) FROM players WHERE score > (SELECT score FROM players WHERE id = $1)"

	timedPlayers = 101
)

//go:embed sql/compare.sql
var compareSQL string

// finale checks the board and times it. The game must have stopped.
func finale(ctx context.Context, out io.Writer, conn *pgx.Conn, g *game) error {
	fmt.Fprintln(out, "Comparing the board and the league with the window function.")
	if _, err := conn.Exec(ctx, "CALL pgrank.sync('1min')"); err != nil {
		return fmt.Errorf("wait for the last update: %w", err)
	}
	var compared, differing int64
	if err := conn.QueryRow(ctx, compareSQL).Scan(&compared, &differing); err != nil {
		return fmt.Errorf("compare the board with the window function: %w", err)
	}
	if differing > 0 {
		return fmt.Errorf("%d of %d ranks differ from the window function's", differing, compared)
	}
	fmt.Fprintf(out, "After %s updates, all %s ranks equal the window function's.\n\n", humanize.Comma(g.updates.Load()), humanize.Comma(compared))

	// An index-only scan is the best that count(*) can do.
	for _, statement := range []string{"CREATE INDEX ON players (score)", "VACUUM ANALYZE players"} {
		if _, err := conn.Exec(ctx, statement); err != nil {
			return fmt.Errorf("index the scores: %w", err)
		}
	}
	rank, err := medianLatency(ctx, conn, rankQuery, g.players)
	if err != nil {
		return err
	}
	count, err := medianLatency(ctx, conn, countQuery, g.players)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "The rank of a random player, median of %d:\n", timedPlayers)
	fmt.Fprintf(out, "  board.rank_of(id)              %7.2f ms\n", 1000*rank.Seconds())
	fmt.Fprintf(out, "  count(*) on an index of score  %7.2f ms, %.0f times as long\n\n", 1000*count.Seconds(), count.Seconds()/rank.Seconds())
	return nil
}

// medianLatency times a query for random players, the same ones at each call.
func medianLatency(ctx context.Context, conn *pgx.Conn, query string, players int64) (time.Duration, error) {
	ids := rand.New(rand.NewPCG(0, 0))
	latencies := make([]time.Duration, timedPlayers)
	for i := range latencies {
		began := time.Now()
		if _, err := conn.Exec(ctx, query, 1+ids.Int64N(players)); err != nil {
			return 0, fmt.Errorf("time a rank: %w", err)
		}
		latencies[i] = time.Since(began)
	}
	slices.Sort(latencies)
	return latencies[len(latencies)/2], nil
}
