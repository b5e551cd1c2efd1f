package tests

import (
	"testing"
)

func TestWrongSourceIsRefused(t *testing.T) {
	t.Parallel()
	e := newSplitEnv(t)
	e.fillScores("players", 20)
	e.buildOnce(scoreboard)
	e.waitForIdleSlot()
	states := e.logStates()

	// One has the table, and the slot beside it in its cluster. The other has neither.
	staging := newDatabase(t, firstServer, "")
	newEnvIn(staging, staging).fillScores("players", 5)
	for _, wrong := range []*database{staging, e.target} {
		source := []string{"--source", wrong.url}
		for _, command := range [][]string{{"run", "--once"}, {"status"}, {"index", "drop", "board"}, {"cache", "drop", "--if-exists", "absent"}} {
			e.expectRefusal(1, append(command, source...), e.source.name, wrong.name, "--source")
		}
		e.expectRefusal(2, append([]string{"uninstall", "--yes"}, source...), e.slotName(), "--force")
		e.expectRefusal(2, append(scoreboardOf("other", "players").command(), source...), "--source")
		expectWords(t, e.exits(3, append([]string{"check"}, source...)...).Stdout, e.source.name)
	}
	states.expect("board")

	e.run("uninstall", "--yes", "--force", "--source", staging.url)
	e.target.refuses("42P01", `TABLE pgrank.status`)
}

func TestPolledSourceIsRemembered(t *testing.T) {
	t.Parallel()
	e := pollIn(newDatabase(t, firstServer, ""), "xmin", 20)
	e.buildOnce(e.board)
	states := e.logStates()

	e.expectRefusal(1, []string{"run", "--once", "--source", e.target.url}, e.source.name, "none of the tables")
	staging := newEnvIn(newDatabase(t, firstServer, ""), e.target)
	staging.fillScores("players", 5)
	staging.expectRefusal(1, []string{"run", "--once"}, e.source.name, "rename or drop")
	states.expect("board")

	second := newEnvIn(newDatabase(t, secondServer, ""), e.target)
	second.fillScores("players", 30)
	expectWords(t, second.run("run", "--once").Stderr, "another source", e.source.name)
	second.compareRanks(e.board)
}

func TestReplacedSourceIsFollowed(t *testing.T) {
	t.Parallel()
	takesLong(t)
	first := newSplitEnv(t)
	first.fillScores("players", 20)
	first.buildOnce(scoreboard)

	second := newEnvIn(newDatabase(t, secondServer, ""), first.target)
	second.fillScores("players", 30)
	expectWords(t, second.run("run", "--once").Stderr, "another source", first.source.name)
	second.compareRanks(scoreboard)

	// Beside its predecessor, a replacement could as well be a mistake, so somebody has to say.
	third := newEnvIn(newDatabase(t, secondServer, ""), first.target)
	third.fillScores("players", 40)
	third.expectRefusal(1, []string{"run", "--once"}, "replicator slot create")
	third.run("slot", "create")
	third.run("run", "--once")
	third.compareRanks(scoreboard)
}

func TestCopiedDatabaseTakesASlotOfItsOwn(t *testing.T) {
	t.Parallel()
	original := newEnv(t)
	original.fillScores("players", 20)
	original.buildOnce(scoreboard)
	original.waitForIdleSlot()
	original.source.pool.Reset()

	copied := newDatabase(t, firstServer, "TEMPLATE "+original.source.name)
	twin := newEnvIn(copied, copied)
	expectWords(t, twin.exits(3, "status").Stdout, "There is no slot")
	for i, e := range []*env{twin, original} {
		e.source.exec(`UPDATE players SET score = id * $1 % 7`, i+2)
		e.run("run", "--once")
		e.compareRanks(scoreboard)
		if got := value[string](e.source, `SELECT string_agg(pubname, ' ') FROM pg_publication`); got != e.slotName() {
			t.Errorf("the publications are %s, want only %s", got, e.slotName())
		}
	}
}

func TestDaemonLeavesOnceCommitsWouldWaitForIt(t *testing.T) {
	t.Parallel()
	e := newPrivateEnv(t, "synchronous_commit=local")
	e.fillScores("players", 20)
	daemon := e.follow(scoreboard)

	e.source.exec(`ALTER SYSTEM SET synchronous_standby_names = '*'`)
	e.source.exec(`SELECT pg_reload_conf()`)
	waitForLog(t, daemon, "synchronous_standby_names")
	e.waitForIdleSlot()

	e.source.exec(`ALTER SYSTEM RESET synchronous_standby_names`)
	e.source.exec(`SELECT pg_reload_conf(); UPDATE players SET score = -score`)
	e.catchUp()
	e.compareRanks(scoreboard)
}
