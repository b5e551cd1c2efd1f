package tests

import "testing"

func TestRebuildRepairsDamagedSideTables(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newEnv(t)
	e.deepTrees()
	e.fillScores("players", 300)
	e.buildOnce(scoreboard)
	e.target.exec(`CREATE VIEW podium AS SELECT * FROM board.top(3)`)
	writes := e.countWrites("board._entry")

	for _, damage := range []struct {
		script string
		rows   int // that a repair must write
	}{
		{`DELETE FROM board.entries WHERE id IN (1, 150, 300);
		  INSERT INTO board.entries VALUES (0, 'stray', 50), (1000, 'stray', 500);
		  UPDATE board.entries SET score = score + 40 WHERE id = 20;
		  UPDATE board.entries SET name = 'wrong' WHERE id = 21`, 7},
		{`UPDATE board._node SET entries[1] = entries[1] + 1, ties[1] = 0`, 0},
		{`DELETE FROM board._bucket WHERE id % 3 = 0; DELETE FROM board._node WHERE height = 2`, 0},
		{`DELETE FROM board._entry`, 300},
	} {
		t.Log(damage.script)
		e.target.exec(damage.script)
		before := writes()
		e.run("index", "rebuild", "board")
		e.expectState("board", "stale")
		e.run("run", "--once")
		e.compareRanks(scoreboard)
		e.checkTree(scoreboard)
		if got := writes() - before; got != damage.rows {
			t.Errorf("the repair wrote %d rows, and %d differed", got, damage.rows)
		}
	}
	if got := value[int](e.target, `SELECT count(*) FROM podium`); got != 3 {
		t.Errorf("the user's view has %d rows, want 3", got)
	}
}

func TestDamageThatTheStreamMeetsIsRepaired(t *testing.T) {
	t.Parallel()
	takesLong(t)
	const moveEntry = `UPDATE board.entries SET id = 1000 WHERE id = 7`
	for name, c := range map[string]struct{ damage, change string }{
		"missing entry": {moveEntry, `UPDATE players SET score = 1000 WHERE id = 7`},
		"stray entry":   {moveEntry, `INSERT INTO players VALUES (1000, 'real', 1)`},
		"missing node":  {`DELETE FROM board._node`, `INSERT INTO players VALUES (1000, 'real', 1)`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := newEnv(t)
			e.fillScores("players", 100)
			e.follow(scoreboard)
			states := e.logStates()

			e.target.exec(c.damage)
			e.source.exec(c.change)
			states.waitForRepair("board")
			e.catchUp()
			e.compareRanks(scoreboard)
			states.expect("board", "stale", "ready")
		})
	}
}

func TestKilledFirstBuildKeepsItsRows(t *testing.T) {
	takesLong(t)
	t.Parallel()
	const rows = 12000
	e := newPrivateEnv(t)
	e.fillScores("players", rows)
	e.create(scoreboard)

	gate := e.gateWrite("board._entry", "INSERT", 11000)
	daemon := e.start("--memory", "1MiB")
	gate.waitForArrival()
	daemon.Kill()
	gate.turnAway()
	gate.open()

	e.expectState("board", "building")
	e.target.refuses("55000", `SELECT * FROM board.top(1)`)
	e.target.refuses("55000", `SELECT count(*) FROM board.entries`)
	kept, writes := value[int](e.target, `SELECT count(*) FROM board._entry`), e.countWrites("board._entry")

	e.source.exec(missedChanges)
	e.run("run", "--once")
	e.compareRanks(scoreboard)
	if got := writes(); kept < 9000 || got > rows-kept+missedRows {
		t.Errorf("the build kept %d of %d rows, and then wrote %d", kept, rows, got)
	}
	e.source.waitUntil(`(SELECT count(*) FROM pg_replication_slots) = 1`)
}
