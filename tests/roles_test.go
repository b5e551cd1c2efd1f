package tests

import (
	"strings"
	"testing"
)

type grantsReport struct {
	Checks       []checkReport `json:"checks"`
	SourceGrants []string      `json:"source_grants"`
	TargetGrants []string      `json:"target_grants"`
}

// runAs has the binary connect to both databases as a new role that has no rights.
func (e *env) runAs(options string) (role string) {
	e.t.Helper()
	role = `Rank "keeper" of ` + e.source.name
	e.execBoth(`CREATE ROLE ` + identifier(role) + ` LOGIN ` + options)
	e.binary = e.binary.With("PGRANK_SOURCE="+e.source.as(role).url, "PGRANK_TARGET="+e.target.as(role).url)
	return identifier(role)
}

// useEverything goes through an installation's life, which ends with nothing left.
func (e *env) useEverything(d definition) {
	e.t.Helper()
	daemon := e.start()
	e.waitForState(d.name, "ready")
	states := e.logStates()
	e.source.exec(`UPDATE ` + d.table + ` SET score = -score WHERE id % 2 = 0`)
	e.catchUp()
	e.compareRanks(d)
	states.expect(d.name)

	e.target.exec(`UPDATE board.entries SET name = 'wrong' WHERE id = 1`)
	e.exits(3, "reconcile")
	e.run("reconcile", "--repair")
	e.compareRanks(d)
	daemon.Stop()
	for _, line := range []string{
		"check", "status", "offsets list", "offsets init board", "slot list", "slot advance --yes", "slot drop --yes", "run --once",
		"index grant board postgres", "index drop board", "uninstall --yes",
	} {
		e.run(strings.Fields(line)...)
	}
}

func TestGrantsThatCheckPrintsAreAllThatARoleNeeds(t *testing.T) {
	takesLong(t)
	inBothPlacements(t, func(t *testing.T, e *env) {
		board := scoreboardOf("board", `"Game 1".players`)
		owner := e.source.newRole("owner", "NOINHERIT")
		e.source.exec(`CREATE SCHEMA "Game 1"`)
		e.fillScores(board.table, 100)
		e.source.exec(`ALTER TABLE "Game 1".players OWNER TO ` + owner + `, ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY`)
		role := e.runAs("")

		printed := e.exits(3, "check", "--table", board.table).Stdout
		expectWords(t, printed, "\nALTER ROLE "+role+" REPLICATION;\n", "\nGRANT "+owner+" TO "+role+";\n", "warning", "max_slot_wal_keep_size")
		report := reported[grantsReport](e, 3, "check", "--table", board.table)
		e.source.exec(strings.Join(report.SourceGrants, ""))
		e.target.exec(strings.Join(report.TargetGrants, ""))
		if report := reported[grantsReport](e, 0, "check", "--table", board.table); len(report.SourceGrants)+len(report.TargetGrants) > 0 {
			t.Errorf("check still asks for %+v", report)
		}
		e.create(board, "--bypass-rls")
		e.useEverything(board)
	})
}

// The stream would bring the rows that a copy is not shown.
func TestRowSecurityThatHidesRowsFailsTheIndex(t *testing.T) {
	t.Parallel()
	e := newEnv(t)
	e.fillScores("players", 100)
	role := e.runAs("REPLICATION")
	e.source.exec(`GRANT CREATE ON DATABASE ` + e.source.name + ` TO ` + role + `; ALTER TABLE players OWNER TO ` + role + `, ENABLE ROW LEVEL SECURITY`)
	e.create(scoreboard, "--bypass-rls")

	e.source.exec(`ALTER TABLE players FORCE ROW LEVEL SECURITY; CREATE POLICY half ON players USING (id % 2 = 0)`)
	expectWords(t, e.exits(3, "run", "--once").Stderr, "BYPASSRLS")
	e.source.exec(strings.Join(reported[grantsReport](e, 3, "check").SourceGrants, ""))
	e.run("run", "--once")
	e.compareRanks(scoreboard)
}

