package tests

import (
	"testing"
)

// missedChanges touches missedRows rows of a table made by fillScores. The rest stay as they were.
const (
	missedChanges = `
		UPDATE players SET score = score + 1000 WHERE id IN (2, 10, 100);
		UPDATE players SET name = 'renamed' WHERE id = 9;
		UPDATE players SET score = score WHERE id < 300;
		DELETE FROM players WHERE id IN (1, 99, 500);
		INSERT INTO players VALUES (-1, 'first', 5), (99999, 'last', 5)`
	missedRows = 9
)

// The server would stream from wherever the slot now is, and say nothing of the gap.
func TestGapInTheSlotIsRepaired(t *testing.T) {
	t.Parallel()
	takesLong(t)
	const (
		drop    = `SELECT pg_drop_replication_slot($1)`
		create  = `SELECT pg_create_logical_replication_slot($1, 'pgoutput')`
		advance = `SELECT pg_replication_slot_advance($1, pg_current_wal_flush_lsn())`
	)
	for name, gap := range map[string]struct {
		env        func(*testing.T) *env
		statements []string
	}{
		"dropped":   {newEnv, []string{drop}},
		"advanced":  {newSplitEnv, []string{advance}},
		"recreated": {newEnv, []string{drop, create}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := gap.env(t)
			e.fillScores("players", 500)
			e.buildOnce(scoreboard)
			states, writes := e.logStates(), e.countWrites("board._entry")

			e.source.exec(missedChanges)
			e.waitForIdleSlot()
			for _, statement := range gap.statements {
				e.source.exec(statement, e.slotName())
			}
			e.run("run", "--once")
			e.compareRanks(scoreboard)
			if got := writes(); got != missedRows {
				t.Errorf("the repair wrote %d rows, and %d differed", got, missedRows)
			}

			e.source.exec(`UPDATE players SET score = -score WHERE id % 5 = 0`)
			e.run("run", "--once")
			e.compareRanks(scoreboard)
			states.expect("board", "stale", "ready")
		})
	}
}

// waitForIdleSlot waits for the server to notice that the daemon has gone.
func (e *env) waitForIdleSlot() {
	e.t.Helper()
	e.source.waitUntil(`NOT EXISTS (SELECT FROM pg_replication_slots WHERE database = current_database() AND active)`)
}

func TestInvalidatedSlotIsReportedAndReplaced(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newPrivateEnv(t, "max_slot_wal_keep_size=0")
	e.fillScores("players", 500)
	e.buildOnce(scoreboard)
	states := e.logStates()

	e.source.exec(missedChanges)
	e.waitForIdleSlot()
	eventually(t, "the slot to be invalidated", func() bool {
		e.source.exec(`SELECT pg_switch_wal()`)
		e.source.exec(`CHECKPOINT`)
		return value[bool](e.source, `SELECT wal_status = 'lost' FROM pg_replication_slots`)
	})
	if slots := e.listSlots(); len(slots) != 1 || !slots[0].Lost {
		t.Errorf("slot list gave %+v, want one lost slot", slots)
	}

	e.run("run", "--once")
	e.compareRanks(scoreboard)
	states.expect("board", "stale", "ready")
}

func TestSlotDroppedUnderARunningDaemonAndWrites(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newEnv(t)
	e.deepTrees()
	e.fillScores("players", 500)
	lowest := definition{name: "lowest", table: "players", key: "id", orderBy: "score"}
	e.follow(scoreboard, lowest)
	states, slot := e.logStates(), e.slotName()
	stop := e.keepScoring(500, "players")

	eventually(t, "the slot to be dropped before the daemon is back", func() bool {
		e.source.exec(`SELECT pg_terminate_backend(active_pid) FROM pg_replication_slots WHERE slot_name = $1`, slot)
		_, err := e.source.pool.Exec(t.Context(), `SELECT pg_drop_replication_slot($1)`, slot)
		return err == nil
	})
	eventually(t, "both repairs", func() bool {
		e.target.exec(`SELECT board.size(), lowest.size()`) // a stale index still answers
		return value[bool](e.target, `SELECT count(*) = 2 FROM state_log WHERE state = 'ready'`)
	})

	stop()
	e.catchUp()
	for _, d := range []definition{scoreboard, lowest} {
		e.compareRanks(d)
		states.expect(d.name, "stale", "ready")
	}
}
