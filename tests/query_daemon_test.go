package tests

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// clubs joins two tables, so that a change to either moves entries.
var clubs = definition{
	name: "clubs", key: "id", outputs: "id, club, score", partitionBy: "club", orderBy: "score DESC",
	sql: `SELECT p.id, m.club, p.score FROM players p JOIN members m ON m.player = p.id`,
}

// fillClubs needs the table players.
func (e *env) fillClubs() {
	e.t.Helper()
	e.source.exec(`
		CREATE TABLE members (id serial PRIMARY KEY, player bigint NOT NULL, club text NOT NULL);
		INSERT INTO members (player, club) SELECT id, 'club ' || id % 3 FROM players ORDER BY id`)
}

func TestEachTableOfAQueryIsFollowedComparedAndReleased(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newSplitEnv(t)
	e.fillScores("players", 60)
	e.fillClubs()
	e.follow(clubs)
	states := e.logStates()

	for _, change := range []string{
		`UPDATE players SET score = -score WHERE id % 4 = 0; UPDATE members SET club = 'new' WHERE player % 5 = 0`,
		`UPDATE players SET score = 500 WHERE id = 3; TRUNCATE members; INSERT INTO members (player, club) SELECT id, 'only' FROM players WHERE id < 40`,
		`ALTER TABLE members RENAME TO fans; CREATE VIEW members AS TABLE fans; ALTER TABLE fans ALTER club SET DEFAULT 'none'; DELETE FROM fans WHERE player = 3`,
	} {
		e.source.exec(change)
		e.catchUp()
		e.compareRanks(clubs)
	}
	states.expect("clubs")
	if tables := value[[]string](e.target, `SELECT source_tables FROM pgrank.status`); !slices.Equal(tables, []string{"public.players", "public.fans"}) {
		t.Errorf("the status shows the tables %q", tables)
	}

	e.expectNoDrift()
	e.target.exec(`DELETE FROM clubs._t2_input WHERE ctid = (SELECT min(ctid) FROM clubs._t2_input)`)
	expectWords(t, e.exits(3, "reconcile").Stdout, "missing row of public.fans")
	e.run("reconcile", "--repair")
	e.expectNoDrift()
	e.compareRanks(clubs)

	e.source.exec(`DROP VIEW members; ALTER TABLE fans ALTER player TYPE bigint USING player + 1; CREATE VIEW members AS TABLE fans`)
	e.catchUp()
	e.compareRanks(clubs)

	e.run("index", "drop", "clubs")
	e.source.waitUntil(`(` + publishedTables + `) = '{}'`)
}

func TestDuplicateKeyFailsAQueryUntilItIsRemoved(t *testing.T) {
	t.Parallel()
	takesLong(t)
	for _, capture := range []string{"wal", "xmin"} {
		t.Run(capture, func(t *testing.T) {
			t.Parallel()
			e, d := newEnv(t), clubs
			d.capture = capture
			e.fillScores("players", 20)
			e.fillClubs()
			e.buildOnce(d)
			states := e.logStates()
			e.start("--reconcile-every", "0", "--poll-every", "20ms")

			// No poll sees the delete, so the copy has two members for one player until it is swept.
			e.source.exec(`DELETE FROM members WHERE player = 7; INSERT INTO members (player, club) VALUES (7, 'moved'); UPDATE players SET score = 0 WHERE id = 8`)
			e.catchUp()
			e.compareRanks(d)
			states.expect("clubs")

			e.source.exec(`INSERT INTO members (player, club) VALUES (7, 'second')`)
			e.waitForState("clubs", "failed")
			expectWords(t, e.expectState("clubs", "failed"), "key")
			e.source.exec(`DELETE FROM members WHERE club = 'second'`)
			e.waitForState("clubs", "ready")
			e.compareRanks(d)
			states.expect("clubs", "failed", "ready")
		})
	}
}

