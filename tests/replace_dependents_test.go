package tests

import (
	"strings"
	"testing"
)

// wider has a column more than scoreboard, and lacks its name.
var wider = definition{name: "board", table: "players", key: "id", selects: "length(name) AS letters, score * 2 AS double", orderBy: "score DESC"}

func TestViewsAndGrantsSurviveAChangeOfTheRankedRow(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newEnv(t)
	e.fillScores("players", 200)
	e.follow(scoreboard)
	role, limited := e.target.newRole("reader", ""), e.target.newRole("limited", "")
	e.run("index", "grant", "board", role)
	e.target.exec(`
		CREATE VIEW podium AS SELECT rank, id FROM board.top(3) UNION ALL SELECT rank, id FROM board.ranked WHERE row_number = 50;
		CREATE VIEW standing AS SELECT (board.rank_of(2)).rank, k.score, board.size() FROM board.by_key k WHERE id = 2;
		CREATE FUNCTION headcount() RETURNS bigint RETURN (SELECT count(*) FROM board.entries);
		CREATE TABLE prizes (id integer); CREATE POLICY leaders ON prizes USING (id IN (SELECT id FROM board.top(3)));
		GRANT SELECT ON podium, standing TO ` + role + `;
		GRANT USAGE ON SCHEMA board TO ` + limited + `; GRANT SELECT (id) ON board.ranked TO ` + limited)
	reader := e.target.as(role)
	readers := reader.keepAsking(unprepared, append([]string{`(SELECT count(*) FROM podium) = 4`, `(SELECT size FROM standing) = 200`}, wholeAnswers...)...)

	for _, d := range []definition{wider, scoreboard} {
		e.create(d, "--or-replace", "--wait")
		e.source.exec(`UPDATE players SET score = (score + id) % 101`)
		e.await("board")
		e.waitForOneVersion("board")
		e.compare(d)
		const agree = `SELECT ARRAY(SELECT (rank, id) FROM podium) = ARRAY(SELECT (rank, id) FROM board.ranked WHERE row_number IN (1, 2, 3, 50) ORDER BY row_number)
			AND (SELECT (rank, score) FROM standing) = (SELECT (rank, score) FROM board.rank_of(2)) AND headcount() = 200`
		if !value[bool](reader, agree) {
			t.Errorf("the user's views have %s and %s", reader.rows(`TABLE podium`), reader.rows(`TABLE standing`))
		}
		e.target.as(limited).exec(`SELECT id FROM board.ranked`)
		e.target.as(limited).refuses("42501", `SELECT score FROM board.ranked`)
	}
	readers.stop()

	// The views are two changes away from the objects in service, and are still looked after.
	e.expectRefusal(2, append(definition{name: "board", table: "players", orderBy: "name"}.command(), "--or-replace"), "view public.standing", `"score"`)
	e.restored().compareRanks(scoreboard)
	e.run("index", "revoke", "board", role)
	reader.refuses("42501", `TABLE podium`)
	e.expectRefusal(1, []string{"index", "drop", "board"}, "view public.")
	e.target.exec(`DROP VIEW standing`)
	e.create(definition{name: "board", table: "players", orderBy: "name"}, "--or-replace", "--wait")
	if first := value[int](e.target, `SELECT id FROM podium LIMIT 1`); first != 1 {
		t.Errorf("the podium starts with player %d, want the first by name", first)
	}
	e.target.exec(`DROP VIEW podium; DROP FUNCTION headcount; DROP TABLE prizes`)
	e.run("index", "drop", "board")
}

func TestReplacementThatWouldBreakAViewIsRefused(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newEnv(t)
	e.fillScores("players", 20)
	e.buildOnce(scoreboard)
	retyped, partitioned := scoreboard, scoreboard
	retyped.selects, partitioned.partitionBy = "length(name) AS name", "name"

	for _, c := range []struct {
		dependent   string
		replacement definition
		cause       string
	}{
		{`VIEW mine AS SELECT name FROM board.ranked`, wider, `view public.mine reads column "name"`},
		{`VIEW mine AS SELECT id FROM board.top(3) WHERE name > ''`, retyped, `view public.mine reads column "name"`},
		{`VIEW mine AS SELECT (board.rank_of(1)).name`, wider, `view public.mine reads column "name"`},
		{`MATERIALIZED VIEW mine AS TABLE board.entries`, wider, `materialized view public.mine reads column "name"`},
		{`VIEW mine AS SELECT to_json(r) FROM board.ranked r`, wider, "view public.mine uses whole rows"},
		{`VIEW mine AS SELECT to_json(r) FROM board.top(1) r`, wider, "view public.mine uses whole rows"},
		{`VIEW mine AS SELECT board.rank_of(1)::text`, wider, "view public.mine uses whole rows"},
		{`VIEW mine AS SELECT board.size()`, partitioned, "view public.mine calls size"},
		{`TABLE mine (best board.ranked)`, wider, "table public.mine uses the type ranked"},
	} {
		e.target.exec(`CREATE ` + c.dependent)
		e.expectRefusal(2, append(c.replacement.command(), "--or-replace"), c.cause)
		kind, _, _ := strings.Cut(c.dependent, " mine")
		e.target.exec(`DROP ` + kind + ` mine`)
	}
	e.waitForOneVersion("board")

	// One that is made while the replacement is built fails it.
	e.replace(wider)
	e.target.exec(`CREATE VIEW late AS SELECT name FROM board.ranked`)
	e.exits(3, "run", "--once")
	expectWords(t, value[string](e.target, `SELECT replacement_error FROM pgrank.status`), "view public.late")
	e.target.exec(`DROP VIEW late`)
	e.run("run", "--once")
	e.compare(wider)
}
