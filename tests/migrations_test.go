package tests

import (
	"fmt"
	"testing"
)

// members is a table whose columns have the kinds of type that migrations change.
const members = `
	CREATE TYPE tier AS ENUM ('bronze', 'silver', 'gold');
	CREATE DOMAIN points AS integer;
	CREATE TABLE players (id integer PRIMARY KEY, name varchar(20) NOT NULL, score points NOT NULL, tier tier NOT NULL, status text NOT NULL);
	INSERT INTO players
	SELECT id, 'player ' || id, id * 37 % 101, (enum_range(NULL::tier))[1 + id % 3], ('{active, idle}'::text[])[1 + id % 2] FROM generate_series(1, 200) id`

func TestMigrationsThatChangeNothingStoredKeepTheVersion(t *testing.T) {
	t.Parallel()
	e := newEnv(t)
	e.source.exec(members)
	e.follow(scoreboard)

	e.source.exec(`ALTER TABLE players ALTER name TYPE varchar(100); UPDATE players SET name = repeat('x', 100) WHERE id = 1`)
	e.source.exec(`UPDATE players SET score = 50 WHERE score > 50; ALTER DOMAIN points ADD CHECK (VALUE <= 50)`)
	e.await("board")
	e.compareRanks(scoreboard)
	if got := e.versionOf("board"); got != 1 {
		t.Errorf("version %d is in service, want the first", got)
	}
}

func TestReleasedIndexFollowsMigrationsUnderReaders(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newEnv(t)
	e.source.exec(members)
	e.released().buildOnce(scoreboard)
	e.target.exec(`CREATE VIEW scores AS SELECT rank, score FROM board.ranked`)
	e.start()
	e.waitUntilRenewed()

	// A replacement leaves the ranked row as it is, declared types and all.
	prepared := e.target.keepAsking(eitherWay, `(SELECT count(name) FROM board.top(3)) = 3`)
	e.source.exec(`ALTER TABLE players RENAME name TO nick`)
	e.await("board")
	prepared.stop()

	readers := e.target.keepAsking(unprepared, append([]string{`(SELECT count(*) FROM scores) = 200`}, wholeAnswers...)...)
	old := e.target.connect()
	inSession(old, `BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1`)
	e.source.exec(`ALTER TABLE players ALTER nick TYPE varchar(100), ALTER id TYPE bigint`)
	e.source.exec(`UPDATE players SET id = 5e9, nick = repeat('x', 100) WHERE id = 1`)
	e.await("board")
	e.expectInSession(old, `SELECT board.size(), board.rank_for(3)`, "40001")
	inSession(old, `ROLLBACK`)
	e.waitForOneVersion("board")
	readers.stop()
	e.compare(definition{name: "board", table: "players", key: "id", selects: "nick AS name", orderBy: "score DESC"})
}

func TestGivenNameComesBeforeIdentity(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newEnv(t)
	const bonus = `CREATE FUNCTION bonus(integer) RETURNS integer IMMUTABLE RETURN $1 % `
	e.source.exec(members + `;` + bonus + `7`)
	d := definition{name: "board", table: "players", key: "id", selects: "bonus(score) AS total", where: "tier <> 'gold'", orderBy: "total DESC"}
	e.follow(d)

	for _, step := range []struct{ migration, selects, where string }{
		{`ALTER FUNCTION bonus RENAME TO extra`, "extra(score)", "tier <> 'gold'"},
		{bonus + `5`, "bonus(score)", "tier <> 'gold'"},
		{`CREATE OR REPLACE FUNCTION bonus(integer) RETURNS integer IMMUTABLE RETURN -$1`, "bonus(score)", "tier <> 'gold'"},
		{`ALTER TABLE players RENAME score TO old_score`, "bonus(old_score)", "tier <> 'gold'"},
		{`ALTER TABLE players ADD score integer NOT NULL DEFAULT 3`, "bonus(score)", "tier <> 'gold'"},
		{`ALTER TYPE tier RENAME VALUE 'gold' TO 'it''s gold'`, "bonus(score)", "tier <> 'it''s gold'"},
		{`ALTER TYPE tier RENAME VALUE 'silver' TO 'gold'`, "bonus(score)", "tier <> 'gold'"},
		// Halfway through a swap, the name is of a type that the column does not have yet.
		{`ALTER TYPE tier RENAME TO old_tier; CREATE TYPE tier AS ENUM ('gold', 'bronze')`, "bonus(score)", "tier <> 'gold'"},
	} {
		t.Log(step.migration)
		e.source.exec(step.migration)
		e.source.exec(`UPDATE players SET id = id + 1000 WHERE id % 5 = 0`)
		e.await("board")
		d.selects, d.where = step.selects+" AS total", step.where
		e.compareRanks(d)
	}
}

