package tests

import (
	"testing"
)

// refreshInATest does as an application's test: it writes, refreshes, reads and rolls back.
func (e *env) refreshInATest(d definition) {
	e.t.Helper()
	tx, err := e.source.pool.Begin(e.t.Context())
	must(e.t, err)
	defer func() { must(e.t, tx.Rollback(e.t.Context())) }()
	differences := "SELECT count(*) FROM (" + d.query() + ") want FULL JOIN " + d.schema() + ".by_key got ON got::text = want::text " +
		"WHERE got.rank IS NULL OR want.rank IS NULL"

	for _, write := range []string{
		`INSERT INTO players VALUES (-1, 'fixture', 1000), (-2, 'another', 3)`,
		`UPDATE players SET score = score + id WHERE id % 3 = 0; DELETE FROM players WHERE id % 7 = 1`,
	} {
		var wrong int
		var state string
		_, err := tx.Exec(e.t.Context(), write+"; SELECT pgrank.refresh("+literal(d.schema())+")")
		if err == nil {
			err = tx.QueryRow(e.t.Context(), "SELECT ("+differences+"), state FROM pgrank.status WHERE name = $1", d.name).Scan(&wrong, &state)
		}
		if err != nil {
			e.t.Fatal(explain(err))
		} else if wrong > 0 || state != "stale" {
			e.t.Fatalf("after %s and a refresh, index %s is %s with %d rows wrong", write, d.name, state, wrong)
		}
	}
}

func TestRefreshNeedsNoDaemonOrSlot(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newEnv(t)
	e.deepTrees()
	e.fillScores("players", 150)
	e.source.exec(`ALTER TABLE players ADD doubled bigint GENERATED ALWAYS AS (2 * score) STORED`)
	definitions := []definition{
		scoreboard, teamTotals,
		{name: "polled", table: "players", key: "id", capture: "xmin", where: "score <> 0",
			selects: "100 / score AS share, id % 3 AS league", partitionBy: "league", orderBy: "doubled DESC NULLS LAST, share"},
	}
	for _, d := range definitions {
		e.create(d)
		e.refreshInATest(d)
		e.expectState(d.name, "pending")
		e.target.refuses(notInPrerequisiteState, "TABLE "+d.schema()+".ranked")

		e.source.exec(`SELECT pgrank.refresh($1)`, d.name) // as a seed script would
		e.compare(d)
		e.checkTree(d)
	}
	if slots := e.source.rows(`SELECT slot_name FROM pg_replication_slots WHERE database = current_database()`); len(slots) > 0 {
		t.Errorf("there are slots: %s", slots)
	}

	// A migration has changed a type, and then a daemon takes the indexes up.
	e.source.exec(`ALTER TABLE players ALTER name TYPE varchar(40); SELECT pgrank.refresh('BOARD'); DELETE FROM players WHERE id < 20`)
	e.run("run", "--once")
	for _, d := range definitions {
		e.expectState(d.name, "ready")
		e.compareRanks(d)
	}
}

// The rows that a refresh reads are also on their way to the daemon, and must not count twice.
func TestRefreshUnderARunningDaemon(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newEnv(t)
	e.fillScores("players", 200)
	e.follow(scoreboard, teamTotals)
	states := e.logStates()

	e.refreshInATest(teamTotals)
	e.source.exec(`INSERT INTO players VALUES (1000, 'seeded', 77); UPDATE players SET score = score + 1;
		SELECT pgrank.refresh(` + literal(teamTotals.name) + `); DELETE FROM players WHERE id = 5`)
	e.catchUp()
	e.compareRanks(scoreboard)
	e.compareRanks(teamTotals)
	states.waitForRepair(teamTotals.name)
	states.expect(teamTotals.name, "stale", "ready")
	states.expect("board")
}

// An index that only a refresh has filled has no position, and has applied nothing since.
func TestWaitForCountsARefreshedIndex(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newEnv(t)
	e.fillScores("players", 20)
	e.create(scoreboard)
	e.create(teamTotals)
	e.source.exec(`SELECT pgrank.refresh($1)`, teamTotals.name)
	mark := e.mark()
	e.create(scoreboard, "--if-not-exists", "--wait")
	if value[bool](e.target, `SELECT pgrank.wait_for($1::text::pg_lsn, '0s')`, mark) {
		t.Error("wait_for passed over the refreshed index")
	}
}

func TestRefreshRefusals(t *testing.T) {
	t.Parallel()
	e := newEnv(t)
	e.fillScores("players", 20)
	e.create(scoreboard)
	e.target.refuses("42704", `SELECT pgrank.refresh('absent')`)
	e.target.refuses("42704", `SELECT pgrank.refresh(NULL)`)
	e.source.exec(`DROP TABLE players`)
	expectWords(t, e.target.refuses("42P01", `SELECT pgrank.refresh('board')`), "public.players")

	apart := newSplitEnv(t)
	apart.fillScores("players", 20)
	apart.create(scoreboard)
	expectWords(t, apart.target.refuses("0A000", `SELECT pgrank.refresh('board')`), "another database", "index rebuild")
}

func TestGrantsInMigrations(t *testing.T) {
	t.Parallel()
	e := newEnv(t)
	e.fillScores("players", 20)
	e.target.mustPsql(installScript(t))
	role := e.target.newRole("app", "")
	app := e.target.as(role)

	e.target.exec(`BEGIN;` + createBoth + `; SELECT pgrank.grant_index('board', '` + role + `'), pgrank.refresh('board'); COMMIT`)
	e.target.exec(`BEGIN; SELECT pgrank.revoke_index('board', '` + role + `'); ROLLBACK`)
	app.exec(`SELECT board.size() FROM pgrank.status`)
	app.refuses(insufficientPrivilege, `SELECT pgrank.refresh('board')`)
	e.target.exec(`BEGIN; SELECT pgrank.revoke_index('board', '` + role + `'); COMMIT`)
	e.target.exec(`BEGIN; SELECT pgrank.grant_index('board', '` + role + `'); ROLLBACK`)
	app.refuses(insufficientPrivilege, `SELECT board.size()`)
}
