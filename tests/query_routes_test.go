package tests

import (
	"slices"
	"strings"
	"testing"

	"github.com/pgrank/pgrank/internal/route"
)

// boardOf ranks a query that has the columns id and score.
func boardOf(name, sql string) definition {
	return definition{name: name, sql: sql, key: "id", outputs: "id, score", orderBy: "score DESC NULLS LAST"}
}

// The random history shows that routes are right. This shows where they end.
func TestWhatCostsTheWholeQuery(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newEnv(t)
	e.source.exec(contest + `; CREATE TYPE tier AS ENUM ('gold'); ALTER TABLE users ADD tier tier; ALTER TABLE teams ADD tier tier`)
	e.run("run", "--once")
	conn := e.target.connect()
	const sums = `SELECT user_id AS id, sum(points) AS score FROM solves `
	const users = `SELECT DISTINCT u.id FROM users u `
	for sql, want := range map[string]string{
		sums + `WHERE at >= date_trunc('month', now()) GROUP BY 1`:                                          "",
		sums + `WHERE points > (SELECT avg(points) FROM bonuses) GROUP BY 1`:                                "bonuses",
		sums + `WHERE user_id NOT IN (SELECT user_id FROM bans) GROUP BY 1`:                                 "bans",
		sums + `WHERE at > now() - points * interval '1 day' GROUP BY 1`:                                    "",
		sums + `JOIN tasks t ON t.id = task_id AND at > now() - value * interval '1 day' GROUP BY 1`:        "clock",
		sums + `WHERE EXISTS (SELECT FROM bans WHERE expires_at > now()) GROUP BY 1`:                        "bans clock",
		sums + `JOIN (SELECT id FROM users ORDER BY id LIMIT 3) u ON u.id = user_id GROUP BY 1`:             "solves users",
		sums + `JOIN users u ON u.country::int = user_id GROUP BY 1`:                                        "users",
		`SELECT s.user_id AS id, 1 AS score FROM users u LEFT JOIN solves s ON s.user_id = u.id GROUP BY 1`: "solves users",
		`SELECT lower(country) AS id, count(*) AS score FROM users GROUP BY 1`:                              "",
		`SELECT t.id, count(*) AS score FROM users u LEFT JOIN teams t ON t.id = team_id GROUP BY 1`:        "teams users",

		sums + `WHERE at > now() - (30 || ' days')::interval GROUP BY 1`:                  "",
		sums + `WHERE at > now() - 1.5 * interval '1 day' GROUP BY 1`:                     "",
		sums + `WHERE at > greatest(now() - interval '30 days', '2020-01-01') GROUP BY 1`: "",
		sums + `WHERE at > (SELECT now() - interval '30 days') GROUP BY 1`:                "",
		sums + `WHERE at > (SELECT now() WHERE now() > '2020-01-01') GROUP BY 1`:          "clock",
		sums + `, (SELECT now() AS since) c WHERE at > since GROUP BY 1`:                  "clock",
		sums + `WHERE tstzrange(at, NULL) @> now() GROUP BY 1`:                            "clock",
		sums + `JOIN users u ON u.country = user_id::text GROUP BY 1`:                     "users",

		users + `JOIN solves s ON s.id = (SELECT max(id) FROM solves WHERE user_id = u.id)`:                      "",
		`SELECT DISTINCT (at AT TIME ZONE 'UTC')::date AS id FROM solves`:                                        "",
		`SELECT DISTINCT at::date AS id FROM solves`:                                                             "solves",
		users + `JOIN solves s ON s.id = (SELECT max(id) FROM solves)`:                                           "solves",
		users + `JOIN teams t ON t.tier = u.tier`:                                                                "teams",
		`SELECT DISTINCT u.tier AS id FROM users u JOIN teams t ON t.tier = u.tier`:                              "",
		users + `JOIN bonuses b ON u.id IN (b.user_id, b.task_id)`:                                               "bonuses",
		users + `JOIN (SELECT user_id FROM bonuses UNION ALL SELECT task_id FROM bonuses) b ON b.user_id = u.id`: "",
	} {
		tx, err := conn.Begin(t.Context())
		must(t, err)
		_, err = tx.Exec(t.Context(), `SELECT pgrank.create_index('board', order_by => 'id', key => 'id', query => $1)`, sql)
		must(t, err)
		costs, err := route.Costs(t.Context(), conn, "board")
		must(t, err)
		must(t, tx.Rollback(t.Context()))

		var whole []string
		for _, cost := range costs {
			if name := strings.TrimPrefix(cost.Table, "public."); cost.Whole && name == "" {
				whole = append(whole, "clock")
			} else if cost.Whole {
				whole = append(whole, name)
			}
		}
		if slices.Sort(whole); strings.Join(whole, " ") != want {
			t.Errorf("%q cost the whole query, want %q, in %s", whole, want, sql)
		}
	}
}

