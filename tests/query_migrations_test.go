package tests

import (
	"strings"
	"testing"
)

func TestMigrationsOnEachTableOfAJoin(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newEnv(t)
	e.fillContest()
	e.source.exec(`
		CREATE VIEW easy AS SELECT id, value FROM tasks WHERE value < 50;
		CREATE VIEW counted AS SELECT id, value FROM easy`)
	d := definition{
		name: "standings", key: "id", outputs: "id, name, score", orderBy: "score DESC",
		sql: `SELECT u.id, u.name AS name, sum(t.value) AS score
		      FROM users u JOIN solves s ON s.user_id = u.id JOIN counted t ON t.id = s.task_id
		      WHERE u.level <> 'novice' GROUP BY u.id`,
	}
	e.follow(d)

	for _, step := range []struct {
		migration string
		renames   []string // in the oracle's query: an old name, then the new one
	}{
		{`ALTER TABLE users ALTER name TYPE varchar(200);
		  ALTER TABLE solves ALTER user_id TYPE bigint, ALTER task_id DROP NOT NULL;
		  ALTER TABLE solves RENAME user_id TO solver;
		  ALTER TABLE tasks RENAME value TO worth;
		  CREATE SCHEMA contest; ALTER TABLE solves SET SCHEMA contest; CREATE VIEW solves AS SELECT 1 AS other;
		  ALTER TYPE level RENAME VALUE 'novice' TO 'beginner'; ALTER TYPE level RENAME TO grade`,
			[]string{"s.user_id", "s.solver", "JOIN solves", "JOIN contest.solves", "'novice'", "'beginner'"}},
		{`CREATE TYPE tier AS ENUM ('expert', 'beginner'); ALTER TABLE users ALTER level TYPE tier USING level::text::tier; DROP TYPE grade`, nil},
		{`CREATE OR REPLACE VIEW easy AS SELECT id, worth AS value FROM tasks WHERE worth > 10`, nil},
	} {
		t.Log(step.migration)
		e.source.exec(step.migration + `; UPDATE users SET name = name || '+' WHERE id % 4 = 1`)
		d.sql = strings.NewReplacer(step.renames...).Replace(d.sql)
		e.await(d.name)
		e.compareRanks(d)
	}
	e.expectShownAsItIs(d.name)

	e.source.exec(`ALTER TABLE users DROP name`)
	e.waitForState(d.name, "failed")
	_, command, found := strings.Cut(e.expectState(d.name, "failed"), "which does without it: ")
	if !found {
		t.Fatalf("the error has no command: %s", e.expectState(d.name, "failed"))
	}
	e.run(append(e.arguments(command), "--wait")...)
	d.sql, d.outputs = strings.Replace(d.sql, "u.name AS name,", "", 1), "id, score"
	e.compareRanks(d)
}

func TestQueryIsRestoredAfterRenames(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newEnv(t)
	e.fillContest()
	e.source.exec(`ALTER TABLE tasks ADD spare integer, ADD bonus integer NOT NULL DEFAULT 1; ALTER TABLE tasks DROP spare`)
	d := contestStandings
	d.sql, d.capture = strings.Replace(d.sql, "t.value", "t.value + t.bonus", 1), "xmin"
	e.buildOnce(d)
	e.source.exec(`ALTER TABLE tasks RENAME bonus TO extra; ALTER TABLE tasks RENAME TO problems`)
	e.run("run", "--once")

	// There the tables have other OIDs, and the column has another number.
	restored := e.restored()
	restored.source.exec(`UPDATE problems SET extra = id`)
	restored.run("run", "--once")
	d.sql = strings.NewReplacer("t.bonus", "t.extra", "tasks", "problems").Replace(d.sql)
	restored.compareRanks(d)
}