func TestAdministratorsPublicationIsReadAndNeverAltered(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newSplitEnv(t)
	e.fillScores("players", 100)
	e.fillScores("others", 10)
	role := e.runAs("REPLICATION")
	e.target.exec(`GRANT CREATE ON DATABASE ` + e.target.name + ` TO ` + role)
	e.source.exec(`GRANT SELECT ON players TO ` + role)

	e.expectRefusal(2, scoreboard.command(), "slot create --publication")
	e.expectRefusal(2, []string{"slot", "create", "--publication", "ranks"}, "CREATE PUBLICATION")
	e.source.exec(`CREATE PUBLICATION "Our ranks" FOR TABLE others`)
	e.run("slot", "create", "--publication", ` "Our ranks" `)
	e.expectRefusal(2, scoreboard.command(), `ALTER PUBLICATION "Our ranks" ADD TABLE`)
	e.source.exec(strings.Join(reported[grantsReport](e, 3, "check", "--table", "Players").SourceGrants, ""))

	e.create(scoreboard)
	e.useEverything(scoreboard)
	if got := value[string](e.source, publishedTables); got != "{others,players}" {
		t.Errorf("the publication has %s", got)
	}
}

func TestPublicationThatLeavesChangesOutFailsTheIndexAndSaysWhatToRun(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newEnv(t)
	e.fillScores("players", 100)
	e.buildOnce(scoreboard)
	e.source.exec(`CREATE PUBLICATION ranks FOR TABLE players`)
	e.run("slot", "create", "--publication", "RANKS")
	if got := value[string](e.source, `SELECT string_agg(pubname, ' ') FROM pg_publication`); got != "ranks" {
		t.Errorf("the publications are %s", got)
	}
	e.start()

	edits := []string{`SET (publish = 'insert')`, `SET (publish_via_partition_root)`, `DROP TABLE players`}
	if e.source.version() >= 15 {
		edits = append(edits, `SET TABLE players WHERE (id > 50)`, `SET TABLE players (id, score)`)
	}
	for _, edit := range edits {
		t.Log(edit)
		e.waitForState("board", "ready")
		e.source.exec(`ALTER PUBLICATION ranks ` + edit + `; UPDATE players SET score = score + 1`)
		e.mark()
		e.waitForState("board", "failed")
		_, fix, _ := strings.Cut(e.expectState("board", "failed"), ". Run ")
		e.source.exec(fix)
		e.run("index", "rebuild", "board")
		e.waitForState("board", "ready")
		e.source.exec(`UPDATE players SET score = -score WHERE id % 3 = 0`)
		e.catchUp()
		e.compareRanks(scoreboard)
	}
}

func TestCheckNeverAsksToPublishATableThatThisWouldHarm(t *testing.T) {
	t.Parallel()
	e := newEnv(t)
	e.source.exec(`
		CREATE PUBLICATION ranks;
		CREATE TABLE keyless (score int);
		CREATE VIEW seen AS TABLE keyless;
		CREATE TABLE whole (id int PRIMARY KEY, score int, level int GENERATED ALWAYS AS (score / 10) STORED);
		ALTER TABLE whole REPLICA IDENTITY FULL`)
	e.run("slot", "create", "--publication", "ranks")
	for range 2 {
		e.source.exec(strings.Join(reported[grantsReport](e, 3, "check", "--table", "keyless", "--table", "seen", "--table", "whole").SourceGrants, ""))
		e.source.exec(`UPDATE keyless SET score = 0; UPDATE whole SET score = 0`)
	}
	e.run("check", "--table", "whole")
}

func TestPublicationThatAnotherRoleMadeIsAskedFor(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newEnv(t)
	e.fillScores("players", 10)
	superuser := newEnvIn(e.source, e.source)
	role := e.runAs("REPLICATION")
	e.source.exec(`GRANT CREATE ON DATABASE ` + e.source.name + ` TO ` + role + `; ALTER TABLE players OWNER TO ` + role)
	e.create(scoreboard)
	superuser.run("run", "--once")

	expectWords(t, e.exits(1, "run").Stderr, "OWNER TO "+role)
	e.source.exec(strings.Join(reported[grantsReport](e, 3, "check").SourceGrants, ""))
	e.run("run", "--once")
}
