package tests

import (
	"encoding/json"
	"testing"

	"github.com/pgrank/pgrank/tests/internal/replicator"
)

func TestLagIsNotDrift(t *testing.T) {
	takesLong(t)
	inBothPlacements(t, func(_ *testing.T, e *env) {
		e.fillScores("players", writtenKeys)
		totals := definition{name: "totals", table: "players", groupBy: "id % 50 AS team", selects: "avg(score) AS mean", orderBy: "mean"}
		e.buildOnce(scoreboard, totals)
		e.forbidRepairs()
		// Some rows change in every statement, and one comes and goes.
		stop := e.keepWriting(
			`UPDATE players SET score = score + %[2]d WHERE id IN (1, 2, %[1]d)`,
			`UPDATE players SET id = -id, score = %[2]d WHERE abs(id) IN (3, %[1]d)`,
			`WITH gone AS (DELETE FROM players WHERE id = 0 RETURNING 1) INSERT INTO players SELECT 0, 'guest', %[1]d + %[2]d WHERE NOT EXISTS (TABLE gone)`)

		e.expectNoDrift()
		e.start()
		for range 3 {
			e.expectNoDrift()
		}
		stop()
		e.catchUp()
		e.compareRanks(scoreboard)
	})
}

// The stream leaves a large value alone when it writes the rest of its row.
func TestDriftInARowThatIsAlwaysBeingWrittenIsFound(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newEnv(t)
	e.fillScores("players", 20)
	e.source.exec(`UPDATE players SET name = ` + incompressible("id", 6400))
	e.buildOnce(scoreboard)
	e.target.exec(`UPDATE board.entries SET name = 'lost' WHERE id = 7`)
	e.start()
	e.keepWriting(`UPDATE players SET score = %[1]d + %[2]d`)
	e.expectDrift("board", drift{Changed: 1})
}

func TestRepairNeverBringsBackAnOlderRow(t *testing.T) {
	takesLong(t)
	t.Parallel()
	for _, capture := range []string{"wal", "xmin"} {
		t.Run(capture, func(t *testing.T) {
			t.Parallel()
			e, d := newEnv(t), scoreboard
			d.capture = capture
			e.fillScores("players", writtenKeys)
			e.buildOnce(d)
			e.target.exec(`
				CREATE TABLE setbacks (id bigint);
				CREATE FUNCTION record_setback() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO public.setbacks VALUES (NEW.c1); RETURN NULL; END';
				CREATE TRIGGER setback AFTER UPDATE ON board._entry FOR EACH ROW WHEN (NEW.c3 < OLD.c3) EXECUTE FUNCTION record_setback()`)
			e.start("--poll-every", "20ms", "--reconcile-every", "0")
			stop := e.keepWriting(`UPDATE players SET score = score + 1 + %[2]d WHERE id IN (1, 2, 1 + %[1]d) AND id <> 5`)

			for range 2 {
				e.target.exec(`UPDATE board.entries SET name = 'wrong' WHERE id = 5`)
				e.expectDrift("board", drift{Changed: 1})
			}
			stop()
			e.catchUp()
			e.compareRanks(d)
			if setbacks := e.target.rows(`TABLE setbacks`); len(setbacks) > 0 {
				t.Errorf("scores only rise, but those of %s fell", setbacks)
			}
		})
	}
}

// pausedCheck returns a check of three pages and a bit, which has saved two and is saving the third.
// One row of the first page is wrong, and one of the last.
func pausedCheck(t *testing.T) (*env, gate, *replicator.Process) {
	t.Helper()
	t.Parallel()
	e := newEnv(t)
	e.fillScores("players", 3*pageRows+100)
	e.buildOnce(scoreboard)
	e.target.exec(`UPDATE board.entries SET name = 'wrong' WHERE id IN (5, 30050)`)
	e.run("slot", "drop", "--yes") // or else other tests' slots would wait for the gate
	gate := e.gateWrite("pgrank.passes", "INSERT", 3)
	check, err := e.binary.Start(t.Context(), "reconcile", "--json")
	must(t, err)
	gate.waitForArrival()
	return e, gate, check
}

func resultOf(t *testing.T, check *replicator.Process, code int) reconcileResult {
	t.Helper()
	var report struct{ Results []reconcileResult }
	result := check.Wait()
	if err := json.Unmarshal([]byte(result.Stdout), &report); err != nil || result.Code != code {
		t.Fatalf("exit code %d, want %d (%v)\n%s", result.Code, code, err, result.Stderr)
	}
	return report.Results[0]
}