func TestConditionFollowsAColumnBetweenTextAndEnum(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newEnv(t)
	e.source.exec(members)
	d := scoreboard
	d.where = "tier IN ('gold', 'silver') AND status = 'active' AND name <> 'player 2'"
	e.follow(d)

	for _, migration := range []string{
		`ALTER TABLE players ALTER tier TYPE text; DROP TYPE tier`,
		`CREATE TYPE status AS ENUM ('idle', 'active'); ALTER TABLE players ALTER status TYPE status USING status::status`,
	} {
		e.source.exec(migration)
		e.source.exec(`UPDATE players SET status = 'active' WHERE id % 7 = 0`)
		e.await("board")
		e.compareRanks(d)
	}
}

func TestRetypedColumnThatAViewReadsLeavesTheOldAnswers(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newEnv(t)
	e.fillScores("players", 200)
	e.follow(scoreboard)
	e.target.exec(`CREATE VIEW scores AS SELECT rank, score FROM board.ranked`)

	e.source.exec(`ALTER TABLE players ALTER score TYPE numeric`)
	e.target.waitUntil(`(SELECT replacement = 'failed' FROM pgrank.status)`)
	expectWords(t, value[string](e.target, `SELECT replacement_error FROM pgrank.status`), "view public.scores", "pgrank.refresh('board')")
	e.expectState("board", "stale")
	e.compareRanks(scoreboard)

	e.source.exec(`UPDATE players SET score = score / 3`)
	e.target.exec(`DROP VIEW scores`)
	e.target.waitUntil(`(SELECT (state, replacement) IS NOT DISTINCT FROM ('ready', NULL) FROM pgrank.status)`)
	e.compareRanks(scoreboard)
}

func TestIndexAnswersWhileASeparateTargetAwaitsItsMigration(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newSplitEnv(t)
	e.source.exec(members)
	e.target.exec(`CREATE TYPE tier AS ENUM ('bronze', 'silver', 'gold'); CREATE DOMAIN points AS integer`)
	d := scoreboard
	d.where = "tier = 'gold'"
	e.follow(d)

	e.source.exec(`ALTER TYPE tier RENAME TO level`) // which the target need not follow
	e.await("board")
	e.compareRanks(d)

	e.source.exec(`ALTER TYPE level RENAME VALUE 'gold' TO 'best'`)
	e.target.waitUntil(`(SELECT error ~ 'target database' FROM pgrank.status)`)
	e.expectState("board", "stale")
	d.where = "tier = 'best'"
	e.compareRanks(d)

	e.target.exec(`ALTER TYPE tier RENAME TO level; ALTER TYPE level RENAME VALUE 'gold' TO 'best'`)
	e.source.exec(`UPDATE players SET tier = 'best' WHERE id < 9`)
	e.await("board")
	e.compareRanks(d)
}

