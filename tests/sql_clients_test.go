package tests

import (
	"database/sql"
	"math"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/lib/pq"
)

const leagueTable = `
	CREATE TABLE players (id integer PRIMARY KEY, league text, score smallint NOT NULL, joined date NOT NULL, name text NOT NULL);
	INSERT INTO players VALUES
		(1, 'gold', 50, '2024-01-01', 'ann'), (2, 'gold', 40, '2024-01-02', 'bob'), (3, 'gold', 40, '2024-01-02', 'cy'),
		(4, 'gold', 30, '2024-01-03', 'di'), (5, 'gold', 10, '2024-01-04', 'ed'), (6, NULL, 99, '2024-01-05', 'flo')`

var leagueBoard = definition{name: "board", table: "players", key: "id", selects: "name", partitionBy: "league", orderBy: "score DESC, joined"}

// newLeague returns an installation whose index `board` is built, and which no daemon follows yet.
func newLeague(t *testing.T) *env {
	t.Helper()
	e := newEnv(t)
	e.source.exec(leagueTable)
	e.create(leagueBoard)
	e.run("run", "--once")
	return e
}

// Drivers differ in how they type parameters, so each function is called through each.
func TestDrivers(t *testing.T) {
	t.Parallel()
	e := newLeague(t)
	connector, err := pq.NewConnector(e.target.url)
	must(t, err)
	libpq := sql.OpenDB(connector)
	defer libpq.Close()

	type result interface{ Scan(...any) error }
	drivers := map[string]func(query string, args []any) result{
		"lib/pq": func(query string, args []any) result { return libpq.QueryRowContext(t.Context(), query, args...) },
	}
	for _, mode := range []pgx.QueryExecMode{pgx.QueryExecModeCacheStatement, pgx.QueryExecModeExec, pgx.QueryExecModeSimpleProtocol} {
		drivers["pgx, "+mode.String()] = func(query string, args []any) result {
			return e.target.pool.QueryRow(t.Context(), query, append([]any{mode}, args...)...)
		}
	}

	const ranks = `SELECT coalesce(string_agg(concat_ws(':', name, rank, dense_rank, row_number), ' '), '') FROM board.`
	const scalar = `SELECT coalesce(v::text, 'NULL') FROM board.`
	day := time.Date(2024, 1, 3, 0, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		start, byPosition, byName string
		args                      []any
		want                      string
	}{
		{ranks, `rank_of($1)`, `rank_of(id => $1)`, []any{3}, "cy:2:2:3"},
		{ranks, `rank_of($1)`, `rank_of(id => $1)`, []any{int64(math.MaxInt64)}, ""},
		{ranks, `top($1, $2)`, `top(n => $2, league => $1)`, []any{"gold", 2}, "ann:1:1:1 bob:2:2:2"},
		{ranks, `top($1, $2)`, `top(n => $2, league => $1)`, []any{nil, int64(math.MaxInt64)}, "flo:1:1:1"},
		{ranks, `by_rank($1, $2, $3)`, `by_rank(last => $3, first => $2, league => $1)`, []any{"gold", 3, 4}, "cy:2:2:3 di:4:3:4"},
		{ranks, `by_rank($1, $2, $3, $4)`, `by_rank($1, $2, $3, kind => $4)`, []any{"gold", 2, 3, "rank"}, "bob:2:2:2 cy:2:2:3"},
		{ranks, `by_rank($1, $2, $3, $4, $5, $6)`, `by_rank(league => $1, first => $2, last => $3, reverse => $6, max_rows => $5, kind => $4)`,
			[]any{"gold", nil, 3, "dense_rank", 2, true}, "di:4:3:4 cy:2:2:3"},
		{ranks, `by_value($1, $2, $3)`, `by_value(high => $3, low => $2, league => $1)`, []any{"gold", 11, 39}, "di:4:3:4"},
		{ranks, `by_value($1, $2, $3, $4, $5)`, `by_value(league => $1, low => $2, high => $3, reverse => $5, max_rows => $4)`,
			[]any{"gold", nil, 1 << 40, 1, true}, "ed:5:4:5"},
		{ranks, `around($1, $2)`, `around(n => $2, id => $1)`, []any{5, 1}, "di:4:3:4 ed:5:4:5"},
		{ranks, `around($1, $2)`, `around(n => $2, id => $1)`, []any{6, int64(math.MaxInt64)}, "flo:1:1:1"},
		{ranks, `percentile($1, $2)`, `percentile(fraction => $2, league => $1)`, []any{"gold", 0.5}, "cy:2:2:3"},
		{scalar, `rank_for($1, $2, $3) v`, `rank_for(joined => $3, score => $2, league => $1) v`, []any{"gold", 40, day}, "4"},
		{scalar, `rank_for($1, $2, $3) v`, `rank_for(joined => $3, score => $2, league => $1) v`, []any{"gold", -1 << 40, nil}, "6"},
		{scalar, `size($1) v`, `size(league => $1) v`, []any{"gold"}, "5"},
		{scalar, `count_between($1, $2, $3) v`, `count_between(high => $3, low => $2, league => $1) v`, []any{"gold", 30, 40}, "3"},
		{scalar, `percent_rank_of($1) v`, `percent_rank_of(id => $1) v`, []any{4}, "0.75"},
		{scalar, `cume_dist_of($1) v`, `cume_dist_of(id => $1) v`, []any{2}, "0.6"},
		{scalar, `cume_dist_of($1) v`, `cume_dist_of(id => $1) v`, []any{nil}, "NULL"},
		{ranks, `by_key WHERE id = $1`, `ranked WHERE id = $1`, []any{4}, "di:4:3:4"},
	} {
		for name, query := range drivers {
			for _, call := range []string{c.byPosition, c.byName} {
				var got string
				if err := query(c.start+call, c.args).Scan(&got); err != nil || got != c.want {
					t.Errorf("%s: %s with %v gave %q, %v; want %q", name, call, c.args, got, err, c.want)
				}
			}
		}
	}

	for name, query := range drivers {
		var rank, denseRank, rowNumber int64
		var id, score int
		var player string
		var league sql.NullString
		var joined time.Time
		must(t, query(`SELECT * FROM board.rank_of($1)`, []any{4}).Scan(&rank, &denseRank, &rowNumber, &id, &player, &league, &score, &joined))
		if rank != 4 || denseRank != 3 || rowNumber != 4 || id != 4 || player != "di" || league.String != "gold" || score != 30 || !joined.Equal(day) {
			t.Errorf("%s scanned %v", name, []any{rank, denseRank, rowNumber, id, player, league, score, joined})
		}
	}

	e.start()
	for _, call := range []string{`CALL pgrank.sync()`, `CALL pgrank.sync(timeout => '1min')`} {
		_, err = libpq.ExecContext(t.Context(), `UPDATE players SET score = score + 100 WHERE id = $1`, 5)
		must(t, err)
		_, err = libpq.ExecContext(t.Context(), call)
		must(t, err)
		e.compareRanks(leagueBoard)
	}
}
