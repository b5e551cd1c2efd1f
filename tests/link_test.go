package tests

import (
	"regexp"
	"strings"
	"testing"
)

// linked returns the installation as one who queries its indexes on the source sees it.
func (e *env) linked() *env { return &env{t: e.t, source: e.source, target: e.source} }

func (d *database) plan(query string) string {
	d.t.Helper()
	var lines []string
	for _, r := range d.rows("EXPLAIN (VERBOSE, COSTS OFF) " + query) {
		lines = append(lines, r.String())
	}
	return strings.Join(lines, "\n")
}

func TestLinkAnswersAsTheIndexDoes(t *testing.T) {
	takesLong(t)
	needsLocalServer(t)
	t.Parallel()
	e := newSplitEnv(t)
	e.source.exec(`
		CREATE TABLE "Odd 'Laps'" (driver text PRIMARY KEY, "track %s" text, lap interval, speed float8 NOT NULL, driven date, tags text[]);
		INSERT INTO "Odd 'Laps'"
		SELECT (ARRAY['''); DROP TABLE x; --', '$body$ {{schema}} %L', E'a\\', '"(,)"', '', 'NULL', 'ünï'])[n % 7 + 1] || repeat(' ', n / 7),
		       (ARRAY['spa''s', '', NULL])[n % 3 + 1], make_interval(days => -n % 4, hours => -n % 5), n / 7.0 + 0.1, '2024-02-01'::date + n % 9,
		       ARRAY[NULL, 'NULL', n::text]
		FROM generate_series(1, 60) n`)
	laps := definition{
		name: `Fast "Laps" 100% $body$`, table: `"Odd 'Laps'"`, key: "driver", selects: "tags",
		partitionBy: `"track %s"`, orderBy: "lap DESC NULLS LAST, speed, driven",
	}
	e.fillScores("players", 200)
	e.buildOnce(laps, teamTotals)
	e.target.exec(strings.ReplaceAll(`ALTER DATABASE DB SET datestyle = 'SQL, DMY'; ALTER DATABASE DB SET extra_float_digits = -5;
		ALTER DATABASE DB SET intervalstyle = sql_standard`, "DB", e.target.name))
	e.run("link")
	e.linked().compare(laps)
	e.linked().compare(teamTotals)

	const signatures = `
		SELECT string_agg(signature, E'\n' ORDER BY signature) FROM (
			SELECT concat(proname, '(', pg_get_function_arguments(oid), ') ', pg_get_function_result(oid), ' ', provolatile)
			FROM pg_proc WHERE pronamespace = $1::text::regnamespace AND proname !~ '^(_|v[0-9]+__)'
			UNION ALL
			SELECT concat_ws(' ', relname, attnum, attname, format_type(atttypid, atttypmod), attcollation::regcollation)
			FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
			WHERE relnamespace = $1::text::regnamespace AND relname !~ '^_' AND attnum > 0) s (signature)`
	if got, want := value[string](e.source, signatures, laps.schema()), value[string](e.target, signatures, laps.schema()); got != want {
		t.Errorf("the link has\n%s\nand the index\n%s", got, want)
	}

	// Arguments do not go by the caller's settings either.
	const ranks = `SELECT count(*) FROM "Odd 'Laps'" l, SCHEMA.rank_of(l.driver) r
		WHERE r.rank = SCHEMA.rank_for(l."track %s", l.lap, l.speed, l.driven) AND (r.lap, r.speed, r.driven, r.tags) = (l.lap, l.speed, l.driven, l.tags)`
	session := e.source.connect()
	_, err := session.Exec(t.Context(), `SET datestyle = 'SQL, DMY'; SET intervalstyle = sql_standard; SET extra_float_digits = -5; SET array_nulls = off`)
	must(t, err)
	var right int
	if must(t, session.QueryRow(t.Context(), strings.ReplaceAll(ranks, "SCHEMA", laps.schema())).Scan(&right)); right != 60 {
		t.Errorf("%d of 60 rows came back right", right)
	}
}