const (
	fillContest = `
		INSERT INTO teams SELECT id, 'a', true FROM generate_series(1, 400) id;
		INSERT INTO users SELECT id, 'a', false, 1 + id % 400 FROM generate_series(1, 2000) id;
		INSERT INTO tasks SELECT id, 1, id % 7 FROM generate_series(1, 5000) id;
		INSERT INTO solves SELECT id, 1 + id % 2000, 1 + id % 4999, 1, now() FROM generate_series(1, 10000) id;
		INSERT INTO bonuses SELECT id, 1 + id % 2000, 1, id % 5 FROM generate_series(1, 4000) id`
	pointsByTeam = `
		WITH points AS (
			SELECT s.user_id, sum(t.value) AS points FROM solves s JOIN tasks t ON t.id = s.task_id GROUP BY 1
			UNION ALL SELECT user_id, sum(points) FROM bonuses GROUP BY 1)
		SELECT u.team_id AS id, sum(p.points) AS score FROM users u JOIN points p ON p.user_id = u.id GROUP BY 1`
)

// The index is built on empty tables, so its plans and statistics have to follow them as they grow.
func TestOneKeyReadsOnlyItsOwnRows(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e, board := newEnv(t), boardOf("board", pointsByTeam)
	e.source.exec(contest)
	daemon := e.follow(board)
	e.source.exec(fillContest)
	e.catchUp()
	e.compareRanks(board)
	daemon.Stop()

	conn := e.target.connect()
	_, err := conn.Exec(t.Context(), `BEGIN; INSERT INTO board._touched VALUES ('{7}'); SELECT board.v1__settle_query(false)`)
	must(t, err)
	var read int
	must(t, conn.QueryRow(t.Context(),
		`SELECT sum(seq_tup_read + idx_tup_fetch)::int FROM pg_stat_xact_user_tables WHERE schemaname = 'board'`).Scan(&read))
	if read < 40 || read > 400 {
		t.Errorf("a team of 5 with 35 results read %d rows", read)
	}
}

func TestBrokenRouteIsDrift(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newEnv(t)
	board := boardOf("board", `SELECT s.user_id AS id, sum(t.value) AS score FROM solves s JOIN tasks t ON t.id = s.task_id GROUP BY 1`)
	e.source.exec(contest + `;
		INSERT INTO users (id) VALUES (1), (2); INSERT INTO tasks VALUES (7, 1, 10); INSERT INTO solves VALUES (1, 1, 7), (2, 2, 7)`)
	e.buildOnce(board)
	e.target.exec(`SELECT pgrank.store_routes(name, jsonb_set(layout -> 'routes', '{inputs, 1, paths, 0, gives}', '"0"')) FROM pgrank.indexes`)
	e.source.exec(`UPDATE tasks SET value = 11`)
	e.run("run", "--once")
	if wrong := e.wrongRows(board, unchanged); len(wrong) != 4 {
		t.Fatalf("the comparison found %s, want both entries missing and extra", wrong)
	}
	e.expectDrift("board", drift{Changed: 2})
	e.compare(board)
}

// A user who is no key is read for the one whom they invited. Their bonuses are not, and would count as none.
func TestRowsOfOtherKeysRaiseNoError(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newEnv(t)
	e.source.exec(contest + `;
		CREATE FUNCTION hundred() RETURNS int LANGUAGE sql IMMUTABLE AS 'SELECT 100';
		CREATE FUNCTION share(n bigint) RETURNS bigint LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN hundred() / n; END';
		INSERT INTO users (id, invited_by) VALUES (1, 2), (2, NULL); INSERT INTO bonuses (id, user_id) VALUES (1, 1), (2, 2)`)
	board := boardOf("board", `
		WITH u AS MATERIALIZED (SELECT id, invited_by FROM users)
		SELECT * FROM (SELECT u.id, share(count(b.id)) AS score FROM u LEFT JOIN bonuses b ON b.user_id = u.id
		               WHERE u.invited_by IS NULL OR EXISTS (SELECT FROM u host WHERE host.id = u.invited_by) GROUP BY 1) s
		UNION SELECT 0, 0`)
	e.follow(board)
	e.forbidRepairs()
	e.source.exec(`INSERT INTO bonuses (id, user_id) VALUES (3, 1)`)
	e.catchUp()
	e.compareRanks(board)
}