func TestDefinitionIsReadAgainForAColumnsNewType(t *testing.T) {
	t.Parallel()
	takesLong(t)
	const (
		selects = `coalesce(bonus, extra) AS total -- $body$`
		where   = `name <> 'PLAYER 2' AND code <> 'a ' AND status = 'active' AND 'gold' <> ALL (won)`
	)
	for name, d := range map[string]definition{
		"table": {table: "players", selects: selects, where: where},
		"query": {sql: `SELECT id, ` + selects + "\n" + `FROM (SELECT * FROM players) p JOIN teams USING (team) WHERE ` + where, outputs: "id, total"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := newEnv(t)
			e.source.exec(members + `;
				CREATE EXTENSION citext;
				CREATE TABLE teams (team integer PRIMARY KEY); INSERT INTO teams VALUES (1);
				ALTER TABLE players ADD bonus integer, ADD extra bigint DEFAULT 1, ADD code char(2) DEFAULT 'b', ADD won tier[] DEFAULT '{}',
					ADD team integer DEFAULT 1, ALTER status TYPE varchar(10), DROP tier;
				UPDATE players SET bonus = score, code = CASE WHEN id % 10 = 0 THEN 'a' ELSE 'b' END, won = CASE WHEN id % 7 = 0 THEN '{gold}' ELSE won END`)
			d.name, d.key, d.orderBy = "board", "id", "total DESC"
			e.follow(d)

			for _, migration := range []string{
				`ALTER TABLE players ALTER name TYPE citext, ADD total integer`,
				`ALTER TABLE players ALTER bonus TYPE numeric USING bonus / 7.0, ALTER code TYPE varchar(2)`,
				`CREATE TYPE status AS ENUM ('idle', 'active'); ALTER TABLE players ALTER status TYPE status USING status::status`,
				`ALTER TYPE tier RENAME TO old_tier; CREATE TYPE tier AS ENUM ('gold');
				 ALTER TABLE players ALTER won DROP DEFAULT, ALTER won TYPE tier[] USING won::text::tier[]; DROP TYPE old_tier`,
				`ALTER TABLE players RENAME name TO nick; ALTER TABLE players RENAME id TO number; ALTER TABLE players RENAME TO people;
				 ALTER TABLE people ALTER nick TYPE text`,
			} {
				t.Log(migration)
				e.source.exec(migration)
				e.await("board")
				d := definition{name: "board", key: "id", outputs: "id, total", orderBy: "total DESC",
					sql: `SELECT id, coalesce(bonus, extra) AS total FROM ` + value[string](e.source, `SELECT source_table FROM pgrank.status`) + ` p (id, name) WHERE ` + where}
				e.compareRanks(d)
			}
		})
	}
}

// Once a label has been renamed, the definition can no longer be read as it was typed.
func TestDefinitionThatWasReadAgainFollowsItsNewTypes(t *testing.T) {
	t.Parallel()
	takesLong(t)
	const toTwin = `CREATE TYPE %s AS ENUM ('bronze', 'silver', '%s'); ALTER TABLE players ALTER tier TYPE %[1]s USING tier::text::%[1]s`

	for shape, d := range map[string]definition{
		"table": {table: "players", where: `tier = 'gold'`},
		"query": {sql: `SELECT id, score FROM (SELECT * FROM players) p WHERE tier = 'gold'`, outputs: "id, score"},
	} {
		for name, migrations := range map[string][]string{
			"renamed":  {`ALTER TYPE tier RENAME TO second`, `ALTER TYPE second RENAME TO third`},
			"replaced": {fmt.Sprintf(toTwin, "second", "gold"), fmt.Sprintf(toTwin, "third", "best")},
			"as text":  {`ALTER TYPE tier RENAME TO second`, `ALTER TABLE players ALTER tier TYPE text`},
		} {
			t.Run(shape+" "+name, func(t *testing.T) {
				t.Parallel()
				e, d := newEnv(t), d
				e.source.exec(members)
				d.name, d.key, d.orderBy = "board", "id", "score DESC"
				e.follow(d)
				for _, migration := range []string{migrations[0], `ALTER TYPE second RENAME VALUE 'gold' TO 'best'`, migrations[1]} {
					e.source.exec(migration + `; UPDATE players SET score = score + id % 7`)
					e.await("board")
					e.compareRanks(definition{name: "board", table: "players", key: "id", where: `tier::text IN ('gold', 'best')`, orderBy: d.orderBy})
				}
			})
		}
	}
}

func TestShownCommandChangesNothingAfterRenames(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newEnv(t)
	e.source.exec(members)
	e.follow(scoreboard)

	for _, migration := range []string{`ALTER TABLE players RENAME score TO points`, `ALTER TABLE players RENAME id TO number`} {
		e.source.exec(migration)
		e.await("board")
		e.expectShownAsItIs("board")
	}
}