func TestLinkLeavesTheWorkToTheTarget(t *testing.T) {
	needsLocalServer(t)
	t.Parallel()
	e := newSplitEnv(t)
	e.fillScores("players", 20000)
	e.source.exec(`CREATE TABLE friends AS SELECT n * 1000::bigint AS id FROM generate_series(1, 5) n; ANALYZE`)
	e.buildOnce(scoreboard)
	e.target.exec(`ANALYZE`)
	e.run("link", "BOARD")

	for query, remote := range map[string]string{
		`SELECT rank FROM board.by_key WHERE id = 4242`:                    `FROM board.by_key WHERE \(\(id = 4242\)\)`,
		`SELECT r.rank FROM friends f JOIN board.by_key r USING (id)`:      `FROM board.by_key WHERE .*\$1::bigint`,
		`SELECT id FROM board.ranked WHERE rank <= 10`:                     `FROM board.ranked WHERE \(\(rank <= 10\)\)`,
		`SELECT count(*) FROM board.entries JOIN board.by_key USING (id) `: `board.entries r\d INNER JOIN board.by_key`,
	} {
		if plan := e.source.plan(query); !regexp.MustCompile("Remote SQL: .*" + remote).MatchString(plan) {
			t.Errorf("%s does not run remotely as %s:\n%s", query, remote, plan)
		}
	}
	if got := value[int](e.source, `SELECT count(*) FROM board.top(10) t JOIN players p USING (id, score)`); got != 10 {
		t.Errorf("the top ten join to %d players", got)
	}

	// The target counts the rows that each session has read, at the latest when that ends.
	read := func() int {
		e.source.pool.Reset()
		e.target.waitUntil(`NOT EXISTS (SELECT FROM pg_stat_activity WHERE datname = current_database() AND application_name ^@ 'pgrank')`)
		return value[int](e.target, `SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_user_tables WHERE relid = 'board._entry'::regclass`)
	}
	before := read()
	if got := value[int](e.source, `SELECT min(row_number) FROM board.by_rank(15001, 15050)`); got != 15001 {
		t.Errorf("the page starts at %d", got)
	}
	eventually(t, "the page's reads to be counted", func() bool { return read() >= before+50 })
	if rows := read() - before; rows > 500 {
		t.Errorf("a page of 50 rows read %d entries", rows)
	}
}

func TestLinkRaisesWhatTheIndexDoes(t *testing.T) {
	takesLong(t)
	needsLocalServer(t)
	t.Parallel()
	e := newSplitEnv(t)
	e.source.exec(leagueTable)
	e.create(leagueBoard)
	e.run("link")
	e.source.cannotReadBoard(notInPrerequisiteState)
	e.run("run", "--once")
	e.source.readsBoard()
	expectWords(t, e.source.refuses(invalidParameterValue, `SELECT board.percentile('gold', 90)`), "fraction is 90", "the top tenth")
	e.source.refuses(notInPrerequisiteState, `INSERT INTO board.entries (id) VALUES (7)`)

	// A session outlives its connection to the target.
	session := e.source.connect()
	for range 2 {
		var size int
		if must(t, session.QueryRow(t.Context(), `SELECT board.size(league => 'gold')`).Scan(&size)); size != 5 {
			t.Errorf("the size is %d, want 5", size)
		}
		e.target.exec(`SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'pgrank link'`)
	}

	// A score of 50.5 must not be read as the smallint that the link was made for.
	e.source.exec(`ALTER TABLE players ALTER score TYPE numeric USING score + 0.5`)
	e.buildOnce(scoreboardOf("other", "players"))
	e.source.cannotReadBoard(notInPrerequisiteState)
	e.run("link", "other") // which leaves this one as it is
	expectWords(t, e.source.refuses(notInPrerequisiteState, `TABLE board.ranked`), "replicator link board")
	e.run("link", "board")
	e.linked().compareRanks(leagueBoard)
	e.source.exec(`SELECT other.size() FROM other.partitions`)
}

// The target orders text by a collation that stands for the source's default, and the source has no such thing.
func TestLinkAcrossLocalesAndUsersTypes(t *testing.T) {
	takesLong(t)
	needsLocalServer(t)
	t.Parallel()
	e := newEnvIn(newDatabase(t, firstServer, "TEMPLATE template0 LOCALE 'C.utf8'"), newDatabase(t, secondServer, ""))
	e.execBoth(`CREATE TYPE tier AS ENUM ('gold', 'bronze'); CREATE DOMAIN points AS numeric(6, 2) CHECK (VALUE >= 0)`)
	e.source.exec(`
		CREATE TABLE clubs (code char(4) PRIMARY KEY, tier tier, points points NOT NULL, city varchar(9) COLLATE "POSIX");
		INSERT INTO clubs SELECT chr(200 + n), (enum_range(NULL::tier))[n % 3], n % 5 / 4.0, chr(60 + n % 9) FROM generate_series(1, 30) n`)
	clubs := definition{name: "clubs", table: "clubs", key: "code", partitionBy: "tier", orderBy: "points DESC, city"}
	e.buildOnce(clubs)
	e.run("link")
	e.linked().compare(clubs)
}

func TestLinkSendsAFilterOnAKeyOfAnExtensionsType(t *testing.T) {
	needsLocalServer(t)
	t.Parallel()
	e := newSplitEnv(t)
	e.execBoth(`CREATE EXTENSION citext`)
	e.source.exec(`CREATE TABLE handles (name citext PRIMARY KEY, score int NOT NULL); INSERT INTO handles SELECT 'n' || n, n FROM generate_series(1, 50) n`)
	e.buildOnce(definition{name: "handles", table: "handles", key: "name", orderBy: "score DESC"})
	e.run("link")

	const query = `SELECT rank FROM handles.by_key WHERE name = 'N40'`
	if plan, rank := e.source.plan(query), value[int](e.source, query); rank != 11 || !regexp.MustCompile("Remote SQL: .* WHERE .*N40").MatchString(plan) {
		t.Errorf("the rank is %d, want 11, by a remote filter:\n%s", rank, plan)
	}
}
