package tests

import (
	"strings"
	"testing"
	"time"

	"github.com/pgrank/pgrank/tests/internal/replicator"
)

// gatedBoard is an index whose writes stand still while the test keeps a gate shut.
var gatedBoard = definition{name: "gated", table: "players", key: "id", selects: "name, public.gated(score) AS points", orderBy: "points"}

// newGatedEnv has a server of its own, since an index that stands still holds a writing transaction open.
func newGatedEnv(t *testing.T) *env {
	t.Helper()
	e := newPrivateEnv(t)
	e.fillScores("players", 200)
	e.source.exec(`
		CREATE FUNCTION public.gated(bigint) RETURNS bigint LANGUAGE plpgsql IMMUTABLE AS $$
		BEGIN
			IF current_setting('application_name') = 'pgrank' THEN
				PERFORM set_config('lock_timeout', '0', true), pg_advisory_xact_lock_shared(7);
			END IF;
			RETURN $1;
		END $$`)
	return e
}

func (e *env) shutGate() (open func()) {
	e.t.Helper()
	_, open = e.target.hold(`SELECT pg_advisory_xact_lock(7)`)
	return open
}

func (e *env) waitAtGate() {
	e.t.Helper()
	e.target.waitUntil(`EXISTS (SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory')`)
}

// catchUpOnly waits for one index alone.
func (e *env) catchUpOnly(d definition) {
	e.t.Helper()
	if !value[bool](e.target, `SELECT pgrank.wait_for($1::text::pg_lsn, $2, ARRAY[$3])`, e.mark(), patience, d.name) {
		e.t.Fatalf("%s did not catch up: %s", d.name, e.target.rows(`TABLE pgrank.status`))
	}
}

// waitUntilTogether waits until one transaction writes the positions of all the indexes.
func (e *env) waitUntilTogether() {
	e.t.Helper()
	eventually(e.t, "the indexes to commit together", func() bool {
		e.source.exec(`UPDATE players SET score = score + 1 WHERE id = 1`)
		e.catchUp()
		return value[bool](e.target, `SELECT count(DISTINCT xmin::text) = 1 FROM pgrank.positions`)
	})
}

func (e *env) startFollowing(flags []string, definitions ...definition) *replicator.Process {
	e.t.Helper()
	e.buildOnce(definitions...)
	e.forbidRepairs()
	daemon := e.start(flags...)
	e.catchUp()
	return daemon
}

func TestSlowIndexFallsBehindAloneAndRejoins(t *testing.T) {
	t.Parallel()
	e := newGatedEnv(t)
	later := scoreboardOf("later", "players") // is written after the slow one, as board is before it
	e.startFollowing(nil, scoreboard, gatedBoard, later)
	before := sorted(e.target.rows(`TABLE gated.ranked`))

	open := e.shutGate()
	for range 3 {
		e.source.exec(`UPDATE players SET score = score * 7 % 101; UPDATE players SET id = id + 1000 WHERE id % 9 = 0`)
		for _, d := range []definition{scoreboard, later} {
			e.catchUpOnly(d)
			e.compareRanks(d)
		}
	}
	e.ask(gatedBoard).same("the slow index", sorted(e.target.rows(`TABLE gated.ranked`)), before)
	if value[bool](e.source, `SELECT bool_or(confirmed_flush_lsn > position::pg_lsn) FROM pg_replication_slots, pgrank.status`) {
		t.Error("the slot has passed the slow index")
	}
	e.waitForReason("gated", "a lock on the target")

	open()
	e.waitUntilTogether()
	e.compareRanks(gatedBoard)
}