func TestReplacedViewIsFollowed(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newEnv(t)
	e.fillScores("players", 30)
	e.fillClubs()
	e.source.exec(`CREATE VIEW active AS SELECT * FROM players WHERE score > 20; CREATE VIEW listed AS SELECT id, score FROM active`)
	d := definition{name: "board", key: "id", outputs: "id, score", orderBy: "score", sql: `SELECT id, score FROM listed`}
	e.follow(d)

	for _, change := range []string{
		`CREATE OR REPLACE VIEW active AS SELECT * FROM players WHERE id IN (SELECT player FROM members WHERE club = 'club 1')`,
		`UPDATE members SET club = 'club 1' WHERE player < 9`,
		`DROP VIEW listed; CREATE TABLE listed (id integer PRIMARY KEY, score integer); INSERT INTO listed VALUES (1, 5), (2, 3)`,
		`DROP TABLE listed; CREATE VIEW listed AS SELECT id, -score AS score FROM players`,
		`DROP VIEW listed; CREATE VIEW listed AS SELECT id, score % 7 AS score FROM players`,
	} {
		e.source.exec(change)
		e.target.exec(`CALL pgrank.sync('60s', '{board}')`)
		e.compareRanks(d)
	}
	e.source.waitUntil(`(` + publishedTables + `) = '{players}'`)
}

func TestPartitionsOfAQuerysTableCostNoRepair(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newEnv(t)
	e.source.exec(fmt.Sprintf(dividedPlayers, 150))
	e.fillClubs()
	e.follow(clubs)
	e.forbidRepairs()

	for _, change := range []string{
		`ALTER TABLE players DETACH PARTITION low; UPDATE members SET club = 'moved' WHERE player % 7 = 0`,
		`UPDATE low SET score = -score; ALTER TABLE players ATTACH PARTITION low FOR VALUES FROM (MINVALUE) TO (100); DELETE FROM members WHERE player = 5`,
	} {
		e.source.exec(change)
		e.catchUp()
		e.compareRanks(clubs)
	}
	e.expectNoDrift()
}

// Any change can move every entry of aboveAverage.
var aboveAverage = definition{
	name: "above", key: "id", outputs: "id, score", orderBy: "score",
	sql: `SELECT id, score FROM players WHERE score > (SELECT avg(score) FROM players)`,
}

func TestRecomputedQueryHoldsNothingUp(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newPrivateEnv(t)
	e.fillScores("players", 30)
	e.create(aboveAverage, "--refresh-every", "1h")
	daemon := e.follow(scoreboard)
	e.waitForState("above", "ready")
	e.catchUp()

	// With no mark, nobody asks for a recomputation, and the slot moves on without one.
	before := e.target.rows(`TABLE above.ranked`)
	e.source.exec(`UPDATE players SET score = -score`)
	e.waitForSlotToPass(value[string](e.source, `SELECT pg_current_wal_lsn()::text`))
	if after := e.target.rows(`TABLE above.ranked`); !slices.EqualFunc(before, after, slices.Equal) {
		t.Errorf("the query was recomputed within the hour: %s", after)
	}

	gate := e.gateWriteIf("above._entry", "INSERT", "true")
	e.mark()
	gate.waitForArrival()
	e.source.exec(`UPDATE players SET score = score + id`)
	e.target.exec(`CALL pgrank.sync('60s', '{board}')`)
	e.compareRanks(scoreboard)
	gate.open()
	e.catchUp()
	e.compareRanks(aboveAverage)
	if strings.Contains(daemon.Log(), `lane of its own" index=above`) {
		t.Errorf("it shared a lane until it was found slow:\n%s", daemon.Log())
	}
}

func TestPolledQueryIsRecomputedForThoseWhoWait(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e, d := newEnv(t), aboveAverage
	d.capture = "xmin"
	e.fillScores("players", 30)
	e.create(d, "--refresh-every", "1h")
	e.followBothWays()
	e.waitForState(d.name, "ready")

	e.source.exec(`UPDATE players SET score = -score`)
	e.catchUp()
	e.compareRanks(d)
	e.source.exec(`DELETE FROM players WHERE id % 3 = 0`)
	e.run("run", "--once")
	e.compareRanks(d)
	e.compareRanks(polledBoard)
}