// Each value is too long for a B-tree, and does not compress.
func TestLongValuesInJoinColumns(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newEnv(t)
	e.source.exec(`
		CREATE EXTENSION citext;
		CREATE FUNCTION long(n int) RETURNS text RETURN (SELECT string_agg(md5(n || ' ' || i), '') FROM generate_series(1, 120) i);
		CREATE TABLE posts (id int PRIMARY KEY, site int, url text, title citext, body bytea);
		CREATE TABLE votes (id int PRIMARY KEY, site int, url varchar, title citext, body bytea, v int);
		INSERT INTO posts VALUES (1, 1, long(1), long(1), long(1)::bytea), (2, 1, 'a', 'a', 'a'), (3, 1, NULL, NULL, NULL);
		INSERT INTO votes SELECT *, 1 FROM posts`)
	const joined = `SELECT p.id, sum(v.v) AS score FROM posts p JOIN votes v ON `
	boards := []definition{
		boardOf("by_url", joined+`v.url = p.url GROUP BY 1`),
		boardOf("by_title", joined+`v.title = p.title GROUP BY 1`),
		boardOf("by_body", joined+`v.body = p.body AND v.site = p.site GROUP BY 1`),
		boardOf("correlated", `SELECT id, (SELECT sum(v) FROM votes WHERE url = p.url) AS score FROM posts p`),
		boardOf("keyed", `SELECT title AS id, sum(v) AS score FROM votes WHERE id IN (2, 3, 6) GROUP BY 1`),
	}
	e.follow(boards...)
	e.forbidRepairs()
	var built []string
	for _, board := range boards {
		built = append(built, e.lastRecomputation(board.name))
	}
	for _, change := range []string{
		`INSERT INTO posts VALUES (4, 1, long(2), long(2), long(2)::bytea)`,
		`INSERT INTO votes VALUES (4, 1, long(2), upper(long(2)), long(2)::bytea, 5), (6, 1, NULL, NULL, NULL, 7)`,
		`UPDATE votes SET v = v + 1`,
	} {
		e.source.exec(change)
		e.catchUp()
		for n, board := range boards {
			e.expectAnswerAtItsClock(board)
			if e.lastRecomputation(board.name) != built[n] {
				t.Errorf("%s cost the whole query of %s", change, board.name)
			}
		}
	}
}

// The largest task and the smallest points are those of different rows.
func TestJoinOnTwoExtremes(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newEnv(t)
	e.source.exec(contest + `; INSERT INTO users (id) VALUES (1); INSERT INTO solves VALUES (1, 1, 9, 5), (2, 1, 3, 2)`)
	board := boardOf("board", `
		SELECT m.user_id AS id, count(b.id) AS score
		FROM (SELECT user_id, max(task_id) AS task_id, min(points) AS points FROM solves GROUP BY 1) m
		LEFT JOIN bonuses b USING (task_id, points) GROUP BY 1`)
	e.buildOnce(board)
	e.source.exec(`INSERT INTO bonuses VALUES (1, 7, 9, 2)`)
	e.run("run", "--once")
	e.compare(board)
}

func TestTwoRowsWithOneKeyFailTheIndex(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e, board := newEnv(t), boardOf("board", `SELECT b.user_id AS id, t.value AS score FROM bonuses b JOIN tasks t ON t.id = b.task_id`)
	e.source.exec(contest + `; INSERT INTO tasks VALUES (1, 1, 10); INSERT INTO bonuses VALUES (1, 4711, 1), (2, NULL, 1)`)
	e.follow(board)
	e.source.exec(`INSERT INTO bonuses VALUES (3, 4711, 1); DELETE FROM bonuses WHERE id = 1`)
	e.catchUp()
	e.compare(board)

	e.source.exec(`INSERT INTO bonuses VALUES (4, 4711, 1)`)
	e.waitForState("board", "failed")
	if reason := e.expectState("board", "failed"); !strings.Contains(reason, "two rows with one key") || strings.Contains(reason, "4711") {
		t.Errorf("the index failed with: %s", reason)
	}
	e.source.exec(`DELETE FROM bonuses WHERE id = 4`)
	e.run("index", "rebuild", "board")
	e.waitForState("board", "ready")
	e.compareRanks(board)
}

func TestAnyOfSeveralAnswersIsNoDrift(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newEnv(t)
	e.source.exec(contest + `; INSERT INTO bonuses SELECT id, id % 3, id, 5 FROM generate_series(1, 9) id`)
	e.buildOnce(boardOf("board", `SELECT DISTINCT ON (user_id) user_id AS id, points AS score, task_id FROM bonuses ORDER BY user_id, points DESC`))
	// The copy's rows move, so the query now meets them in another order.
	e.target.exec(`WITH gone AS (DELETE FROM board._t1_input RETURNING *) INSERT INTO board._t1_input SELECT * FROM gone ORDER BY c1 DESC`)
	if value[bool](e.target, `SELECT bool_and(a.c3 = e.c3) FROM board.v1__whole_answer(NULL) a JOIN board._entry e USING (c1)`) {
		t.Fatal("the query has given the same answer")
	}
	e.expectNoDrift()

	e.target.exec(`UPDATE board._entry SET c3 = 0 WHERE c1 = 1`)
	e.expectDrift("board", drift{Changed: 1})
}
