package tests

import (
	"testing"
)

func TestInstalledByTheBinarySurvivesDumps(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newEnv(t)
	e.fillScores("players", 300)
	e.buildOnce(scoreboard, teamTotals)
	e.checkDumps()
}

func TestInstalledByPsqlSurvivesDumps(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newEnv(t)
	e.fillScores("players", 300)
	e.target.mustPsql(installScript(t))
	e.target.exec(createBoth)
	e.run("run", "--once")
	e.checkDumps()
}

// checkDumps restores an installation in which scoreboard and teamTotals are built.
func (e *env) checkDumps() {
	e.t.Helper()
	whole := e.restored()
	whole.compareRanks(scoreboard)
	whole.compareRanks(teamTotals)
	whole.source.exec(`UPDATE players SET score = -score WHERE id % 10 = 0`)
	whole.run("run", "--once")
	whole.compareRanks(scoreboard)

	bare := e.restored(railsDump...)
	const status = `SELECT string_agg(concat_ws(' ', name, kind, source_table, capture, state), ', ' ORDER BY name) FROM pgrank.status`
	const pending = `Team's "Totals" index public.players wal pending, board index public.players wal pending`
	if got := value[string](bare.target, status); got != pending {
		e.t.Fatalf("after a schema-only restore pgrank.status has %s, want %s", got, pending)
	}
	bare.target.refuses(notInPrerequisiteState, `SELECT board.size()`)
	bare.target.refuses(notInPrerequisiteState, `TABLE board.ranked`)

	// An application's test, and then a later migration, each of which is the first to use pgrank.
	bare.source.exec(`INSERT INTO players SELECT id, 'player ' || id, id % 13 FROM generate_series(1, 200) id`)
	bare.refreshInATest(scoreboard)
	bare.refreshInATest(teamTotals)
	bare.target.exec(`BEGIN; SELECT pgrank.grant_index('board', current_user); ROLLBACK`)
	bare.target.exec(`BEGIN; SELECT pgrank.drop_index('board'); SELECT pgrank.create_index('board', 'players', 'name'); ROLLBACK`)
	bare.target.refuses("42710", `SELECT pgrank.create_index('board', 'players', 'name', if_not_exists => true)`)
	if got := value[string](bare.target, status); got != pending {
		e.t.Fatalf("after rollbacks pgrank.status has %s, want %s", got, pending)
	}

	expectWords(e.t, bare.run("index", "list").Stdout, "board", "pending")
	bare.run("run", "--once")
	for _, d := range []definition{scoreboard, teamTotals} {
		bare.expectState(d.name, "ready")
		bare.compareRanks(d)
	}
	if publications := bare.source.rows(`SELECT pubname FROM pg_publication`); len(publications) != 1 || bare.slotName() == e.slotName() {
		e.t.Errorf("the copy has the publications %s and the slot %s, beside the original's %s", publications, bare.slotName(), e.slotName())
	}
}

func TestScriptRepeatsUpgradesAndRefusesANewerSchema(t *testing.T) {
	t.Parallel()
	e, script := newEnv(t), installScript(t)
	e.fillScores("players", 50)
	e.target.mustPsql(olderRelease(script).Replace(script))
	e.target.exec(createBoth + `; SELECT pgrank.retired('board'); CREATE VIEW podium AS SELECT * FROM board.top(3)`)

	e.target.mustPsql(script)
	e.compareRanks(scoreboard)
	e.expectThisRelease()

	const written = `SELECT concat(sum(xmin::text::bigint), ' ', (SELECT xmin FROM pgrank.installation)) FROM pg_proc`
	before := value[string](e.target, written)
	e.target.mustPsql(`SET standard_conforming_strings = off; BEGIN;` + script + `TABLE podium; COMMIT`)
	if value[string](e.target, written) != before {
		t.Error("repeating the script wrote to the catalog")
	}

	e.target.exec(`CREATE OR REPLACE VIEW pgrank.release AS SELECT 1000 AS version, 'newer'::text AS checksum`)
	output, err := e.target.psql(script)
	if expectWords(t, output, "newer release"); err == nil || value[string](e.target, written) != before {
		t.Errorf("the script went ahead on a newer schema (error: %v)", err)
	}
	e.expectRefusal(1, []string{"run", "--once"}, "newer release")
}

func TestScriptThatFailsLeavesNothing(t *testing.T) {
	t.Parallel()
	e := newEnv(t)
	e.target.exec(`
		CREATE FUNCTION sabotage() RETURNS event_trigger LANGUAGE plpgsql AS $$
		BEGIN
			ASSERT to_regproc('pgrank.refresh') IS NULL, 'sabotaged';
		END $$;
		CREATE EVENT TRIGGER sabotage ON ddl_command_end EXECUTE FUNCTION sabotage()`)
	before := e.footprint()
	output, _ := e.target.psql("\\set ON_ERROR_STOP off\n" + installScript(t))
	expectWords(t, output, "sabotaged")
	e.expectFootprint(before)
}

// Only what the installation's owner restored under its own name is taken for an index.
func TestOtherSchemasAreNotAdopted(t *testing.T) {
	t.Parallel()
	original := newEnv(t)
	original.fillScores("players", 20)
	original.create(scoreboard)
	original.create(teamTotals)
	e := original.restored(railsDump...)
	e.target.exec(`ALTER SCHEMA board RENAME TO old_board;
		ALTER FUNCTION ` + teamTotals.schema() + `._definition OWNER TO ` + e.target.newRole("stranger", ""))
	e.run("run", "--once")
	if status := e.target.rows(`TABLE pgrank.status`); len(status) > 0 {
		t.Errorf("pgrank.status has %s", status)
	}
}

func TestUninstallStraightAfterASchemaOnlyRestore(t *testing.T) {
	t.Parallel()
	original := newEnv(t)
	original.fillScores("players", 20)
	original.buildOnce(scoreboard)
	e := original.restored(railsDump...)
	e.run("uninstall", "--yes")
	if left := e.target.rows(`SELECT nspname FROM pg_namespace WHERE nspname IN ('board', 'pgrank') UNION ALL SELECT pubname FROM pg_publication`); len(left) > 0 {
		t.Errorf("these are left: %s", left)
	}
	if !value[bool](original.source, `SELECT EXISTS (SELECT FROM pg_replication_slots WHERE database = current_database())`) {
		t.Error("the original lost its slot")
	}
}
