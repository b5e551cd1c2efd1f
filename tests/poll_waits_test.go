package tests

import "testing"

func TestPollLetsGoOfTheTableWhileTheSideTablesAreLocked(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newPolledEnv(t, "xmin", 6000)
	e.buildOnce(e.board)
	locker := e.target.connect()
	_, err := locker.Exec(t.Context(), `BEGIN; LOCK board._entry IN SHARE MODE`)
	must(t, err)

	e.source.exec(`UPDATE players SET score = -score`)
	daemon := e.startPolls("--memory", "1MiB")
	waitForLog(t, daemon, "cannot poll")
	e.source.exec(`SET LOCAL lock_timeout = '30s'; ALTER TABLE players ADD note text`)
	must(t, locker.Close(t.Context()))
	e.waitForPoll()
	e.compareRanks(e.board)
}

func TestSweepSaysWhatPollsHaveMissed(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newPolledEnv(t, "column:version", 100)
	e.buildOnce(e.board)
	e.source.exec(`
		ALTER TABLE players DISABLE TRIGGER stamp; UPDATE players SET score = -1 WHERE id < 3; ALTER TABLE players ENABLE TRIGGER stamp;
		UPDATE players SET score = -2 WHERE id = 3; DELETE FROM players WHERE id = 4`)
	e.target.exec(`UPDATE pgrank.positions SET poll = poll || '{"Floor": "100"}'`) // as it would be after some seconds
	expectWords(t, e.run("run", "--once").Stderr, "no poll would have read", "rows=2")
	e.compareRanks(e.board)
}

func TestInterruptedCheckForgetsDriftThatASweepMayHaveRepaired(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newPolledEnv(t, "xmin", 100)
	e.buildOnce(e.board)
	e.source.exec(`DELETE FROM players WHERE id < 4`)
	locker := e.target.connect()
	_, err := locker.Exec(t.Context(), `BEGIN; LOCK board._node`)
	must(t, err)

	check, err := e.binary.Start(t.Context(), "reconcile")
	must(t, err)
	e.target.waitUntil(`EXISTS (SELECT FROM pgrank.passes)`)
	check.Kill()
	must(t, locker.Close(t.Context()))
	e.run("run", "--once")
	e.expectNoDrift("board")
}
