package tests

import (
	"net/http"
	"testing"
	"time"
)

// waitForReason waits until an index's waiting_for holds all the words, or with none until it is NULL.
func (e *env) waitForReason(name string, words ...string) {
	e.t.Helper()
	e.target.waitUntil(`(SELECT CASE WHEN $2::text[] IS NULL THEN waiting_for IS NULL ELSE (SELECT bool_and(strpos(waiting_for, w) > 0) FROM unnest($2) w) END
	                     FROM pgrank.status WHERE name = $1)`, name, words)
}

func TestStatusSaysWhatAnIndexWaitsFor(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newPrivateEnv(t, "max_replication_slots=2") // room for one build at a time
	e.fillScores("players", 20)
	e.fillScores("teams", 20)
	e.create(scoreboard)
	role := e.target.newRole("reader", "")
	e.run("index", "grant", "board", role)
	expectWords(t, value[string](e.target.as(role), `SELECT waiting_for FROM pgrank.status`), "no daemon")
	expectWords(t, e.run("status").Stdout, "board waits for a daemon")
	expectWords(t, e.target.as(role).refuses("57014", `CALL pgrank.sync('10ms')`), `index "board" is pending`, "no daemon")

	daemon, endpoints := e.startListening()
	e.waitForState("board", "ready")
	e.waitForReason("board")

	pid, release := e.source.hold(`SELECT pg_current_xact_id()`)
	e.create(scoreboardOf("league", "teams"))
	e.waitForReason("league", "a transaction", "process "+pid)
	e.create(scoreboardOf("queued", "teams"))
	e.waitForReason("queued", "its turn")
	endpoints.waitFor("/readyz", http.StatusServiceUnavailable, "process "+pid)
	e.waitForReason("board")
	release()
	e.waitForState("queued", "ready")
	e.waitForReason("league")

	pid, release = e.target.hold(`LOCK board._entry IN SHARE MODE`)
	e.source.exec(`UPDATE players SET score = score + 1`)
	e.waitForReason("board", "a lock on the target", "process "+pid)
	e.waitForReason("league")
	endpoints.waitFor("/readyz", http.StatusOK, `index "board" waits for a lock`)
	release()
	e.waitForReason("board")

	undo := e.sabotage("board._entry", "53100")
	e.source.exec(`UPDATE players SET score = score + 1`)
	e.waitForReason("board", "full disk")
	undo()
	e.catchUp()
	e.waitForReason("board")
	e.compareRanks(scoreboard)

	// Later versions have IDs that are not the index's name.
	renewed := scoreboard
	for _, renewed.orderBy = range []string{"score", "name"} {
		pid, release = e.source.hold(`SELECT pg_current_xact_id()`)
		e.replace(renewed)
		e.waitForReason("board", "a transaction", "process "+pid)
		release()
		e.await("board")
	}
	pid, release = e.target.hold(`LOCK board._v3_entry IN SHARE MODE`)
	e.source.exec(`UPDATE players SET name = name || '!'`)
	e.waitForReason("board", "a lock on the target", "process "+pid)
	release()
	e.waitForReason("board")

	daemon.Kill()
	e.waitForReason("board", "no daemon")
}

func TestStatusNamesAStandbyThatTheSlotWaitsFor(t *testing.T) {
	t.Parallel()
	if newDatabase(t, firstServer, "").version() < 17 {
		t.Skip("synchronized_standby_slots came with PostgreSQL 17")
	}
	e := newPrivateEnv(t)
	e.fillScores("players", 20)
	e.follow(scoreboard)
	e.source.exec(`SELECT pg_create_physical_replication_slot('spare', true)`)
	list := func(slots string) {
		e.source.exec(`ALTER SYSTEM SET synchronized_standby_slots = ` + literal(slots))
		e.source.exec(`SELECT pg_reload_conf()`)
	}

	list("spare")
	eventually(t, "the stream to stop", func() bool {
		return !value[bool](e.target, `SELECT pgrank.wait_for($1::text::pg_lsn, '200ms')`, e.mark())
	})
	e.waitForReason("board", "standby", "down", "spare")
	list("")
	e.catchUp()
	e.waitForReason("board")
}

func TestStatusSaysThatNothingNeedsTheSlot(t *testing.T) {
	t.Parallel()
	e := newEnv(t)
	e.fillScores("players", 5)
	e.buildOnce(scoreboard)
	e.waitForIdleSlot()
	type report struct {
		SlotUnneeded bool `json:"slot_unneeded"`
	}
	if reported[report](e, 0, "status").SlotUnneeded {
		t.Error("an index's slot is said to be unneeded")
	}
	e.target.exec(`SELECT pgrank.drop_index('board')`)
	expectWords(t, e.run("status").Stdout, "no index or cache needs it", "replicator slot drop")
}

func TestReadingATableGivesWayToDDL(t *testing.T) {
	t.Parallel()
	takesLong(t)
	for _, capture := range []string{"wal", "xmin"} {
		t.Run(capture, func(t *testing.T) {
			t.Parallel()
			e, gated := newGatedEnv(t), gatedBoard
			gated.capture = capture
			e.create(gated)
			if capture != "wal" { // a poll instead of a first build
				e.run("run", "--once")
			}
			e.source.exec(`INSERT INTO players SELECT id, repeat('x', 200), id % 101 FROM generate_series(1001, 4000) id`)
			open := e.shutGate() // so the read stands still with rows yet to send
			e.start("--memory", "1MiB")
			e.waitAtGate()

			began := time.Now()
			e.source.exec(`SET LOCAL lock_timeout = '5s'; ALTER TABLE players ADD note text`)
			t.Logf("ALTER TABLE took %s", time.Since(began))
			open()
			e.waitForState("gated", "ready")
			e.catchUp()
			e.compareRanks(gated)
		})
	}
}
