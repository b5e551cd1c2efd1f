package tests

import (
	"testing"
)

func TestShowSaysHowGroupsAreKept(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newEnv(t)
	e.source.exec(gamesTable)
	for i, c := range []struct{ selects, upkeep string }{
		{"sum(points) * 3 + count(*) FILTER (WHERE points > 5) AS value, avg(points) AS mean, min(note) AS least", "incremental"},
		{"sum(points::float8) AS value", "recompute"},
		{"count(DISTINCT points) AS value", "recompute"},
	} {
		d := definition{name: "board" + itoa(i), table: "games", where: "points > 2", groupBy: "player", selects: c.selects, orderBy: "value DESC"}
		e.buildOnce(d)
		shown := e.run("index", "show", d.name).Stdout
		expectWords(t, shown, "upkeep: "+c.upkeep)
		if !value[bool](e.source, `SELECT ARRAY(SELECT r::text FROM `+d.name+`.ranked r ORDER BY r.row_number)
			= ARRAY(SELECT r::text FROM (`+shown[:len(shown)-len(";\n")]+`) r ORDER BY r.row_number)`) {
			t.Errorf("the index differs from the query that it shows:\n%s", shown)
		}
	}
}

// A term that can be NULL costs a second B-tree.
func TestTotalOfRequiredValuesNeedsOneOrder(t *testing.T) {
	t.Parallel()
	e := newEnv(t)
	e.source.exec(gamesTable)
	e.buildOnce(definition{name: "board", table: "games", groupBy: "player", selects: "sum(points * 2) AS points", orderBy: "points DESC"})
	const query = `SELECT string_agg(indexname, ' ' ORDER BY indexname) FROM pg_indexes WHERE (schemaname, tablename) = ('board', '_entry')`
	if got := value[string](e.target, query); got != "_entry_key _entry_order" {
		t.Errorf("the entries have the B-trees %s", got)
	}
}

func TestGroupFollowsItsRows(t *testing.T) {
	t.Parallel()
	e := newEnv(t)
	e.source.exec(`CREATE TABLE laps (id integer PRIMARY KEY, driver text, seconds numeric)`)
	e.follow(definition{name: "best", table: "laps", groupBy: "driver", selects: "min(seconds) AS best, sum(seconds) AS total", orderBy: "best"})
	e.forbidRepairs()

	for _, step := range []struct{ change, want string }{
		{`INSERT INTO laps VALUES (1, 'ann', 80.25), (2, 'ann', 83), (3, 'bob', 81)`, "(1,1,1,ann,80.25,163.25) (2,2,2,bob,81,81)"},
		{`DELETE FROM laps WHERE id = 1`, "(1,1,1,bob,81,81) (2,2,2,ann,83,83)"},
		{`UPDATE laps SET driver = NULL WHERE id = 3`, "(1,1,1,,81,81) (2,2,2,ann,83,83)"},
		{`UPDATE laps SET seconds = NULL WHERE id = 3`, "(1,1,1,ann,83,83) (2,2,2,,,)"},
		{`DELETE FROM laps`, ""},
	} {
		e.source.exec(step.change)
		e.catchUp()
		if got := value[string](e.target, `SELECT coalesce(string_agg(r::text, ' '), '') FROM best.top(9) r`); got != step.want {
			t.Fatalf("after %s, the index holds %s, want %s", step.change, got, step.want)
		}
	}
}

func TestIndexesOfOneTableMoveTogether(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newSplitEnv(t)
	e.fillScores("players", 300)
	e.follow(scoreboard,
		definition{name: "teams", table: "players", groupBy: "id % 5 AS team", selects: "sum(score) AS score", orderBy: "score DESC"},
		definition{name: "levels", table: "players", groupBy: "score", selects: "count(DISTINCT id) AS players", orderBy: "players"})
	e.forbidRepairs()
	e.keepScoring(300, "players")

	seen := make(map[int]bool)
	eventually(t, "many states", func() bool {
		totals := value[[]int](e.target, `SELECT ARRAY[(SELECT sum(score) FROM board.entries), (SELECT sum(score) FROM teams.entries),
			(SELECT sum(score * players) FROM levels.entries)]::bigint[]`)
		if totals[0] != totals[1] || totals[0] != totals[2] {
			t.Fatalf("one statement saw the totals %v", totals)
		}
		seen[totals[0]] = true
		return len(seen) >= 25
	})
	if ours := filter(e.listSlots(), func(s slotReport) bool { return s.Ours }); len(ours) != 1 {
		t.Errorf("our slots are %+v, want one", ours)
	}
}
