package tests

import (
	"strings"
	"testing"
)

const (
	invalidParameterValue  = "22023"
	notInPrerequisiteState = "55000"
	insufficientPrivilege  = "42501"
)

// boardReads reads every function and view of leagueBoard, also where the answer would be empty.
var boardReads = []string{
	`rank_of(1)`, `rank_of(-1)`, `rank_of(NULL)`, `top('gold', 3)`, `top('none', 0)`, `by_rank('gold', 1, 2)`, `by_rank('gold', 2, 1, 'rank')`,
	`by_value('gold', 1, 50)`, `around(1, 2)`, `around(-1, -1)`, `percentile('gold', 0.5)`, `rank_for('gold', 5, NULL)`, `size('gold')`,
	`count_between('gold', 1, 50)`, `percent_rank_of(1)`, `cume_dist_of(1)`,
	`entries`, `partitions`, `by_key`, `by_key WHERE id = -1`, `ranked`, `ranked WHERE league = 'none'`,
}

// boardJoins would each give rows, or leave them out, if a view with no answer passed for an empty one.
var boardJoins = []string{
	`JOIN VIEW v USING (league)`,
	`LEFT JOIN VIEW v USING (league)`,
	`FULL JOIN VIEW v USING (league)`,
	`LEFT JOIN VIEW v USING (league) WHERE v.league IS NULL`,
	`LEFT JOIN LATERAL (SELECT * FROM VIEW v WHERE v.league = wanted.league) v ON true`,
	`LEFT JOIN (VIEW v LEFT JOIN (VALUES ('gold'), ('silver')) other (league) USING (league)) USING (league)`,
	`WHERE EXISTS (SELECT FROM VIEW v WHERE v.league = wanted.league)`,
	`WHERE NOT EXISTS (SELECT FROM VIEW v WHERE v.league = wanted.league)`,
}

func (d *database) readsBoard() {
	d.t.Helper()
	for _, read := range boardReads {
		d.exec("SELECT * FROM board." + read)
	}
}

func (d *database) cannotReadBoard(sqlstate string) {
	d.t.Helper()
	for _, read := range boardReads {
		d.refuses(sqlstate, "SELECT * FROM board."+read)
		d.refuses(sqlstate, "SELECT count(*) FROM board."+read)
	}
	for _, view := range []string{"entries", "partitions", "by_key", "ranked"} {
		for _, join := range boardJoins {
			d.refuses(sqlstate, "SELECT * FROM (VALUES ('gold'), ('none')) wanted (league) "+strings.ReplaceAll(join, "VIEW", "board."+view))
		}
	}
}

func TestArgumentsOutOfRange(t *testing.T) {
	t.Parallel()
	e := newLeague(t)
	for _, call := range []string{
		`by_rank('gold', 1, 2, 'ranking')`, `by_rank('gold', 1, 2, '')`, `by_rank('gold', 1, 2, NULL)`, `by_rank('none', 2, 1, 'ntile')`,
		`percentile('gold', -0.01)`, `percentile('gold', 1.01)`, `percentile('gold', 'NaN')`, `percentile('gold', 'Infinity')`,
		`percentile('gold', NULL)`, `percentile('none', 90)`,
	} {
		e.target.refuses(invalidParameterValue, "SELECT * FROM board."+call)
	}
	expectWords(t, e.target.refuses(invalidParameterValue, `SELECT board.percentile('gold', 90)`), "from rank 1", "top tenth")

	extremes := strings.NewReplacer("MIN", "'-9223372036854775808'", "MAX", "9223372036854775807")
	for call, want := range map[string]int{
		`top('gold', 0)`: 0, `top('gold', MIN)`: 0, `top('gold', MAX)`: 5,
		`around(3, -1)`: 0, `around(3, MIN)`: 0, `around(3, MAX)`: 5, `around(MAX, 1)`: 0,
		`by_rank('gold', 6, 9)`: 0, `by_rank('gold', 3, 2)`: 0, `by_rank('gold', -5, 0)`: 0, `by_rank('gold', 3, 3, 'rank')`: 0,
		`by_rank('gold', MAX, MIN)`: 0, `by_rank('gold', MAX, MAX, 'rank')`: 0, `by_rank('gold', MIN, MIN, 'dense_rank')`: 0,
		`by_rank('gold', MIN, MAX, 'rank', MAX, true)`: 5, `by_rank('gold', 1, 5, max_rows => MIN, reverse => true)`: 0,
		`by_value('gold', 50, 10)`: 0, `by_value('gold', MAX, NULL)`: 0, `by_value('gold', MIN, MAX)`: 5, `by_value('gold', 1, 99, -1)`: 0,
	} {
		if got := len(e.target.rows("SELECT * FROM board." + extremes.Replace(call))); got != want {
			t.Errorf("%s gave %d rows, want %d", call, got, want)
		}
	}
}

