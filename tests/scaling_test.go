package tests

import (
	"testing"
)

func TestReadsOnAStandbyOfTheTarget(t *testing.T) {
	takesLong(t)
	needsLocalServer(t)
	t.Parallel()
	e := newEnvIn(newDatabase(t, firstServer, ""), newDatabase(t, privateServer(t), ""))
	server := owned(t)(e.target.server.Standby(t.Context(), "hot_standby_feedback=on"))
	standby := &env{t: t, source: e.source, target: openDatabase(t, server, server.URL(e.target.name))}
	e.deepTrees()
	e.fillScores("players", 300)
	e.create(scoreboard)
	standby.target.waitUntil(`to_regclass('board.ranked') IS NOT NULL`)
	standby.target.refuses(notInPrerequisiteState, `SELECT board.size()`)

	e.follow(teamTotals)
	standby.target.waitUntil(`(SELECT count(*) FROM pgrank.status WHERE state = 'ready') = 2`)
	e.run("link", "--address", standby.target.url)

	// A position arrives with its rows, so wait_for reads your own writes there too.
	for range 3 {
		e.source.exec(`UPDATE players SET score = (score * 7 + id) % 50 WHERE id % 3 = 0; DELETE FROM players WHERE id = (SELECT min(id) FROM players)`)
		standby.catchUp()
		standby.compareRanks(scoreboard)
	}
	standby.compare(scoreboard)
	standby.compare(teamTotals)
	e.linked().compareRanks(scoreboard)
	standby.target.waitUntil(`EXISTS (SELECT FROM pg_stat_activity WHERE application_name = 'pgrank link')`)
}

func TestSeveralTargetsEachWithItsDaemon(t *testing.T) {
	takesLong(t)
	needsLocalServer(t)
	t.Parallel()
	first := newSplitEnv(t)
	second := newEnvIn(first.source, newDatabase(t, firstServer, ""))
	first.fillScores("players", 300)
	stop := first.keepScoring(300, "players")
	daemon := first.follow(scoreboard)
	second.follow(teamTotals)
	second.forbidRepairs()
	first.run("link")
	second.run("link")
	stop()

	first.catchUp()
	second.catchUp()
	first.linked().compareRanks(scoreboard)
	first.linked().compareRanks(teamTotals)

	// Neither's link can take the other's name.
	second.create(scoreboard)
	second.waitForState("board", "ready")
	second.expectRefusal(1, []string{"link", "board"}, "no link to this target")

	// One stops and is removed, and the other loses nothing.
	daemon.Stop()
	first.source.exec(`UPDATE players SET score = score + id`)
	second.catchUp()
	first.run("uninstall", "--yes")
	first.source.exec(`DELETE FROM players WHERE id % 4 = 0`)
	second.catchUp()
	second.linked().compareRanks(teamTotals)
	second.compareRanks(scoreboard)
}
