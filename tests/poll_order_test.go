package tests

import (
	"strings"
	"testing"

	"github.com/pgrank/pgrank/internal/throwaway/pgtemp"
)

// A transaction writes first and commits last, after the floor would have risen past it.
func TestLateCommitIsNotLost(t *testing.T) {
	takesLong(t)
	t.Parallel()
	const write = `UPDATE players SET score = 1000 WHERE id = 1`
	for name, c := range map[string]struct {
		capture, lookBack string
		sees              bool // other roles' transactions
		early, late       string
	}{
		"xmin":               {"xmin", "0", false, write, `COMMIT`},
		"subtransaction":     {"xmin", "0", false, `SELECT txid_current()`, `SAVEPOINT s; ` + write + `; RELEASE s; COMMIT`},
		"seen to be open":    {"column:updated_at", "0", true, `SELECT 1`, write + `; COMMIT`},
		"known by its ID":    {"column:updated_at", "0", false, write, `COMMIT`},
		"within a look-back": {"column:updated_at", "1m", false, `SELECT 1`, write + `; COMMIT`},
		"prepared":           {"column:updated_at", "0", true, write + `; PREPARE TRANSACTION 'late'`, `COMMIT PREPARED 'late'`},
		"a counter":          {"column:version", "0", false, write, `COMMIT`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := newPolledEnv(t, c.capture, 100, "max_prepared_transactions=1")
			if c.sees {
				e.source.exec(`GRANT pg_read_all_stats TO ` + e.reader)
			}
			e.buildOnce(e.board)
			e.forbidRepairs()
			e.startPolls("--look-back", c.lookBack)

			session := e.source.connect()
			_, err := session.Exec(t.Context(), `BEGIN; `+c.early)
			must(t, err)
			e.source.exec(`UPDATE players SET score = 999 WHERE id = 2`)
			e.pollFor("4.5s")
			e.compareRanks(e.board)
			oldest := value[int](e.source, `SELECT txid_snapshot_xmin(txid_current_snapshot())`)
			if got, _, _ := strings.Cut(e.offset(), ","); atoi(got) > oldest {
				t.Errorf("the offset is %s, and transaction %d is open", e.offset(), oldest)
			}

			_, err = session.Exec(t.Context(), c.late)
			must(t, err)
			e.waitForPoll()
			e.compareRanks(e.board)
		})
	}
}

func TestCommitLaterThanTheLookBackIsLeftToReconciling(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newPolledEnv(t, "column:updated_at", 100)
	e.buildOnce(e.board)
	e.startPolls("--look-back", "0")

	session := e.source.connect()
	_, err := session.Exec(t.Context(), `BEGIN; SELECT 1`)
	must(t, err)
	e.source.exec(`UPDATE players SET score = 999 WHERE id = 2`)
	e.target.waitUntil(`(SELECT position LIKE '%, past ' || $1 FROM pgrank.offsets)`, value[string](e.source, `SELECT max(updated_at)::text FROM players`))
	_, err = session.Exec(t.Context(), `UPDATE players SET score = 1000 WHERE id = 1; COMMIT`)
	must(t, err)

	e.waitForPoll()
	if r := e.reconcile(3)[0]; r.drift != (drift{Changed: 1}) {
		t.Errorf("reconcile gave %+v, want the late row", r)
	}
	e.run("run", "--once")
	e.compareRanks(e.board)
}

func TestStampInTheFutureHidesNoOtherRow(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newPolledEnv(t, "column:updated_at", 100)
	e.source.exec(`SET LOCAL session_replication_role = replica; UPDATE players SET updated_at = 'infinity' WHERE id = 1`)
	e.buildOnce(e.board)
	e.startPolls("--look-back", "0")
	e.pollFor("2.5s")
	e.source.exec(`UPDATE players SET score = 999 WHERE id = 2`)
	e.waitForPoll()
	e.compareRanks(e.board)
}

func TestPollAcrossWraparound(t *testing.T) {
	needsLocalServer(t)
	t.Parallel()
	// The start of a page of the commit log, which a server makes when it gets there.
	const nearTheEnd, left = "4294934528", 32768
	server := privateServer(t, "wal_level=replica", "autovacuum=off")
	source := newDatabase(t, server, "")
	e := pollIn(source, "xmin", 200)
	source.exec(`VACUUM FREEZE`) // these keep an xmin that will come round again
	must(t, server.Shutdown(t.Context(), pgtemp.Fast))
	must(t, server.Maintain(t.Context(), "pg_resetwal", "--next-transaction-id="+nearTheEnd, "--oldest-transaction-id="+nearTheEnd))
	must(t, server.Resume(t.Context()))
	source.pool.Reset()
	source.exec(`UPDATE pg_class SET relfrozenxid = '` + nearTheEnd + `' WHERE relname = 'players'`) // as the vacuums on the way would have

	e.buildOnce(e.board)
	e.forbidRepairs()
	session := source.connect()
	_, err := session.Exec(t.Context(), `BEGIN; UPDATE players SET score = 1000 WHERE id = 1`)
	must(t, err)
	source.exec(`UPDATE players SET score = 1001 WHERE id = 2`)
	source.exec(`DO $$ BEGIN FOR i IN 1..` + itoa(left+1000) + ` LOOP PERFORM txid_current(); COMMIT; END LOOP; END $$`)
	source.exec(`UPDATE players SET score = 1002 WHERE id = 3`)
	source.exec(`VACUUM FREEZE players`)
	if !value[bool](source, `SELECT txid_current() > 2 ^ 32 AND (SELECT xmin::text::bigint < 2000 FROM players WHERE id = 3)`) {
		t.Fatal("the transaction IDs have not wrapped")
	}

	e.startPolls()
	e.waitForPoll()
	e.compareRanks(e.board)
	_, err = session.Exec(t.Context(), `COMMIT`)
	must(t, err)
	e.waitForPoll()
	e.compareRanks(e.board)
	if atoi(e.offset()) < 1<<32 {
		t.Errorf("the offset is %s, which has wrapped too", e.offset())
	}
}

// A standby's snapshot lists no open transactions, and it has no sessions to show for them.
func TestPollingAStandby(t *testing.T) {
	needsLocalServer(t)
	t.Parallel()
	e := newPolledEnv(t, "column:updated_at", 100)
	standby, err := e.source.server.Standby(t.Context())
	must(t, err)
	t.Cleanup(func() { must(t, standby.Close()) })
	e.binary = e.binary.With("PGRANK_SOURCE=" + openDatabase(t, standby, standby.URL(e.source.name)).as(e.reader).url)
	e.buildOnce(e.board)
	e.forbidRepairs()
	e.startPolls()

	session := e.source.connect()
	_, err = session.Exec(t.Context(), `BEGIN; UPDATE players SET score = 1000 WHERE id = 1`)
	must(t, err)
	e.source.exec(`UPDATE players SET score = 999 WHERE id = 2`)
	e.catchUp()
	e.compareRanks(e.board)
	_, err = session.Exec(t.Context(), `COMMIT`)
	must(t, err)
	e.catchUp()
	e.compareRanks(e.board)
}
