package tests

import (
	"fmt"
	"testing"
)

// dividedPlayers has the columns of fillScores, in three leaves at two depths. One has its columns in
// another order, and another sends whole old rows.
const dividedPlayers = `
	CREATE TABLE players (id bigint PRIMARY KEY, name text NOT NULL, score bigint NOT NULL) PARTITION BY RANGE (id);
	CREATE TABLE low (score bigint NOT NULL, gone date, name text NOT NULL, id bigint NOT NULL);
	ALTER TABLE low DROP gone;
	ALTER TABLE players ATTACH PARTITION low FOR VALUES FROM (MINVALUE) TO (100);
	CREATE TABLE high PARTITION OF players FOR VALUES FROM (100) TO (100000) PARTITION BY HASH (id);
	CREATE TABLE high_0 PARTITION OF high FOR VALUES WITH (MODULUS 2, REMAINDER 0);
	CREATE TABLE high_1 PARTITION OF high FOR VALUES WITH (MODULUS 2, REMAINDER 1);
	ALTER TABLE high_1 REPLICA IDENTITY FULL;
	INSERT INTO players SELECT id, 'player ' || id, id * 37 %% 101 FROM generate_series(1, %d) id`

func TestRowsFollowTheirPartitions(t *testing.T) {
	takesLong(t)
	inBothPlacements(t, func(_ *testing.T, e *env) {
		const rows = 300
		e.source.exec(fmt.Sprintf(dividedPlayers, rows))
		e.source.exec(`UPDATE players SET name = ` + incompressible("id", 6400) + ` WHERE id IN (7, 107)`)
		definitions := []definition{
			scoreboard, scoreboardOf("part", "high"),
			{name: "teams", table: "players", groupBy: "id % 7 AS team", selects: "sum(score) AS score", orderBy: "score"},
		}
		e.follow(definitions...)
		e.forbidRepairs()
		e.source.exec(`UPDATE players SET id = CASE id WHEN 7 THEN 9007 ELSE -107 END WHERE id IN (7, 107)`)
		e.source.exec(`UPDATE players SET id = -id WHERE id BETWEEN 200 AND 220; UPDATE low SET score = score + 1`)

		stop := e.keepScoring(rows, "players")
		e.expectNoDrift("board", "part", "teams")
		stop()
		e.catchUp()
		for _, d := range definitions {
			e.compareRanks(d)
		}
	})
}

func TestPartitionThatCannotBeStreamedIsRefusedOrUnpublished(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newEnv(t)
	e.source.exec(fmt.Sprintf(dividedPlayers, 200))
	e.source.exec(`ALTER TABLE low ALTER name SET NOT NULL; CREATE UNIQUE INDEX low_name ON low (name)`)
	for _, c := range []struct{ spoil, repair string }{
		{`SET UNLOGGED`, `SET LOGGED`},
		{`REPLICA IDENTITY NOTHING`, `REPLICA IDENTITY DEFAULT`},
		{`REPLICA IDENTITY USING INDEX low_name`, `REPLICA IDENTITY DEFAULT`},
	} {
		e.source.exec(`ALTER TABLE low ` + c.spoil)
		e.expectRefusal(2, scoreboard.command(), `ALTER TABLE public.low `+c.repair)
		e.source.exec(`ALTER TABLE low ` + c.repair)
	}

	if e.source.version() < 15 {
		e.source.exec(`CREATE PUBLICATION ranks FOR TABLE players`)
		e.run("slot", "create", "--publication", "ranks")
		e.expectRefusal(2, scoreboard.command(), "PostgreSQL 14")
		e.source.exec(`DROP PUBLICATION ranks`)
		e.run("slot", "create", "--publication", "")
	}

	e.follow(scoreboard)
	e.source.exec(`ALTER TABLE high_0 REPLICA IDENTITY NOTHING`)
	e.mark()
	e.waitForState("board", "failed")
	expectWords(t, e.expectState("board", "failed"), "high_0")
	e.source.waitUntil(`(` + publishedTables + `) = '{}'`)
	e.source.exec(`UPDATE players SET score = 0`)
}

// Rows of different partitions have the same ctids.
func TestInterruptedPollOfPartitionsLosesNoRow(t *testing.T) {
	t.Parallel()
	e := polledEnv{env: newEnv(t), board: scoreboard}
	e.board.capture = "xmin"
	e.source.exec(fmt.Sprintf(dividedPlayers, 6000))
	e.buildOnce(e.board)
	e.source.exec(`UPDATE players SET name = 'renamed'`)

	gate := e.gateWrite("board._entry", "UPDATE", 2500)
	daemon := e.startPolls("--memory", "1MiB")
	gate.waitForArrival()
	daemon.Kill()
	gate.turnAway()
	gate.open()
	if kept := value[int](e.target, `SELECT count(*) FROM board.entries WHERE name = 'renamed'`); kept == 0 {
		t.Error("the poll was interrupted before its first batch")
	}
	e.startPolls()
	e.waitForPoll()
	e.compareRanks(e.board)

	states := e.logStates()
	e.source.exec(`ALTER TABLE high DETACH PARTITION high_0`)
	states.waitForRepair("board")
	e.compareRanks(e.board)
}
