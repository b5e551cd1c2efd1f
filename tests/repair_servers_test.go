package tests

import (
	"fmt"
	"testing"

	"github.com/pgrank/pgrank/internal/throwaway/pgtemp"
)

// moveSource points the installation at the same database on another server, which the test then owns.
func (e *env) moveSource(server *pgtemp.Server) {
	e.t.Helper()
	e.source = openDatabase(e.t, server, server.URL(e.source.name))
	e.binary = e.binary.With("PGRANK_SOURCE=" + e.source.url)
}

// owned closes a server when the test ends.
func owned(t *testing.T) func(*pgtemp.Server, error) *pgtemp.Server {
	return func(server *pgtemp.Server, err error) *pgtemp.Server {
		t.Helper()
		must(t, err)
		t.Cleanup(func() { must(t, server.Close()) })
		return server
	}
}

// A disk's snapshot has the same system identifier, timeline and slot. Once its WAL has grown past
// the index's position, it looks like a server that has crashed.
func TestSourceRestoredFromItsFilesIsRepaired(t *testing.T) {
	takesLong(t)
	needsLocalServer(t)
	t.Parallel()
	const some, more = `CREATE TABLE padding AS SELECT generate_series(1, 20000)`, `CREATE TABLE padding AS SELECT generate_series(1, 80000)`
	for name, history := range map[string]struct{ lost, other string }{
		"a commit is missing": {missedChanges, more},
		"a commit is new":     {some, missedChanges + "; COMMIT;" + more},
		"the WAL is shorter":  {more + ";" + missedChanges, some},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := newEnvIn(newDatabase(t, privateServer(t), ""), newDatabase(t, secondServer, ""))
			e.fillScores("players", 500)
			e.buildOnce(scoreboard)
			states := e.logStates()
			must(t, e.source.server.Shutdown(t.Context(), pgtemp.Fast))
			restored := owned(t)(e.source.server.Copy(t.Context()))
			must(t, e.source.server.Resume(t.Context()))
			e.source.pool.Reset()

			// No mark is written, so the index's last commit is the one that the history says.
			e.source.exec(history.lost)
			daemon := e.start()
			e.waitForSlotToPass(value[string](e.source, `SELECT pg_current_wal_flush_lsn()::text`))
			daemon.Stop()
			states.expect("board")

			e.moveSource(restored)
			e.source.exec(history.other)
			e.run("run", "--once")
			e.compareRanks(scoreboard)
			states.expect("board", "stale", "ready")
		})
	}
}

func TestRestoredTargetIsRepaired(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newSplitEnv(t)
	e.fillScores("players", 500)
	e.buildOnce(scoreboard)
	e.logStates()
	e.target.pool.Reset()
	backup := newDatabase(t, secondServer, "TEMPLATE "+e.target.name)
	e.source.exec(missedChanges)
	e.run("run", "--once")
	e.waitForIdleSlot()

	e = newEnvIn(e.source, backup)
	e.exits(3, "status")
	e.run("run", "--once")
	e.compareRanks(scoreboard)
	stateLog{e}.expect("board", "stale", "ready")
}

func TestPromotedStandbyIsRepairedFrom(t *testing.T) {
	takesLong(t)
	needsLocalServer(t)
	t.Parallel()
	primary := privateServer(t)
	e := newEnvIn(newDatabase(t, primary, ""), newDatabase(t, secondServer, ""))
	e.source.exec(`SELECT pg_create_physical_replication_slot('standby', true)`)
	server := owned(t)(primary.Standby(t.Context(), "primary_slot_name=standby", "hot_standby_feedback=on"))
	standby := openDatabase(t, server, server.URL(e.source.name))
	e.fillScores("players", 500)
	daemon := e.follow(scoreboard)
	states := e.logStates()

	failsOver := e.source.version() >= 17
	if failsOver {
		copier := standby.connect()
		eventually(t, "the standby to have the slot", func() bool {
			// A mark is a transaction, and would leave the slot behind what the standby can keep.
			lsn := value[string](e.source, `SELECT pg_log_standby_snapshot()::text`)
			e.waitForSlotToPass(lsn)
			_, _ = copier.Exec(t.Context(), `SELECT pg_sync_replication_slots()`) // fails while the standby is behind the slot
			return value[bool](standby, `SELECT EXISTS (SELECT FROM pg_replication_slots WHERE synced AND NOT temporary)`)
		})
	}

	// The index gets changes that the standby never does.
	standby.waitUntil(`pg_last_wal_replay_lsn() >= $1::text::pg_lsn`, e.mark())
	standby.exec(`ALTER SYSTEM SET primary_conninfo = ''`)
	standby.exec(`SELECT pg_reload_conf()`)
	standby.waitUntil(`NOT EXISTS (SELECT FROM pg_stat_wal_receiver)`)
	e.source.exec(missedChanges)
	e.catchUp()
	daemon.Stop()

	standby.exec(`SELECT pg_promote()`)
	e.moveSource(server)
	e.source.exec(`UPDATE players SET score = -score WHERE id % 3 = 0`)
	log := e.run("run", "--once").Stderr
	e.compareRanks(scoreboard)
	states.expect("board", "stale", "ready")
	if failsOver {
		expectWords(t, log, "promoted")
	} else {
		expectWords(t, log, "created the replication slot")
	}
}

// The server would stop at the same place in the WAL every time, and keep all that follows.
func TestSlotThatCannotBeDecodedIsReplaced(t *testing.T) {
	t.Parallel()
	takesLong(t)
	for name, script := range map[string]string{
		"publication missing for a while": `
			DROP PUBLICATION %[1]s; COMMIT;
			UPDATE players SET score = -score; COMMIT;
			CREATE PUBLICATION %[1]s FOR TABLE players`,
		// PostgreSQL 18 passes over the case above, but no version can print a label that its enum lacks.
		"unused value that cannot be printed": `
			CREATE FUNCTION unchecked(oid) RETURNS mood LANGUAGE internal AS 'int4up';
			UPDATE players SET mood = unchecked(1), score = -score -- %s`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := newSplitEnv(t)
			e.fillScores("players", 100)
			e.source.exec(`CREATE TYPE mood AS ENUM (); ALTER TABLE players ADD mood mood`)
			e.buildOnce(scoreboard)
			states := e.logStates()

			e.source.exec(fmt.Sprintf(script, e.slotName()))
			e.start()
			states.waitForRepair("board")
			e.waitForSlotToPass(e.mark())
			e.catchUp()
			e.compareRanks(scoreboard)
		})
	}
}
