package tests

import (
	"net/http"
	"strings"
	"testing"
)

func TestReplacementsWaitIsShownUnderItsIndex(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newPrivateEnv(t)
	e.fillScores("players", 30)
	e.create(scoreboard)
	daemon, endpoints := e.startListening()
	e.waitForState("board", "ready")

	pid, release := e.source.hold(`SELECT pg_current_xact_id()`)
	ascending := scoreboard
	ascending.orderBy = "score"
	e.create(ascending, "--or-replace")
	e.waitForReason("board", "a transaction", "process "+pid)
	endpoints.waitFor("/readyz", http.StatusOK, `index "board" waits for a transaction`)
	e.expectNoDrift("board")
	release()

	e.target.exec(`CALL pgrank.sync('60s', '{board}')`)
	e.expectNoDrift("board")
	e.run("index", "rebuild", "board")
	e.waitForState("board", "ready")
	e.compareRanks(ascending)
	id := value[string](e.target, `SELECT (pgrank.in_service('board')).name`)
	_, metrics := endpoints.get("/metrics")
	if shown := daemon.Log() + e.run("status", "--json").Stdout + metrics; strings.Contains(shown, id) {
		t.Errorf("the ID %s is shown in:\n%s", id, shown)
	}
}

func TestReconcileStartsAgainAfterASwitch(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newEnv(t)
	e.fillScores("players", 30)
	e.follow(scoreboard)
	gate := e.gateWriteIf("pgrank.passes", "INSERT", "true")
	check, err := e.binary.Start(t.Context(), "reconcile", "board")
	must(t, err)
	gate.waitForArrival()

	e.create(definition{name: "board", table: "players", selects: "name", where: "id > 9", orderBy: "score DESC"}, "--or-replace", "--wait")
	gate.open()
	if result := check.Wait(); result.Code != 0 || !strings.Contains(result.Stderr, "a new version") {
		t.Errorf("reconcile ended with exit code %d:\n%s%s", result.Code, result.Stdout, result.Stderr)
	}
}