func TestSlowIndexThatOutgrowsMemoryCatchesUpFromTheWAL(t *testing.T) {
	t.Parallel()
	takesLong(t)
	for name, insert := range map[string]func(*env){
		"many transactions": func(e *env) {
			for range 20 {
				e.source.exec(`INSERT INTO players SELECT top + n, repeat('x', 200), n % 101 FROM (SELECT max(id) FROM players) m (top), generate_series(1, 100) n`)
			}
		},
		"one transaction": func(e *env) {
			e.source.exec(`INSERT INTO players SELECT id, repeat('x', 200), id % 101 FROM generate_series(1001, 3000) id`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := newGatedEnv(t)
			daemon := e.startFollowing([]string{"--memory", "1MiB"}, scoreboard, gatedBoard)
			open := e.shutGate()
			insert(e)
			e.catchUpOnly(scoreboard)
			e.compareRanks(scoreboard)
			if size := value[int](e.target, `SELECT gated.size()`); size != 200 {
				t.Errorf("the slow index has %d entries", size)
			}

			open()
			waitForLog(t, daemon, "will catch up from the WAL")
			e.waitUntilTogether()
			e.compareRanks(gatedBoard)
		})
	}
}

// The earlier parts of the transaction are no longer in memory when one index stands still, or fails.
func TestTroubleLateInALargeTransactionCostsTheOthersNothing(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newGatedEnv(t)
	late := definition{name: "late", table: "players", key: "id", selects: "public.gated(score) AS points", where: "id > 2900", orderBy: "points"}
	e.buildOnce(scoreboard, late, ratios)
	states := e.logStates()
	e.start("--memory", "1MiB")
	e.catchUp()

	open := e.shutGate()
	e.source.exec(`INSERT INTO players SELECT id, repeat('x', 200), abs(id - 2500) FROM generate_series(1001, 3000) id`)
	e.catchUpOnly(scoreboard)
	e.compareRanks(scoreboard)
	e.waitForFailingRow("ratios", "2500")
	open()
	e.catchUpOnly(late)
	e.compareRanks(late)
	states.expect("board")
	states.expect("late")
}

func TestSlowPolledIndexFallsBehindAlone(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e, slow, quick := newGatedEnv(t), gatedBoard, scoreboardOf("quick", "players")
	slow.capture, quick.capture = "xmin", "xmin"
	e.startFollowing([]string{"--poll-every", "50ms"}, slow, quick)

	open := e.shutGate()
	for range 2 {
		e.source.exec(`UPDATE players SET score = score * 7 % 101`)
		e.waitAtGate()
		e.catchUpOnly(quick)
		e.compareRanks(quick)
	}
	open()
	e.catchUp()
	e.compareRanks(slow)
}

func TestBuildsRunSideBySideAndOutlastAnotherIndexsFault(t *testing.T) {
	takesLong(t)
	t.Parallel()
	source := newDatabase(t, firstServer, "") // apart, or else a slot would wait for the transaction of the slow build
	e := newEnvIn(source, newGatedEnv(t).target)
	e.fillScores("players", 200)
	e.source.exec(`CREATE FUNCTION public.gated(bigint) RETURNS bigint LANGUAGE sql IMMUTABLE RETURN $1`)
	daemon := e.follow(ratios)

	open := e.shutGate()
	e.create(gatedBoard)
	e.waitAtGate()
	e.create(scoreboard, "--wait")
	e.source.exec(`INSERT INTO players VALUES (2000, 'no score', 0)`)
	e.waitForState("ratios", "failed")
	e.catchUpOnly(scoreboard)
	e.expectState("gated", "building")

	open()
	e.catchUpOnly(gatedBoard)
	e.compareRanks(gatedBoard)
	if builds := strings.Count(daemon.Log(), `"reading the table" index=gated`); builds != 1 {
		t.Errorf("the slow build was started %d times", builds)
	}
}

func TestQuietIndexIsLeftOutOfMostBatches(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newEnv(t)
	e.fillScores("players", 10)
	e.fillScores("teams", 10)
	e.startFollowing(nil, scoreboard, scoreboardOf("league", "teams"))

	seen, began := make(map[string]bool), time.Now()
	for score := range 20 {
		e.source.exec(`UPDATE players SET score = $1 WHERE id = 1`, 1000+score)
		e.target.waitUntil(`(SELECT score FROM board.top(1)) = $1`, 1000+score)
		seen[value[string](e.target, `SELECT position FROM pgrank.status WHERE name = 'league'`)] = true
	}
	if took := time.Since(began); len(seen) > 3+int(took/(100*time.Millisecond)) {
		t.Errorf("the quiet index was at %d positions in %s", len(seen), took)
	}
}

