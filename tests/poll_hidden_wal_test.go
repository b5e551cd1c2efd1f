package tests

import (
	"net/http"
	"testing"

	"github.com/pgrank/pgrank/internal/throwaway/pgtemp"
)

// auroraRefuses matches the functions that Aurora refuses unless it has logical replication.
const auroraRefuses = `^pg_(control_checkpoint|current_wal_|last_wal_|last_xact_replay|walfile_name|ls_waldir)`

// refuseFunctions makes the built-in functions whose names match fail, even for a superuser. Each is
// renamed, since the server would not look at a new body.
func (d *database) refuseFunctions(pattern string) {
	d.t.Helper()
	d.exec(`
		DO $$
		DECLARE
			f record;
		BEGIN
			FOR f IN SELECT oid::regprocedure AS signature, proname, pg_get_function_arguments(oid) AS arguments, pg_get_function_result(oid) AS result
			         FROM pg_proc WHERE proname ~ ` + literal(pattern) + ` LOOP
				EXECUTE format('ALTER FUNCTION %s RENAME TO %I', f.signature, 'real_' || f.proname);
				EXECUTE format('CREATE FUNCTION pg_catalog.%I(%s) RETURNS %s LANGUAGE plpgsql AS %L', f.proname, f.arguments, f.result,
					format('BEGIN RAISE feature_not_supported USING MESSAGE = %L; END', f.proname || ' is not supported'));
			END LOOP;
		END $$`)
}

func TestEveryCommandWorksWhereTheWALIsHidden(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newPolledEnv(t, "column:updated_at", 100)
	e.source.refuseFunctions(auroraRefuses)
	e.source.refuses("0A000", `SELECT pg_current_wal_lsn()`)
	expectWords(t, e.run("check", "--table", "players", "--capture", "xmin").Stdout, "can be polled", "whenever the source restarts")

	byXmin := scoreboardOf("by_xmin", "players")
	byXmin.capture = "xmin"
	e.buildOnce(e.board, byXmin)
	e.forbidRepairs()
	daemon, endpoints := e.startListening("--poll-every", "20ms")
	e.source.exec(`UPDATE players SET score = -score WHERE id % 2 = 0`)
	e.catchUp()
	e.compareRanks(e.board)
	e.compareRanks(byXmin)
	endpoints.waitFor("/metrics", http.StatusOK, `"by_xmin"`)
	endpoints.waitFor("/readyz", http.StatusOK, "")

	e.source.exec(`DELETE FROM players WHERE id < 5`)
	e.run("run", "--once")
	e.compareRanks(e.board)
	for _, command := range [][]string{{"check"}, {"status"}, {"reconcile"}, {"offsets", "list"}, {"slot", "list"}, {"index", "drop", "by_xmin"}} {
		e.run(command...)
	}

	// Polls of an idle source write nothing there.
	const position = `SELECT position FROM pgrank.status`
	e.waitForPoll()
	eventually(t, "the position to stand still", func() bool {
		before := value[string](e.target, position)
		e.waitForPoll()
		e.waitForPoll()
		return value[string](e.target, position) == before
	})
	daemon.Stop()
	e.run("uninstall", "--yes")
}

func TestSyncWaitsForAPollWhereTheWALIsHidden(t *testing.T) {
	t.Parallel()
	e := newEnv(t)
	e.fillScores("players", 50)
	board := scoreboard
	board.capture = "xmin"
	e.buildOnce(board)
	e.forbidRepairs()
	e.target.exec(`UPDATE pgrank.positions SET poll = poll - 'Started'`) // as the first release stored it
	e.source.refuseFunctions(auroraRefuses)

	e.start("--poll-every", "20ms", "--reconcile-every", "0")
	for range 3 {
		e.source.exec(`UPDATE players SET score = score * 7 % 13`)
		e.target.exec(`CALL pgrank.sync('1min')`)
		e.compareRanks(board)
	}
}

func TestRestoreIsNoticedWhereTheWALIsHidden(t *testing.T) {
	takesLong(t)
	needsLocalServer(t)
	t.Parallel()
	e := newPolledEnv(t, "xmin", 100)
	e.source.refuseFunctions(auroraRefuses + `|^pg_logical_emit_message`)
	expectWords(t, e.run("check", "--capture", "xmin").Stdout, "sync and wait_for cannot")
	must(t, e.source.server.Shutdown(t.Context(), pgtemp.Fast))
	restored := owned(t)(e.source.server.Copy(t.Context()))
	must(t, e.source.server.Resume(t.Context()))
	e.source.pool.Reset()
	e.source.exec(`UPDATE players SET score = -score`)
	e.buildOnce(e.board)
	states := e.logStates()

	// The copy overtakes the original's transaction IDs.
	e.moveSource(restored)
	for range 20 {
		e.source.exec(`SELECT pg_current_xact_id()`)
	}
	e.startPolls()
	states.waitForRepair("board")
	e.compareRanks(e.board)
	states.expect("board", "stale", "ready")
}

func TestCheckRunsWhatAPollRuns(t *testing.T) {
	t.Parallel()
	e := newSplitEnv(t)
	e.fillScores("players", 5)
	board := scoreboard
	board.capture = "xmin"
	e.create(board)
	e.source.refuseFunctions(`^pg_snapshot_xip$`)

	expectWords(t, e.exits(3, "check").Stdout, "cannot be polled", "pg_snapshot_xip")
	expectWords(t, e.exits(3, "check", "--table", "players").Stdout, "cannot be polled", "wal_level")
}
