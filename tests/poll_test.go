package tests

import (
	"strings"
	"testing"
)

func TestPollingNeedsOnlySelect(t *testing.T) {
	takesLong(t)
	forEachPoll(t, func(t *testing.T, capture string) {
		e := newPolledEnv(t, capture, 500)
		totals := definition{name: "totals", table: "players", groupBy: "id % 7 AS team", selects: "sum(score) AS points", where: "score > 9",
			orderBy: "points DESC", capture: capture}
		e.expectRefusal(2, scoreboard.command(), "wal_level", "--capture xmin")
		e.buildOnce(e.board, totals)
		e.forbidRepairs()
		e.problems(0)

		// No poll sees a delete, but every run --once reconciles, and so does a daemon that it leaves the work to.
		for round, change := range []string{missedChanges, `DELETE FROM players WHERE id % 3 = 0; UPDATE players SET id = id + 1000 WHERE id < 50`} {
			if round > 0 {
				waitForLog(t, e.start("--poll-every", "1h", "--reconcile-every", "0"), "running")
			}
			before := e.listOffsets()[0]
			e.source.exec(change)
			e.run("run", "--once")
			e.compare(e.board)
			e.compareRanks(totals)
			if after := e.listOffsets()[0]; after.Capture != capture || *after.Position == *before.Position {
				t.Errorf("the offset went from %s to %s, by %s", *before.Position, *after.Position, after.Capture)
			}
		}
		e.expectNoDrift()
		if status := reported[statusReport](e.env, 0, "status"); status.Slot != nil || status.Indexes[0].CurrentAsOf == nil {
			t.Errorf("status gave %+v", status)
		}
		e.daemons[0].Stop()
		e.run("index", "drop", "totals")
		e.run("uninstall", "--yes")
	})
}

func TestDeletesAreFoundOnTheDefaultSchedule(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := pollIn(newDatabase(t, firstServer, ""), "xmin", 100)
	e.follow(e.board)
	e.forbidRepairs()
	e.source.exec(`DELETE FROM players WHERE id > 90`)
	e.target.waitUntil(`board.size() = 90`)
	e.compareRanks(e.board)
}

func TestUnpolledRowsAreLagAndDeletedOnesAreExtra(t *testing.T) {
	t.Parallel()
	e := pollIn(newDatabase(t, firstServer, ""), "column:updated_at", 500)
	e.buildOnce(e.board)
	e.source.exec(`UPDATE players SET score = score + 1 WHERE id < 50; INSERT INTO players VALUES (0, 'new', 1)`)
	e.expectNoDrift()

	e.source.exec(`
		DELETE FROM players WHERE id > 497;
		SET LOCAL session_replication_role = replica;
		UPDATE players SET name = 'not stamped', updated_at = '2001-01-01' WHERE id = 60`)
	e.expectDrift("board", drift{Extra: 3, Changed: 1})
	e.compareRanks(e.board)
}

func TestSyncWaitsForAPollBesideTheStream(t *testing.T) {
	t.Parallel()
	e, polled := newEnv(t), scoreboardOf("polled", "players")
	e.fillScores("players", 100)
	e.create(scoreboard)
	e.source.exec(`SELECT pgrank.create_index('polled', 'players', 'score DESC', select_list => 'name', capture => ' XMIN ')`)
	e.run("run", "--once")
	e.forbidRepairs()
	e.start("--poll-every", "300 MS", "--reconcile-every", "0")
	for range 3 {
		e.source.exec(`UPDATE players SET score = score * 7 % 101`)
		e.source.exec(`CALL pgrank.sync('1min')`)
		e.compareRanks(polled)
		e.compareRanks(scoreboard)
	}

	// The slot is no business of the polled one's.
	e.daemons[0].Stop()
	e.run("index", "drop", "board")
	e.source.waitUntil(`NOT EXISTS (SELECT FROM pg_replication_slots WHERE database = current_database())`)
	e.run("run", "--once")
}

// tableReads waits until all other sessions have ended and reported, and returns their sequential
// scans of players and the rows that they fetched through its indexes.
func (e polledEnv) tableReads() (scans, fetched int) {
	e.t.Helper()
	e.source.pool.Reset()
	e.source.waitUntil(`NOT EXISTS (SELECT FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid())`)
	e.source.exec(`SELECT pg_sleep(0.6) WHERE current_setting('server_version_num')::int < 150000`) // its collector is a process apart
	counts := value[[]int](e.source, `SELECT ARRAY[seq_scan, idx_tup_fetch] FROM pg_stat_user_tables WHERE relname = 'players'`)
	return counts[0], counts[1]
}

