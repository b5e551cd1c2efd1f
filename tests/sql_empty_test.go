package tests

import (
	"testing"
)

// emptyBoards are of each kind that has tables of its own. They need fillScores and fillClubs.
var emptyBoards = []definition{
	scoreboard,
	{name: "Club's sizes", table: "members", groupBy: "club", selects: "count(*) AS size", orderBy: "size DESC"},
	boardOf("joined", `SELECT m.id, p.score FROM members m JOIN players p ON p.id = m.player`),
}

const addOneMember = `INSERT INTO players VALUES (1, 'ann', 5); INSERT INTO members (player, club) VALUES (1, 'chess')`

func newEmptyBoards(t *testing.T) *env {
	t.Helper()
	e := newEnv(t)
	e.fillScores("players", 0)
	e.fillClubs()
	for _, d := range emptyBoards {
		e.create(d)
	}
	return e
}

func (d *database) cannotRead(index definition) string {
	d.t.Helper()
	d.refuses(notInPrerequisiteState, "TABLE "+index.schema()+".by_key")
	return d.refuses(notInPrerequisiteState, "SELECT "+index.schema()+".size()")
}

func TestUnbuiltIndexAnswersOnlyWhileItsTablesAreEmpty(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newEmptyBoards(t)
	role := e.target.newRole("app", "")
	e.run("index", "grant", "board", role)
	e.target.as(role).exec(`SELECT board.size(), (SELECT count(*) FROM board.by_key)`)
	for _, d := range emptyBoards {
		e.expectState(d.name, "pending")
		e.compare(d)
	}

	writer, reader := e.source.connect(), e.target.connect()
	e.expectInSession(writer, `BEGIN; `+addOneMember+`; SELECT board.size()`, notInPrerequisiteState)
	e.expectInSession(writer, `ROLLBACK; BEGIN; `+addOneMember+`; SELECT 1`, "1")
	e.expectInSession(reader, `BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT board.size()`, "0")
	e.expectInSession(writer, `COMMIT; SELECT 1`, "1")
	e.expectInSession(reader, `SELECT board.size()`, "0")
	e.expectInSession(reader, `COMMIT; SELECT board.size()`, notInPrerequisiteState)
	for _, d := range emptyBoards {
		expectWords(t, e.target.cannotRead(d), "not built", "pgrank.refresh")
	}

	e.run("run", "--once")
	for _, d := range emptyBoards {
		e.expectState(d.name, "ready")
		e.compareRanks(d)
	}
}

func TestUnbuiltIndexDoesNotGuessThatItIsEmpty(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newEnv(t)
	e.fillScores("players", 0)
	e.create(scoreboard)

	counted := boardOf("counted", `SELECT 1 AS id, count(*) AS score FROM players`)
	e.create(counted)
	e.target.cannotRead(counted)

	e.source.exec(`CREATE VIEW scores AS SELECT id, score FROM players`)
	viewed := boardOf("viewed", `SELECT id, score FROM scores`)
	e.create(viewed)
	e.source.exec(`CREATE OR REPLACE VIEW scores AS SELECT id, score FROM players UNION ALL VALUES (1::bigint, 1::bigint)`)
	e.target.cannotRead(viewed)

	e.source.exec(`
		CREATE TABLE parted (LIKE players INCLUDING ALL) PARTITION BY RANGE (id);
		CREATE TABLE low PARTITION OF parted FOR VALUES FROM (0) TO (10);
		CREATE TABLE high PARTITION OF parted DEFAULT`)
	parted := scoreboardOf("parted", "parted")
	e.create(parted)
	e.compareRanks(parted)
	e.source.exec(`INSERT INTO parted VALUES (11, 'ann', 5)`)
	e.target.cannotRead(parted)

	migration, reader := e.source.connect(), e.target.connect()
	e.expectInSession(migration, `BEGIN; LOCK players; SELECT board.size()`, "0")
	e.target.cannotRead(scoreboard)
	e.expectInSession(migration, `COMMIT; INSERT INTO players VALUES (1, 'ann', 5); SELECT 1`, "1")

	// A rewrite hides every row from an older snapshot.
	e.expectInSession(reader, `BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1`, "1")
	e.source.exec(`ALTER TABLE players ADD luck float8 DEFAULT random()`)
	e.expectInSession(reader, `SELECT count(*) FROM players`, "0")
	e.expectInSession(reader, `SELECT board.size()`, notInPrerequisiteState)

	// The target's table of that name is not the source's.
	apart := newSplitEnv(t)
	apart.fillScores("players", 3)
	apart.target.exec(`CREATE TABLE players (id bigint PRIMARY KEY, name text NOT NULL, score bigint NOT NULL)`)
	apart.create(scoreboard)
	apart.target.cannotRead(scoreboard)
	expectWords(t, apart.target.refuses("0A000", `SELECT pgrank.reset_emptied()`), "another database")
}

func TestResetEmptiedLeavesIndexesAsTheyWereCreated(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newEmptyBoards(t)
	const refreshAll = `SELECT pgrank.refresh(name) FROM (SELECT array_agg(name) FROM pgrank.status) s (names), unnest(names) name`
	e.source.exec(addOneMember + "; " + refreshAll)

	e.source.exec(`TRUNCATE members; SELECT pgrank.reset_emptied()`)
	e.expectState("board", "stale")
	for _, d := range emptyBoards { // of which the join has lost its entry
		e.compareRanks(d)
	}

	e.source.exec(`TRUNCATE players; SELECT pgrank.reset_emptied()`)
	for _, d := range emptyBoards {
		e.expectState(d.name, "pending")
		e.compareRanks(d)
	}
	e.source.exec(addOneMember)
	for _, d := range emptyBoards {
		e.target.cannotRead(d)
	}

	e.run("run", "--once")
	for _, d := range emptyBoards {
		e.compareRanks(d)
	}
	e.source.exec(`TRUNCATE players, members; SELECT pgrank.reset_emptied()`)
	e.expectState("board", "ready")
}

func TestReplayedMigrationsLeaveTheLastDefinition(t *testing.T) {
	t.Parallel()
	e := newEnv(t)
	e.fillScores("players", 0)
	e.target.mustPsql(installScript(t))
	role := e.target.newRole("app", "")
	e.target.exec(`
		SELECT pgrank.create_index('board', 'players', 'score');
		SELECT pgrank.grant_index('board', '` + role + `');
		SELECT pgrank.create_index('board', 'players', 'score', select_list => 'name', or_replace => true);
		SELECT pgrank.create_index('board', 'players', 'score DESC', select_list => 'name', or_replace => true)`)
	if got := value[string](e.target, `SELECT concat(state, replacement) FROM pgrank.status`); got != "pending" {
		t.Errorf("the state and the replacement are %q, want only pending", got)
	}
	e.target.as(role).exec(`SELECT name FROM board.top(1)`)
	e.compare(scoreboard)

	e.source.exec(`INSERT INTO players VALUES (1, 'ann', 5), (2, 'bob', 7)`)
	e.target.cannotRead(scoreboard)
	e.start()
	e.await("board")
	e.compare(scoreboard)
	e.waitForOneVersion("board")
}
