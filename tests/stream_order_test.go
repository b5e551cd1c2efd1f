package tests

import (
	"fmt"
	"testing"
)

// Each run resumes exactly where the last one ended, whether or not the slot was told.
func TestRestartAfterEveryBatchWithInterleavedCommits(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newPrivateEnv(t)
	e.fillScores("players", 20)
	e.buildOnce(scoreboard, tally)
	e.forbidRepairs()

	early := e.source.connect()
	for i := range 5 {
		_, err := early.Exec(t.Context(), fmt.Sprintf(`BEGIN; INSERT INTO players VALUES (%d, 'written first', 3)`, 100+i))
		must(t, err)
		e.source.exec(`INSERT INTO players VALUES ($1, 'committed first', 5)`, 200+i)
		e.source.exec(`UPDATE players SET score = score * 2 WHERE id = 1`)
		e.run("run", "--once")
		e.compareRanks(tally)
		_, err = early.Exec(t.Context(), `UPDATE players SET score = score + 1 WHERE id = 1; COMMIT`)
		must(t, err)
	}
	e.run("run", "--once")
	e.compareRanks(scoreboard)
	e.compareRanks(tally)
}

func TestTwoInstallationsOnOneSourceLeaveEachOtherAlone(t *testing.T) {
	t.Parallel()
	takesLong(t)
	first := newEnv(t)
	second := newEnvIn(first.source, newDatabase(t, secondServer, ""))
	first.fillScores("players", 100)
	first.follow(scoreboard)
	first.forbidRepairs()
	second.buildOnce(scoreboard)

	first.source.exec(`UPDATE players SET score = -score WHERE id % 2 = 0`)
	second.run("run", "--once")
	second.compareRanks(scoreboard)
	second.run("uninstall", "--yes")

	first.source.exec(`DELETE FROM players WHERE id % 3 = 0`)
	first.catchUp()
	first.compareRanks(scoreboard)
}

func TestSourceCanBeDroppedOnceTheDaemonHasStopped(t *testing.T) {
	t.Parallel()
	server := privateServer(t)
	e, admin := newEnvIn(newDatabase(t, server, ""), newDatabase(t, secondServer, "")), newDatabase(t, server, "")
	e.fillScores("players", 10)
	daemon := e.follow(scoreboard)

	drop := `DROP DATABASE ` + e.source.name + ` WITH (FORCE)`
	expectWords(t, admin.refuses("55006", drop), "replication slot")
	daemon.Stop()
	e.waitForIdleSlot()
	admin.exec(drop)
	admin.waitUntil(`NOT EXISTS (SELECT FROM pg_replication_slots)`)
}