func TestNoPartialAnswers(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newEnv(t)
	e.source.exec(leagueTable)
	e.create(leagueBoard)
	e.target.cannotReadBoard(notInPrerequisiteState)

	// A snapshot from before the build must not take the side tables, empty in its eyes, for the answer.
	early := e.target.connect()
	_, err := early.Exec(t.Context(), `BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM players`)
	must(t, err)
	e.run("run", "--once")
	e.target.readsBoard()
	for _, read := range boardReads {
		_, err := early.Exec(t.Context(), "SAVEPOINT s; SELECT * FROM board."+read)
		if sqlstateOf(err) != notInPrerequisiteState {
			t.Errorf("%s in an early snapshot gave %v", read, err)
		}
		_, err = early.Exec(t.Context(), "ROLLBACK TO s")
		must(t, err)
	}
	must(t, early.Close(t.Context()))

	e.run("index", "rebuild", "board")
	e.waitForState("board", "stale")
	e.compare(leagueBoard)

	// The side tables still hold entries when a value too long for a B-tree fails the index.
	e.source.exec(`UPDATE players SET league = (SELECT string_agg(md5(n::text), '') FROM generate_series(1, 400) n) WHERE id = 1`)
	e.exits(3, "run", "--once")
	e.waitForState("board", "failed")
	e.target.cannotReadBoard(notInPrerequisiteState)
}

// Whatever a session has set, a read gives the same answer, and writes nothing.
func TestReadsIgnoreTheSession(t *testing.T) {
	t.Parallel()
	e := newLeague(t)
	reader := e.target.connect()
	_, err := reader.Exec(t.Context(), `
		SET search_path = ''; SET transform_null_equals = on; SET array_nulls = off; SET standard_conforming_strings = off;
		SET enable_indexscan = off; SET enable_nestloop = off; SET plan_cache_mode = force_custom_plan;
		SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET min_parallel_table_scan_size = 0;
		SET plpgsql.variable_conflict = use_variable;
		BEGIN ISOLATION LEVEL SERIALIZABLE READ ONLY`)
	must(t, err)
	for _, read := range boardReads {
		query := "SELECT coalesce(string_agg(r::text, ' ' ORDER BY r::text), '') FROM (SELECT * FROM board." + read + ") r"
		var got string
		must(t, reader.QueryRow(t.Context(), query).Scan(&got))
		if want := value[string](e.target, query); got != want {
			t.Errorf("%s gave %s, want %s", read, got, want)
		}
	}
	if locks := e.target.rows(`SELECT relation::regclass, mode FROM pg_locks
		WHERE pid = ` + itoa(int(reader.PgConn().PID())) + ` AND locktype <> 'virtualxid' AND mode NOT IN ('AccessShareLock', 'SIReadLock')`); len(locks) > 0 {
		t.Errorf("the reader holds %s", locks)
	}
}

// A parallel plan runs the branches of a UNION ALL in any order, which would be the wrong one for a ladder.
func TestRanksHoldWhereParallelPlansAreFree(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newEnv(t)
	e.source.exec(`
		CREATE TABLE results (id integer PRIMARY KEY, wins integer NOT NULL, goals integer NOT NULL);
		INSERT INTO results SELECT g, g % 5, g * 7919 % 1009 FROM generate_series(1, 20000) g`)
	for _, setting := range []string{"parallel_setup_cost", "parallel_tuple_cost", "min_parallel_table_scan_size", "min_parallel_index_scan_size"} {
		e.target.exec("ALTER DATABASE " + identifier(e.target.name) + " SET " + setting + " = 0")
	}
	e.target.pool.Reset()
	standings := definition{name: "standings", table: "results", key: "id", orderBy: "wins, goals"}
	e.follow(standings)
	e.forbidRepairs()
	e.target.exec("VACUUM ANALYZE")
	e.compareRanks(standings)

	// These crowd a few buckets, which then split.
	e.source.exec("INSERT INTO results SELECT g, 2 + g % 2, CASE g % 2 WHEN 0 THEN 2000 + g ELSE -g END FROM generate_series(20001, 20900) g")
	e.catchUp()
	e.compareRanks(standings)
	e.run("reconcile")
}
