package tests

import (
	"strings"
	"testing"
)

// Each of these changes the right answer, or cuts the index off from it, and sends no row.
func TestSilentChangesToTheSourceAreRepaired(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newEnv(t)
	e.source.exec(`
		CREATE TYPE tier AS ENUM ('bronze', 'gold');
		CREATE TABLE players (id bigint PRIMARY KEY, name tier NOT NULL, score bigint NOT NULL);
		INSERT INTO players SELECT id, (enum_range(NULL::tier))[1 + id % 2], id % 17 FROM generate_series(1, 100) id`)
	e.follow(scoreboard)
	e.logStates()

	for _, change := range []string{
		`ALTER TABLE players ALTER score TYPE bigint USING 100 - score`,
		`ALTER TABLE players ALTER score TYPE numeric USING score / 7.0`,
		`ALTER TYPE tier RENAME VALUE 'gold' TO 'platinum'`,
		`ALTER TYPE tier RENAME VALUE 'platinum' TO 'brass'; INSERT INTO players VALUES (0, 'brass', 1); ALTER TYPE tier RENAME VALUE 'brass' TO 'platinum'`,
		`ALTER TABLE players REPLICA IDENTITY FULL, DROP CONSTRAINT players_pkey; UPDATE players SET id = id + 1;
		 ALTER TABLE players ADD PRIMARY KEY (id), REPLICA IDENTITY DEFAULT`,
		`CREATE TABLE fresh (LIKE players INCLUDING ALL);
		 INSERT INTO fresh SELECT id + 50, name, -score FROM players;
		 ALTER TABLE players RENAME TO retired; ALTER TABLE fresh RENAME TO players`,
		`ALTER PUBLICATION {publication} DROP TABLE players; DELETE FROM players WHERE id % 9 = 0`,
	} {
		t.Log(change)
		e.target.exec(`DELETE FROM state_log`)
		e.source.exec(strings.ReplaceAll(change, "{publication}", e.slotName()))
		e.await("board")
		e.compareRanks(scoreboard)
		e.target.waitUntil(`EXISTS (SELECT FROM state_log WHERE state = 'stale')`)
		e.source.exec(`UPDATE players SET score = score + 3 WHERE id % 4 = 0`)
	}
	e.catchUp()
	e.compareRanks(scoreboard)
}

func TestTypesAlteredAtAnyDepthAreRepaired(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newSplitEnv(t)
	e.execBoth(`
		CREATE TYPE tier AS ENUM ('bronze', 'gold');
		CREATE DOMAIN tiers AS tier[];
		CREATE TYPE badge AS (held tiers, since integer)`)
	e.source.exec(`
		CREATE TABLE players (id bigint PRIMARY KEY, name badge, score bigint NOT NULL);
		INSERT INTO players VALUES (1, '({gold},1)', 5), (2, '({bronze},2)', 7)`)
	e.buildOnce(scoreboard)
	states := e.logStates()

	e.execBoth(`ALTER TYPE tier RENAME VALUE 'gold' TO 'brass'; ALTER TYPE tier RENAME VALUE 'bronze' TO 'gold'`)
	e.run("run", "--once")
	e.execBoth(`ALTER TYPE badge DROP ATTRIBUTE since`)
	e.run("run", "--once")
	e.compareRanks(scoreboard)
	states.expect("board", "stale", "ready", "stale", "ready")
}

// This is how a migration removes or reorders an enum's labels.
func TestTypeReplacedUnderItsNameIsRepaired(t *testing.T) {
	takesLong(t)
	inBothPlacements(t, func(_ *testing.T, e *env) {
		byTier := definition{name: "board", table: "players", key: "id", orderBy: "tier"}
		byCount := definition{name: "counts", table: "players", where: "tier > 'silver'", groupBy: "id % 2 AS odd", selects: "count(*) AS n", orderBy: "n"}
		e.execBoth(`CREATE TYPE tier AS ENUM ('bronze', 'silver', 'gold')`)
		e.source.exec(`
			CREATE TABLE players (id int PRIMARY KEY, tier tier NOT NULL);
			INSERT INTO players VALUES (1, 'gold'), (2, 'bronze'), (3, 'silver'), (4, 'bronze'), (5, 'gold')`)
		e.buildOnce(byTier, byCount)
		e.target.exec(`CREATE VIEW report AS TABLE counts.ranked`)

		e.execBoth(`ALTER TYPE tier RENAME TO old_tier; CREATE TYPE tier AS ENUM ('gold', 'silver', 'bronze')`)
		e.source.exec(`ALTER TABLE players ALTER tier TYPE tier USING tier::text::tier`)
		e.run("run", "--once")
		e.compareRanks(byTier)
		e.compareRanks(byCount)
		e.run("reconcile")
		e.source.exec(`UPDATE players SET tier = 'silver' WHERE id = 1`)
		e.start()
		e.await("board")
		e.compareRanks(byTier)
		e.waitForOneVersion("board")
		e.execBoth(`DROP TYPE old_tier`)
	})
}

