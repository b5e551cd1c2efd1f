package tests

import (
	"slices"
	"testing"

	"github.com/pgrank/pgrank/tests/internal/replicator"
)

var polledBoard = definition{name: "polled", table: "players", key: "id", selects: "name", orderBy: "score DESC", capture: "xmin"}

// followBothWays starts a daemon that streams scoreboard, and polls polledBoard with hardly a pause.
func (e *env) followBothWays() *replicator.Process {
	e.t.Helper()
	e.create(scoreboard)
	e.create(polledBoard)
	daemon := e.start("--poll-every", "50ms")
	e.waitForState(scoreboard.name, "ready")
	e.waitForState(polledBoard.name, "ready")
	return daemon
}

// The job has described the table by the time that it first holds the index, and has yet to publish it.
func TestTableDroppedDuringAJobIsSaidToBeGone(t *testing.T) {
	t.Parallel()
	e := newSplitEnv(t)
	e.fillScores("players", 10)
	e.create(scoreboard)
	states, gate := e.logStates(), e.gateWriteIf("pgrank.positions", "UPDATE", "OLD.writer = NEW.writer")
	e.start()
	gate.waitForArrival()
	e.source.exec(`DROP TABLE players`)
	gate.open()

	e.waitForState("board", "failed")
	expectWords(t, value[string](states.target, `SELECT reason FROM state_log WHERE state = 'failed' ORDER BY n LIMIT 1`), "players", "no longer exists")
}

func TestDefaultsAndGrantsCostNothing(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newEnv(t).withRedis()
	e.fillScores("players", 50)
	e.source.exec(`ALTER TABLE players ALTER score DROP NOT NULL`)
	e.fillCache("profiles", "players")
	e.followBothWays()
	states := e.logStates()
	score := func() {
		t.Helper()
		e.source.exec(`UPDATE players SET score = (score * 7 + id) % 101`)
		e.catchUp()
	}

	for _, change := range []string{
		`ALTER TABLE players ALTER score SET DEFAULT 0`,
		`GRANT SELECT (id, name, score) ON players TO PUBLIC`,
		`VACUUM FULL players`,
		`GRANT SELECT (id, name, score) ON players TO PUBLIC`,
		`ALTER TABLE players ALTER score DROP DEFAULT, ALTER score SET STATISTICS 500, ALTER name SET STORAGE EXTERNAL, ALTER score SET NOT NULL`,
	} {
		e.source.exec(change)
		score()
	}
	e.expectCached("profiles", "id", "TABLE players")
	states.expect("profiles")
	for _, d := range []definition{scoreboard, polledBoard} {
		e.compareRanks(d)
		states.expect(d.name)
	}

	// This leaves the same traces as a grant and a VACUUM FULL together.
	e.source.exec(`ALTER TABLE players ALTER score TYPE bigint USING -score`)
	e.catchUp()
	for _, d := range []definition{scoreboard, polledBoard} {
		e.compareRanks(d)
		states.waitForRepair(d.name)
	}
}

// The table ends up defined as it was, but the stream has rows from in between.
func TestChangesThatWereUndoneAreRepaired(t *testing.T) {
	t.Parallel()
	takesLong(t)
	const swap = `ALTER TABLE players RENAME score TO spare; ALTER TABLE players RENAME bonus TO score; ALTER TABLE players RENAME spare TO bonus`
	e := newEnv(t)
	e.fillScores("players", 50)
	e.source.exec(`ALTER TABLE players ADD bonus bigint NOT NULL DEFAULT 0`)
	e.buildOnce(scoreboard)

	e.source.exec(swap)
	e.source.exec(`UPDATE players SET name = 'renamed' WHERE id < 9`)
	e.source.exec(swap)
	e.run("run", "--once")
	e.compareRanks(scoreboard)

	// The rows fill several batches, so that the NULLs do not cancel.
	states := e.logStates()
	e.source.exec(`ALTER TABLE players ALTER score DROP NOT NULL`)
	e.source.exec(`INSERT INTO players SELECT id, repeat('x', 1000), NULL FROM generate_series(100, 1100) id`)
	e.source.exec(`DELETE FROM players WHERE score IS NULL; ALTER TABLE players ALTER score SET NOT NULL`)
	e.run("run", "--once", "--memory", "1MiB")
	e.compareRanks(scoreboard)
	states.expect("board", "stale", "ready")
}

func TestRenamedTableIsFollowedWithNoRepair(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newSplitEnv(t).withRedis()
	e.fillScores("players", 50)
	e.fillCache("profiles", "players")
	e.followBothWays()
	states := e.logStates()
	expectTable := func(want string) {
		t.Helper()
		e.source.exec(`UPDATE players SET score = (score * 7 + id) % 101`)
		e.catchUp()
		if got := value[[]string](e.target, `SELECT array_agg(DISTINCT source_table) FROM pgrank.status`); !slices.Equal(got, []string{want}) {
			t.Errorf("the status shows %q, want %s", got, want)
		}
		expectWords(t, e.run("index", "list").Stdout, want)
		e.compareRanks(scoreboard)
		e.compareRanks(polledBoard)
		e.expectCached("profiles", "id", "TABLE players")
	}

	e.source.exec(`ALTER TABLE players RENAME TO members; CREATE VIEW players AS TABLE members`)
	expectTable("public.members")
	e.source.exec(`CREATE SCHEMA club; ALTER TABLE members SET SCHEMA club`)
	expectTable("club.members")
	for _, name := range []string{"board", "polled", "profiles"} {
		states.expect(name)
	}

	// Neither the given name nor the OID leads to a table now.
	e.source.exec(`
		DROP VIEW players; DROP TABLE club.members;
		CREATE TABLE club.members (id bigint PRIMARY KEY, name text NOT NULL, score bigint NOT NULL);
		INSERT INTO club.members VALUES (1, 'founder', 5); CREATE VIEW players AS TABLE club.members`)
	states.waitForRepair("profiles")
	expectTable("club.members")
}

func TestLosingTheUniqueIndexOfTheKeyFailsTheIndex(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newEnv(t)
	e.fillScores("players", 10)
	e.source.exec(`CREATE UNIQUE INDEX names ON players (name)`)
	e.create(definition{name: "board", table: "players", orderBy: "score"}, "--key", "name", "--wait")

	e.source.exec(`DROP INDEX names; UPDATE players SET name = 'twin' WHERE id < 3`)
	expectWords(t, e.exits(3, "run", "--once").Stderr, "board", "unique")
}

func TestReconcileRestoresAMissingBTree(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newEnv(t)
	e.fillScores("players", 50)
	e.buildOnce(scoreboard)
	const btrees = `SELECT count(*) FROM pg_indexes WHERE schemaname = 'board' AND indexname ~ 'entry_order'`
	e.target.exec(`DROP INDEX board._entry_order`)

	expectWords(t, e.exits(3, "reconcile").Stdout, "board", "B-tree", "_entry_order")
	if repaired := e.reconcile(0, "board", "--repair")[0]; repaired.Repaired != 1 || value[int](e.target, btrees) != 1 {
		t.Errorf("reconcile --repair gave %+v, and left %d B-trees on the order", repaired, value[int](e.target, btrees))
	}
	e.expectNoDrift("board")
	e.compareRanks(scoreboard)
}
