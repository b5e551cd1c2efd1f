package tests

import (
	"testing"
)

// These tests need a source from before May 2025. Its WAL sender keeps what the catalog said to a
// transaction that was open across a change.

func newOldSenderEnv(t *testing.T) *env {
	t.Helper()
	source := newDatabase(t, serverFrom(t, oldBinaries(t)), "")
	e := newEnvIn(source, source)
	e.fillScores("teams", 20)
	e.fillScores("players", 100)
	return e
}

// createAcrossATransaction has a running daemon publish players while a transaction that wrote to it is open.
func (e *env) createAcrossATransaction() {
	e.t.Helper()
	_, commit := e.source.hold(`UPDATE players SET score = 500 WHERE id = 1`)
	e.create(scoreboard)
	e.source.waitUntil(`EXISTS (SELECT FROM pg_publication_tables WHERE tablename = 'players')`)
	commit()
	e.waitForState("board", "ready")
}

func (e *env) expectToFollow(definitions ...definition) {
	e.t.Helper()
	e.source.exec(`UPDATE players SET score = (score * 7 + id) % 101; UPDATE teams SET score = (score * 7 + id) % 101`)
	e.catchUp()
	for _, d := range definitions {
		e.compareRanks(d)
	}
}

func TestOldSenderSendsATablePublishedAcrossATransaction(t *testing.T) {
	t.Parallel()
	for _, publication := range []string{"ours", "an administrator's"} {
		t.Run(publication, func(t *testing.T) {
			t.Parallel()
			e, league := newOldSenderEnv(t), scoreboardOf("league", "teams")
			if publication != "ours" {
				e.source.exec(`CREATE PUBLICATION ranks FOR TABLE teams`)
				e.run("slot", "create", "--publication", "ranks")
			}
			daemon := e.follow(league)
			e.forbidRepairs()
			e.source.exec(`SELECT pg_copy_logical_replication_slot($1, 'earlier')`, e.slotName())
			if publication == "ours" {
				e.createAcrossATransaction()
			} else {
				_, commit := e.source.hold(`UPDATE players SET score = 500 WHERE id = 1`)
				e.source.exec(`ALTER PUBLICATION ranks ADD TABLE players`)
				commit()
				e.create(scoreboard, "--wait")
			}
			e.expectToFollow(scoreboard, league)

			// A crash can set the slot back, so that the source decodes that transaction again.
			daemon.Stop()
			e.waitForIdleSlot()
			e.source.exec(`SELECT pg_drop_replication_slot($1), pg_copy_logical_replication_slot('earlier', $1)`, e.slotName())
			e.start()
			e.expectToFollow(scoreboard, league)
		})
	}
}

func TestOldSenderPrintsEnumLabelsRenamedAcrossATransaction(t *testing.T) {
	t.Parallel()
	e := newOldSenderEnv(t)
	e.source.exec(`CREATE TYPE side AS ENUM ('home', 'away'); ALTER TABLE players ADD side side NOT NULL DEFAULT 'home'`)
	sides := definition{name: "sides", table: "players", key: "id", selects: "side", orderBy: "score"}
	e.follow(sides)
	states := e.logStates()

	_, commit := e.source.hold(`UPDATE players SET score = 500 WHERE id = 1`)
	e.source.exec(`ALTER TYPE side RENAME VALUE 'home' TO 'spare'; ALTER TYPE side RENAME VALUE 'away' TO 'home'; ALTER TYPE side RENAME VALUE 'spare' TO 'away'`)
	e.waitForState("sides", "stale")
	commit()
	states.waitForRepair("sides")
	e.expectToFollow(sides)
}

func TestOldSenderChangesThatTheReleaseLostAreRepaired(t *testing.T) {
	t.Parallel()
	e, league := newOldSenderEnv(t), scoreboardOf("league", "teams")
	old := e.released()
	daemon := old.follow(league)
	old.createAcrossATransaction()
	e.source.exec(`UPDATE players SET score = 1000 WHERE id = 2`)
	e.catchUp()
	if value[int](e.target, `SELECT id FROM board.top(1)`) == 2 {
		t.Fatal("the release lost no change, so PGRANK_TEST_OLD_PGBIN is not old enough")
	}
	daemon.Stop()
	states := e.logStates()

	for range 2 {
		e.run("run", "--once")
		e.compareRanks(scoreboard)
		if states.expect("board", "stale"); e.versionOf("board") != 2 {
			t.Fatal("the index was not replaced exactly once")
		}
	}
}
