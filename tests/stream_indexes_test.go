package tests

import (
	"fmt"
	"testing"
)

const publishedTables = `SELECT ARRAY(SELECT tablename::text FROM pg_publication_tables ORDER BY 1)::text`

func TestIndexesComeAndGoUnderWrites(t *testing.T) {
	takesLong(t)
	inBothPlacements(t, func(t *testing.T, e *env) {
		const rows = 1000
		e.fillScores("players", rows)
		e.fillScores("teams", rows)
		stop := e.keepScoring(rows, "players", "teams")
		e.follow(scoreboard)
		states := e.logStates()

		// One shares a table that is streaming already, and one brings its own.
		lowest := definition{name: "lowest", table: "players", key: "id", orderBy: "score", tieBreak: "name"}
		league := scoreboardOf("league", "teams")
		e.create(lowest)
		e.create(league, "--wait")
		e.waitForState("lowest", "ready")
		e.catchUp()

		e.run("index", "drop", "league")
		e.source.waitUntil(`(` + publishedTables + `) = '{players}'`)
		e.catchUp()

		// The name comes back with another meaning, and then at once with a third.
		league.orderBy = "score"
		e.create(league)
		e.run("index", "drop", "league")
		league.orderBy = "name, score DESC"
		e.create(league, "--wait")
		e.catchUp()

		stop()
		e.catchUp()
		for _, d := range []definition{scoreboard, lowest, league} {
			e.compareRanks(d)
		}
		states.expect("board")
		states.expect("lowest", "building", "ready")
		if got := value[int](e.target, `SELECT count(*) FROM state_log WHERE state IN ('stale', 'failed')`); got > 0 {
			t.Errorf("an index needed repair: %s", e.target.rows(`TABLE state_log`))
		}
		e.source.waitUntil(`(SELECT count(*) FROM pg_replication_slots WHERE database = current_database()) = 1`)
	})
}

func TestBuildBehindAnOpenTransactionHoldsUpNoOtherIndex(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newPrivateEnv(t)
	e.fillScores("players", 100)
	e.fillScores("teams", 100)
	daemon := e.follow(scoreboard)
	states := e.logStates()

	// This row is written before its table is published, so the stream will never carry it.
	blocker := e.source.connect()
	_, err := blocker.Exec(t.Context(), `BEGIN; INSERT INTO teams VALUES (1000, 'early', 1000)`)
	must(t, err)
	league := scoreboardOf("league", "teams")
	e.create(league)
	e.create(scoreboardOf("abandoned", "teams"))
	e.source.waitUntil(`EXISTS (SELECT FROM pg_locks WHERE locktype = 'transactionid' AND NOT granted)`)

	e.source.exec(`UPDATE players SET score = score * 7 % 13; UPDATE teams SET score = -score WHERE id < 50`)
	e.catchUp()
	e.compareRanks(scoreboard)
	e.target.refuses("55000", `SELECT * FROM league.top(1)`)
	e.run("index", "drop", "abandoned")
	waitForLog(t, daemon, fmt.Sprintf("process %d", blocker.PgConn().PID()))

	_, err = blocker.Exec(t.Context(), `INSERT INTO teams VALUES (1001, 'late', 1001); COMMIT`)
	must(t, err)
	e.waitForState("league", "ready")
	e.catchUp()
	e.compareRanks(league)
	states.expect("board")
	states.expect("league", "building", "ready")
}

func TestRowTooLongForABTreeFailsOneIndexOnly(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newEnv(t)
	e.fillScores("players", 100)
	byName := definition{name: "by_name", table: "players", key: "id", orderBy: "name"}
	e.follow(scoreboard, byName)
	states := e.logStates()

	e.source.exec(`UPDATE players SET score = score + 1; UPDATE players SET name = ` + incompressible("'long'", 6400) + ` WHERE id = 5`)
	e.waitForState("by_name", "failed")
	expectWords(t, e.expectState("by_name", "failed"), "index row")
	expectWords(t, e.target.refuses("55000", `SELECT * FROM by_name.top(1)`), "index row")

	e.source.exec(`DELETE FROM players WHERE id > 90`)
	e.catchUp()
	e.compareRanks(scoreboard)
	e.waitForSlotToPass(e.mark())
	e.exits(3, "status")
	e.exits(3, "run", "--once")

	// A build meets the same row, and succeeds once it is gone.
	e.run("index", "rebuild", "by_name")
	e.waitForState("by_name", "failed")
	e.source.exec(`UPDATE players SET name = 'short' WHERE id = 5`)
	e.run("index", "rebuild", "by_name")
	e.waitForState("by_name", "ready")
	e.catchUp()
	e.compareRanks(byName)
	e.compareRanks(scoreboard)
	states.expect("board")
}

func TestSecondDaemonStandsByAndTakesOver(t *testing.T) {
	t.Parallel()
	e := newEnv(t)
	e.fillScores("players", 200)
	first := e.follow(scoreboard)
	states := e.logStates()
	stop := e.keepScoring(200, "players")

	second := e.start()
	waitForLog(t, second, "standing by")
	e.run("run", "--once")
	first.Kill()
	e.catchUp()

	stop()
	e.catchUp()
	e.compareRanks(scoreboard)
	states.expect("board")
	if result := second.Stop(); result.Code != 0 {
		t.Errorf("SIGTERM gave exit code %d", result.Code)
	}
}