func TestIndexAnswersThroughChangesOfNotNull(t *testing.T) {
	t.Parallel()
	e := newEnv(t)
	e.fillScores("players", 100)
	e.source.exec(`ALTER TABLE players ALTER score DROP NOT NULL`)
	e.buildOnce(scoreboard)
	states := e.logStates()

	e.source.exec(`ALTER TABLE players ALTER score SET NOT NULL, ALTER name DROP NOT NULL; UPDATE players SET name = NULL WHERE id < 9`)
	e.run("run", "--once")
	e.compareRanks(scoreboard)
	states.expect("board", "stale", "ready")
}

func TestRebuildRemakesDroppedObjects(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newEnv(t)
	e.fillScores("players", 100)
	e.buildOnce(scoreboard)
	for _, drop := range []string{`DROP VIEW board.entries`, `DROP TABLE board._bucket CASCADE`, `DROP SCHEMA board CASCADE`} {
		e.target.exec(drop)
		e.run("index", "rebuild", "board")
		e.run("run", "--once")
		e.compare(scoreboard)
	}
}

func TestRewriteWhileNoDaemonRunsIsRepaired(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newSplitEnv(t)
	e.fillScores("players", 100)
	e.buildOnce(scoreboard)

	// The backlog holds rows of both shapes, and the later ones do not fit the side tables.
	e.source.exec(`UPDATE players SET score = score + 1 WHERE id < 20`)
	e.source.exec(`ALTER TABLE players ALTER score TYPE text USING 'level ' || score`)
	e.source.exec(`UPDATE players SET score = 'unranked' WHERE id > 90`)
	e.run("run", "--once")
	e.compareRanks(scoreboard)
}

func TestLosingAUsedColumnFailsTheIndexAndSaysWhatBringsItBack(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newEnv(t)
	e.fillScores("players", 100)
	nameless := definition{name: "nameless", table: "players", key: "id", orderBy: "score DESC"}
	byName := definition{name: "by_name", table: "players", key: "id", orderBy: "name"}
	e.follow(scoreboard, nameless, byName)
	states := e.logStates()

	e.source.exec(`ALTER TABLE players DROP COLUMN name`)
	e.source.exec(`UPDATE players SET score = score * 3 % 10`)
	e.waitForState("board", "failed")
	e.waitForState("by_name", "failed")
	expectWords(t, e.expectState("by_name", "failed"), `"name"`, "another column", "--or-replace")
	expectWords(t, e.target.refuses("55000", `SELECT * FROM board.top(1)`), `"name"`)
	expectWords(t, e.exits(3, "status").Stderr, "board", `"name"`)
	e.catchUp()
	e.compareRanks(nameless)
	states.expect("nameless")

	_, command, _ := strings.Cut(e.expectState("board", "failed"), "replicator ")
	e.run(append(shellWords(command), "--wait")...)
	nameless.name = "board"
	e.compareRanks(nameless)

	e.source.exec(`ALTER TABLE players ADD COLUMN name text DEFAULT 'anonymous'`)
	e.waitForState("by_name", "ready")
	e.compareRanks(byName)
}

func TestLosingTheKeyOrTheTableFailsTheIndexAndSparesTheApplication(t *testing.T) {
	t.Parallel()
	e := newEnv(t)
	e.fillScores("players", 10)
	e.fillScores("teams", 10)
	e.follow(scoreboard, scoreboardOf("league", "teams"))

	e.source.exec(`ALTER TABLE players DROP CONSTRAINT players_pkey; DROP TABLE teams`)
	e.waitForState("board", "failed")
	e.waitForState("league", "failed")
	expectWords(t, e.expectState("board", "failed"), "primary key")
	expectWords(t, e.expectState("league", "failed"), "teams")

	// While the table is published without a key, the server refuses its updates.
	e.source.waitUntil(`(` + publishedTables + `) = '{}'`)
	e.source.exec(`UPDATE players SET score = 0`)
}

func TestTableThatLosesItsKeyIsUnpublishedWhileAnotherIndexWaits(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newPrivateEnv(t)
	e.fillScores("players", 10)
	e.fillScores("teams", 10)
	daemon := e.follow(scoreboard, scoreboardOf("league", "teams"))

	_, err := e.source.connect().Exec(t.Context(), `BEGIN; SELECT pg_current_xact_id()`)
	must(t, err)
	e.run("index", "rebuild", "board")
	e.run("index", "rebuild", "league")
	waitForLog(t, daemon, "waiting for open transactions")
	e.source.exec(`ALTER TABLE teams DROP CONSTRAINT teams_pkey`)
	e.source.waitUntil(`(` + publishedTables + `) = '{players}'`)
	e.source.exec(`UPDATE teams SET score = 0`)
}
