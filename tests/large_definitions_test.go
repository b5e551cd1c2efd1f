package tests

import (
	"fmt"
	"strings"
	"testing"
)

// numberedList joins a format's texts for 0 to n-1 with commas.
func numberedList(format string, n int) string {
	items := make([]string, n)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(items, ", ")
}

// Each command keeps a core busy for seconds, so this test does not run beside the others.
func TestDefinitionsUpToTheLimitsWork(t *testing.T) {
	takesLong(t)
	e := newPrivateEnv(t) // defining these is a long transaction
	e.fillScores("players", 30)
	long := definition{name: "long", table: "players", key: "id", orderBy: "score", where: "id NOT IN (" + numberedList("%d5", 9500) + ")"}
	wide := definition{name: "wide", table: "players", key: "id", orderBy: "x499", selects: numberedList("score + %[1]d AS x%[1]d", 500)}
	if len(long.where) < 63<<10 {
		t.Fatalf("the condition has only %d bytes", len(long.where))
	}
	e.buildOnce(long, wide)
	e.source.exec(`UPDATE players SET score = score % 7`)
	e.run("run", "--once")
	e.compareRanks(long)
	e.compareRanks(wide)
}

func TestCastOnEveryItemOfAListIsLookedUpOnce(t *testing.T) {
	t.Parallel()
	e := newEnv(t)
	e.source.exec(installScript(t) + `; CREATE TABLE scores (id bigint PRIMARY KEY)`)
	session := e.source.connect()
	_, err := session.Exec(t.Context(), `BEGIN; SET LOCAL track_functions = pl;
		SELECT pgrank.plan_expression(pgrank.describe('scores'::regclass), 'id IN (`+numberedList("%d", 100)+`)')`)
	must(t, err)
	var lookUps int
	must(t, session.QueryRow(t.Context(), `SELECT calls FROM pg_stat_xact_user_functions WHERE funcname = 'gives_no_null'`).Scan(&lookUps))
	must(t, session.Close(t.Context())) // its transaction would hold up the slots of other tests
	if lookUps > 2 {
		t.Errorf("%d look-ups for one operator and one cast", lookUps)
	}
}