func TestKilledCheckGoesOnFromItsLastPage(t *testing.T) {
	takesLong(t)
	e, gate, check := pausedCheck(t)
	check.Kill()
	gate.turnAway()
	gate.open()

	e.target.exec(`UPDATE board.entries SET name = 'unseen' WHERE id = 6; CREATE TABLE interrupted AS TABLE pgrank.passes`)
	if r := e.reconcile(3)[0]; r.Resumed != 2*pageRows || r.Compared != 3*pageRows+100 || r.drift != (drift{Changed: 2}) {
		t.Errorf("the next check gave %+v", r)
	}
	for _, c := range []struct {
		why, script string
		flags       []string
	}{
		{"the last one finished", ``, nil},
		{"it was told to", `INSERT INTO pgrank.passes TABLE interrupted`, []string{"--restart"}},
		{"the last one is old", `INSERT INTO pgrank.passes TABLE interrupted; UPDATE pgrank.passes SET saved = saved - interval '2 hours'`, nil},
		{"of a repair", `INSERT INTO pgrank.passes TABLE interrupted; UPDATE pgrank.indexes SET filled_as_of = now()`, nil},
	} {
		e.target.exec(c.script)
		if r := e.reconcile(3, c.flags...)[0]; r.Resumed != 0 || r.drift != (drift{Changed: 3}) {
			t.Errorf("a check should start afresh because %s, and gave %+v", c.why, r)
		}
	}
}

func TestCheckOutlastsCutConnections(t *testing.T) {
	takesLong(t)
	e, gate, check := pausedCheck(t)
	e.source.exec(`SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'pgrank'`)
	gate.open()

	if r := resultOf(t, check, 3); r.Compared != 3*pageRows+100 || r.drift != (drift{Changed: 2}) {
		t.Errorf("the check gave %+v", r)
	}
	expectWords(t, check.Log(), "comparing the index with its table", "check interrupted; will go on")
	if pages := gate.passed(); pages != 4 {
		t.Errorf("the check went through %d pages, and the table has 4", pages)
	}
}

// To the check's snapshot, the rewritten table is empty.
func TestCheckLetsDDLThroughBetweenPages(t *testing.T) {
	e, gate, check := pausedCheck(t)
	e.source.exec(`SET LOCAL lock_timeout = '5s'; ALTER TABLE players ADD noise float DEFAULT random()`)
	gate.open()
	if r := resultOf(t, check, 3); r.Compared != 3*pageRows+100 || r.drift != (drift{Changed: 2}) {
		t.Errorf("the check gave %+v", r)
	}
}

func TestScheduledReconcileRepairsDrift(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e, polled := newEnv(t), scoreboardOf("polled", "players")
	polled.capture = "xmin"
	e.fillScores("players", 300)
	e.buildOnce(scoreboard, polled)
	states := e.logStates()
	daemon := e.start("--reconcile-every", "200ms", "--poll-every", "50ms")
	stop := e.keepWriting(`UPDATE players SET name = 'player %[1]d' WHERE id = 100 + %[2]d`)
	waitForLog(t, daemon, "found no drift")

	for _, d := range []definition{scoreboard, polled} {
		states.expect(d.name)
		e.target.exec(`DELETE FROM ` + d.name + `.entries WHERE id = 5`)
		states.waitForRepair(d.name)
	}
	stop()
	e.catchUp()
	for _, d := range []definition{scoreboard, polled} {
		e.compareRanks(d)
		e.checkTree(d)
		states.expect(d.name, "stale", "ready")
	}
	expectWords(t, daemon.Log(), `msg="found drift" index=board missing=1`)
}

func TestReconcileSaysWhatItCannotCheck(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newEnv(t)
	e.fillScores("players", 500)
	e.expectRefusal(1, []string{"reconcile"}, "no rank indexes")
	e.create(scoreboard)
	e.expectRefusal(1, []string{"reconcile", "board", "absent"}, `"absent" does not exist`)

	expectWords(t, e.exits(3, "reconcile").Stderr, "pending")
	e.run("reconcile", " Board ", "--repair")
	e.compareRanks(scoreboard)

	// What the slot has skipped is not on its way.
	e.source.exec(missedChanges)
	e.waitForIdleSlot()
	e.run("slot", "advance", "--yes")
	expectWords(t, e.exits(3, "reconcile").Stdout, "stale", "missing row (id) = ('-1')", "extra row (id) = ('99')")
	e.expectDrift("board", drift{Missing: 2, Extra: 3, Changed: 4})

	e.source.exec(`DROP TABLE players`)
	expectWords(t, e.exits(3, "reconcile").Stderr, "no longer exists")
	if r := e.reconcile(3, "--repair")[0]; r.State != "failed" {
		t.Errorf("reconcile --repair gave %+v, want a failed index", r)
	}
}