// One transaction, with one timestamp, writes many batches' worth of rows.
func TestPollTakesEqualValuesInOneRead(t *testing.T) {
	takesLong(t)
	forEachPoll(t, func(t *testing.T, capture string) {
		const rows, changed = 20_000, 5000
		e := newPolledEnv(t, capture, rows)
		e.buildOnce(e.board)
		e.source.exec(`UPDATE players SET score = score + 1 WHERE id % 4 = 0`)
		batches := e.countWrites("pgrank.positions")
		scans, fetched := e.tableReads()

		daemon := e.startPolls("--poll-every", "1h", "--memory", "1MiB")
		e.target.waitUntil(`(SELECT score FROM board.rank_of($1)) = $1 * 37 % 101 + 1`, rows)
		daemon.Stop()
		scansAfter, fetchedAfter := e.tableReads()
		e.compareRanks(e.board)

		scans, fetched = scansAfter-scans, fetchedAfter-fetched
		if capture == "xmin" && (scans != 1 || fetched != 0) || capture != "xmin" && (scans != 0 || fetched > changed+5) {
			t.Errorf("a poll of %d changed rows took %d scans, and fetched %d rows by index", changed, scans, fetched)
		}
		if batches() < 10 {
			t.Errorf("the poll was not in many batches")
		}
	})
}

func TestInterruptedPollKeepsItsRowsAndNotItsOffset(t *testing.T) {
	takesLong(t)
	forEachPoll(t, func(t *testing.T, capture string) {
		const rows, gated = 6000, 5000
		e := newPolledEnv(t, capture, rows)
		e.buildOnce(e.board)
		before := e.offset()
		e.source.exec(`UPDATE players SET name = 'renamed'`)

		gate := e.gateWrite("board._entry", "UPDATE", gated)
		daemon := e.startPolls("--memory", "1MiB")
		gate.waitForArrival()
		daemon.Kill()
		gate.turnAway()
		gate.open()
		kept := value[int](e.target, `SELECT count(*) FROM board.entries WHERE name = 'renamed'`)
		if kept < gated/2 || kept >= gated || e.offset() != before {
			t.Fatalf("the poll kept %d rows, and moved its offset from %s to %s", kept, before, e.offset())
		}
		e.checkTree(e.board)

		// If the poll read its first rows again, it would repair this one.
		e.target.exec(`UPDATE board.entries SET name = 'read once' WHERE id = 2`)
		e.source.exec(`UPDATE players SET score = -1 WHERE id IN (1, 5999)`)
		e.startPolls()
		e.waitForPoll()
		if !value[bool](e.target, `WITH u AS (UPDATE board.entries SET name = 'renamed' WHERE name = 'read once' RETURNING 1) SELECT EXISTS (TABLE u)`) {
			t.Error("the poll started again from its first row")
		}
		e.compareRanks(e.board)
	})
}

func TestEmptyPollMovesTheOffset(t *testing.T) {
	takesLong(t)
	forEachPoll(t, func(t *testing.T, capture string) {
		e := newPolledEnv(t, capture, 10)
		e.buildOnce(e.board)
		writes := e.countWrites("board._entry")
		e.startPolls()
		xid := value[int](e.source, `SELECT txid_current()`)
		e.waitForPoll()
		if got, _, _ := strings.Cut(e.offset(), ","); atoi(got) <= xid || writes() > 0 {
			t.Errorf("after transaction %d the offset is %s, and %d rows were written", xid, e.offset(), writes())
		}
	})
}

func TestPolledIndexFollowsItsTablesDefinition(t *testing.T) {
	t.Parallel()
	e := pollIn(newDatabase(t, firstServer, ""), "column:updated_at", 100)
	e.buildOnce(e.board)
	states := e.logStates()
	e.startPolls()

	e.source.exec(`ALTER TABLE players RENAME TO people; UPDATE people SET score = 500 WHERE id = 1`)
	e.target.waitUntil(`(SELECT id FROM board.top(1)) = 1`)
	e.source.exec(`ALTER TABLE people RENAME TO players; ALTER TABLE players ALTER score TYPE bigint USING -score`)
	states.waitForRepair("board")
	e.compareRanks(e.board)

	e.source.exec(`ALTER TABLE players DROP updated_at`)
	e.waitForState("board", "failed")
	expectWords(t, e.expectState("board", "failed"), "updated_at")
}

func TestCaptureIsCheckedAtCreation(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newEnv(t)
	e.source.exec(`CREATE UNLOGGED TABLE players (id int PRIMARY KEY, name text, score int NOT NULL, "Seen At" timestamp)`)
	create := func(capture string) []string { return append(scoreboard.command(), "--capture", capture) }
	e.expectRefusal(2, create("poll"), "wal, xmin, or column:")
	e.expectRefusal(2, create("column:"), "column:updated_at")
	e.expectRefusal(2, create("column:seen"), `"seen"`, `"Seen At"`)
	e.expectRefusal(2, create("column:name"), "text", "--capture xmin")
	e.expectRefusal(2, []string{"run", "--poll-every", "5"}, "--poll-every", "500ms")
	e.expectRefusal(2, []string{"run", "--reconcile-every", "-1s"}, "--reconcile-every")

	role := e.source.newRole("partial", "")
	e.source.exec(`GRANT SELECT (id, name, score) ON players TO ` + role)
	e.expectRefusal(2, append(create("xmin"), "--target", e.source.url, "--source", e.source.as(role).url), "GRANT SELECT ON public.players")

	expectWords(t, e.run(create(` Column: "Seen At" `)...).Stderr, `CREATE INDEX CONCURRENTLY ON public.players ("Seen At")`, "can be NULL")
	e.run(append(create("column:Seen At"), "--if-not-exists", "--wait")...)
	e.expectRefusal(2, append(create("xmin"), "--if-not-exists"), "another definition")
}