// The heartbeat alone, which comes every three seconds, would not do. A quiet cache does wait for it.
func TestQuietIndexFollowsTheOthersWithNoMark(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newEnv(t)
	e.fillScores("players", 10)
	e.fillScores("teams", 10)
	e.startFollowing(nil, scoreboard, scoreboardOf("league", "teams"))

	quickInARow := 0
	eventually(t, "three short waits in a row", func() bool {
		lsn := value[string](e.source, `UPDATE players SET score = score + 1 WHERE id = 1 RETURNING pg_current_wal_insert_lsn()::text`)
		if quickInARow++; !value[bool](e.target, `SELECT pgrank.wait_for($1::text::pg_lsn, '1s')`, lsn) {
			quickInARow = 0
		}
		return quickInARow == 3
	})
}

func TestPassingErrorHoldsUpOneIndexOnly(t *testing.T) {
	t.Parallel()
	takesLong(t)
	for sqlstate, reason := range map[string]string{"53200": "short of memory", "57014": "another try"} {
		t.Run(sqlstate, func(t *testing.T) {
			t.Parallel()
			e, other := newPrivateEnv(t), scoreboardOf("other", "players")
			e.fillScores("players", 50)
			daemon := e.startFollowing(nil, scoreboard, other)

			undo := e.sabotage("board._entry", sqlstate)
			e.source.exec(`UPDATE players SET score = score * 7 % 101`)
			e.waitForReason("board", reason)
			e.catchUpOnly(other)
			e.compareRanks(other)
			e.waitForReason("other")
			undo()
			e.waitUntilTogether()
			e.compareRanks(scoreboard)
			if tries := strings.Count(daemon.Log(), "will try again"); tries > 30 {
				t.Errorf("it was tried %d times", tries)
			}
		})
	}
}

func TestEndingASlowIndexsSessionDisturbsNoOther(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newGatedEnv(t)
	e.startFollowing(nil, scoreboard, gatedBoard)
	const sender = `SELECT active_pid FROM pg_replication_slots`
	before := value[int](e.source, sender)

	open := e.shutGate()
	e.source.exec(`UPDATE players SET score = score * 7 % 101`)
	e.catchUpOnly(scoreboard)
	e.waitAtGate()
	e.target.exec(`SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE wait_event = 'advisory'`)
	open()
	e.waitUntilTogether()
	e.compareRanks(gatedBoard)
	if after := value[int](e.source, sender); after != before {
		t.Errorf("the stream was started again: its sender was %d, and is %d", before, after)
	}
}

func TestMoreSlowIndexesThanLanesHoldUpNoOther(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e, slow := newGatedEnv(t), make([]definition, 7)
	for i := range slow {
		slow[i] = gatedBoard
		slow[i].name += itoa(i)
	}
	e.startFollowing(nil, append([]definition{scoreboard}, slow...)...)

	open := e.shutGate()
	for range 2 {
		e.source.exec(`UPDATE players SET score = score * 7 % 101`)
		e.catchUpOnly(scoreboard)
		e.compareRanks(scoreboard)
	}
	open()
	e.waitUntilTogether()
	for _, d := range slow {
		e.compareRanks(d)
	}
}

func TestStatusSaysThatABatchTakesLong(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newPrivateEnv(t)
	e.fillScores("players", 10)
	e.startFollowing(nil, scoreboard)
	e.target.exec(`
		CREATE FUNCTION public.dawdle() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(600); RETURN NULL; END';
		CREATE TRIGGER dawdle AFTER UPDATE ON board._entry EXECUTE FUNCTION public.dawdle()`)
	e.source.exec(`UPDATE players SET score = score + 1`)
	e.waitForReason("board", "takes long to apply")
}
