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
	e.source.exec(contest)
	e.run("run", "--once")
	conn := e.target.connect()
	const sums = `SELECT user_id AS id, sum(points) AS score FROM solves `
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
	_, err := conn.Exec(t.Context(), `BEGIN; INSERT INTO board._touched VALUES ('{7}'); SELECT board._settle_query(false)`)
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

func TestTwoRowsWithOneKeyFailTheIndex(t *testing.T) {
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
	if value[bool](e.target, `SELECT bool_and(a.c3 = e.c3) FROM board._whole_answer(NULL) a JOIN board._entry e USING (c1)`) {
		t.Fatal("the query has given the same answer")
	}
	e.expectNoDrift()

	e.target.exec(`UPDATE board._entry SET c3 = 0 WHERE c1 = 1`)
	e.expectDrift("board", drift{Changed: 1})
}
