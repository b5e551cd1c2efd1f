package tests

import (
	"fmt"
	"strings"
	"testing"
)

// Most of these send nothing. The counts are of the rows that go and come, and no other may be written.
func TestChangesToPartitionsCostOnlyTheirRows(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newEnv(t)
	e.source.exec(fmt.Sprintf(dividedPlayers, 300))
	e.source.exec(`
		CREATE TABLE rest PARTITION OF players DEFAULT; INSERT INTO players VALUES (500000, 'stray', 3), (900000, 'stray', 4);
		CREATE TABLE elite (LIKE players); INSERT INTO elite VALUES (100001, 'elite', 1000)`)
	e.follow(scoreboard, teamTotals)
	e.forbidRepairs()
	writes := e.countWrites("board._entry")

	const attachElite = `ALTER TABLE players ATTACH PARTITION elite FOR VALUES FROM (100000) TO (200000)`
	for _, c := range []struct{ change, rows string }{
		{attachElite, `1`},
		{`CREATE TABLE new PARTITION OF players FOR VALUES FROM (200000) TO (300000); INSERT INTO players VALUES (200000, 'new', 7)`, `1`},
		{`CREATE TABLE made (LIKE players); INSERT INTO made VALUES (300000, 'before', 8);
		  ALTER TABLE players ATTACH PARTITION made FOR VALUES FROM (300000) TO (400000); INSERT INTO made VALUES (300001, 'after', 9)`, `2`},
		{`CREATE TABLE moved (LIKE players); INSERT INTO moved SELECT * FROM rest WHERE id = 500000; DELETE FROM rest WHERE id = 500000;
		  ALTER TABLE players ATTACH PARTITION moved FOR VALUES FROM (500000) TO (600000)`, `2`},
		{`ALTER TABLE players DETACH PARTITION moved; INSERT INTO players TABLE moved`, `2`},
		{`ALTER TABLE players DETACH PARTITION elite; UPDATE elite SET score = 0; ` + attachElite, `2`},
		{`ALTER TABLE low SET UNLOGGED; UPDATE low SET score = -score; ALTER TABLE low SET LOGGED`, `2 * 99`},
		{`DROP TABLE rest`, `2`},
		{`ALTER TABLE players DETACH PARTITION elite CONCURRENTLY`, `1`},
		{`TRUNCATE high_0; INSERT INTO players VALUES (1000, 'after', 5)`, `count(*) + 1 FROM high_0`},
		{`ALTER TABLE players DETACH PARTITION high`, `count(*) FROM high`},
		{`TRUNCATE players; INSERT INTO players VALUES (1, 'low', 5)`, `count(*) + 1 FROM players`},
	} {
		t.Log(c.change)
		before, want := writes(), value[int](e.source, `SELECT `+c.rows)
		e.source.exec(c.change)
		e.catchUp()
		if got := writes() - before; got != want {
			t.Errorf("%d rows were written, want %d", got, want)
		}
		e.compareRanks(scoreboard)
		e.source.exec(`UPDATE players SET score = score + 3; UPDATE elite SET score = score + 1`)
		e.catchUp()
	}
	e.compareRanks(teamTotals)
	e.expectNoDrift()
}

func TestEmptyPartitionCostsNothing(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newEnv(t).withRedis()
	e.source.exec(fmt.Sprintf(dividedPlayers, 120))
	e.fillCache("profiles", "players")
	daemon := e.followBothWays()
	e.forbidRepairs()

	e.source.exec(`CREATE TABLE rest PARTITION OF players FOR VALUES FROM (100000) TO (200000)`)
	e.catchUp()
	e.source.exec(`INSERT INTO players VALUES (100000, 'first', 7), (100001, 'second', 70)`)
	e.catchUp()
	e.compareRanks(scoreboard)
	e.compareRanks(polledBoard)
	e.expectCached("profiles", "id", "TABLE players")
	if strings.Contains(daemon.Log(), "read again") {
		t.Errorf("the partition was read:\n%s", daemon.Log())
	}
}

// Each transaction keeps the total of all scores at zero, so a reader that saw a part of one would notice. An
// open transaction holds up a repair, which needs a slot's snapshot, and must not hold these up.
func TestPartitionsComeAndGoUnderWrites(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newPrivateEnv(t)
	e.source.exec(`
		CREATE TABLE players (id bigint PRIMARY KEY, name text NOT NULL, score bigint NOT NULL) PARTITION BY RANGE (id);
		CREATE TABLE first PARTITION OF players FOR VALUES FROM (0) TO (100);
		CREATE TABLE second PARTITION OF players FOR VALUES FROM (100) TO (200);
		INSERT INTO players SELECT id, 'player', 0 FROM generate_series(0, 199) id`)
	e.follow(scoreboard)
	e.forbidRepairs()
	e.source.hold(`SELECT pg_current_xact_id()`)
	stop := e.keepWriting(
		`UPDATE players p SET score = score + CASE p.id WHEN m.id THEN %[2]d ELSE -%[2]d END
		 FROM (SELECT max(id) AS id FROM players) m WHERE p.id IN (m.id, %[1]d %% 100)`,
		`DO $$ BEGIN ASSERT (SELECT sum(score) = 0 FROM board.entries), 'a reader saw part of a transaction (%[1]d, %[2]d)'; END $$`)

	for n := 2; n < 6; n++ {
		e.source.exec(fmt.Sprintf(`
			LOCK players;
			CREATE TABLE part_%[1]d (LIKE players); INSERT INTO part_%[1]d SELECT %[1]d00 + id, 'new', 1 FROM generate_series(0, 49) id;
			ALTER TABLE players ATTACH PARTITION part_%[1]d FOR VALUES FROM (%[1]d00) TO (%[1]d99);
			TRUNCATE second; INSERT INTO second SELECT 100, 'balance', -sum(score) FROM players`, n))
		e.catchUp()
	}
	stop()
	e.catchUp()
	e.compareRanks(scoreboard)
}

func TestPollReadsAnAttachedPartitionWhole(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := polledEnv{env: newEnv(t), board: polledBoard}
	e.source.exec(fmt.Sprintf(dividedPlayers, 120))
	e.source.exec(`CREATE TABLE elite (LIKE players); INSERT INTO elite VALUES (100001, 'older than the offset', 1000)`)
	e.buildOnce(e.board)
	e.forbidRepairs()
	e.startPolls()

	e.source.exec(`ALTER TABLE players ATTACH PARTITION elite FOR VALUES FROM (100000) TO (200000)`)
	e.waitForPoll()
	e.compareRanks(e.board)
}

// Its rows do not say which partition they are from.
func TestReleasedIndexFollowsChangesToPartitions(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newEnv(t)
	e.source.exec(fmt.Sprintf(dividedPlayers, 120))
	e.released().buildOnce(scoreboard)
	states := e.logStates()
	_, endReport := e.target.hold(`TABLE board.entries`) // which keeps the released version in service
	e.start()
	e.waitUntilReplacing("board")

	e.source.exec(`CREATE TABLE rest PARTITION OF players FOR VALUES FROM (100000) TO (200000); INSERT INTO players VALUES (100000, 'first', 7)`)
	e.catchUp()
	e.compareRanks(scoreboard)
	states.expect("board")

	e.source.exec(`DROP TABLE low`)
	e.waitForState("board", "stale")
	endReport()
	e.catchUp()
	e.compareRanks(scoreboard)
}
