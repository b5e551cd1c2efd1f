package tests

import (
	"slices"
	"testing"
	"time"
)

// evens has the same ranked row and signatures as scoreboard, and half of its entries.
var evens = definition{name: "board", table: "players", key: "id", selects: "name", where: "id % 2 = 0", orderBy: "score DESC"}

// wholeAnswers hold of scoreboard and of evens over 200 players, whatever their scores are. They use every view and function.
var wholeAnswers = []string{
	`board.size() IN (100, 200)`,
	`(SELECT count(*) FROM board.rank_of(2)) = 1`,
	`(SELECT count(*) FROM board.top(3)) = 3`,
	`(SELECT count(*) FROM board.by_rank(98, 100, reverse => true)) = 3`,
	`(SELECT count(*) FROM board.around(2, 1)) >= 2`,
	`(SELECT count(*) FROM board.percentile(0.5)) = 1`,
	`(SELECT count(*) FROM board.by_value(NULL, NULL, 2)) = 2`,
	`board.rank_for(-1) IN (101, 201)`,
	`board.count_between(0, NULL) IN (100, 200)`,
	`board.percent_rank_of(2) >= 0`,
	`board.cume_dist_of(2) > 0`,
	`(SELECT count(*) FROM board.entries) IN (100, 200)`,
	`(SELECT size FROM board.partitions) IN (100, 200)`,
	`(SELECT count(*) FROM board.ranked WHERE row_number <= 2) = 2`,
	`(SELECT rank FROM board.by_key WHERE id = 2) > 0`,
}

const randomScore = `UPDATE players SET score = %[2]d WHERE id = 1 + %[1]d %% 200`

func TestReadersGetWholeAnswersThroughReplacements(t *testing.T) {
	inBothPlacements(t, func(t *testing.T, e *env) {
		e.fillScores("players", 200)
		e.follow(scoreboard)
		e.forbidRepairs()
		role := e.target.newRole("reader", "")
		e.run("index", "grant", "board", role)
		readers := []*reading{e.target.as(role).keepAsking(eitherWay, wholeAnswers...)}
		if e.source != e.target {
			needsLocalServer(t)
			e.run("link")
			readers = append(readers, e.source.keepAsking(unprepared, wholeAnswers...))
		}
		stopWriting := e.keepWriting(randomScore)

		var waits []time.Duration
		var last definition
		for i, capture := range []string{"wal", "xmin", "wal"} {
			last = []definition{evens, scoreboard}[i%2]
			last.capture = capture
			readers[0].slowest()
			e.create(last, "--or-replace", "--wait")
			if got := e.versionOf("board"); got != i+2 {
				t.Fatalf("after --wait, version %d is in service, want %d", got, i+2)
			}
			waits = append(waits, readers[0].slowest())
		}
		stopWriting()
		e.await("board")
		e.waitForOneVersion("board")
		for _, r := range readers {
			r.stop()
		}
		e.compare(last)

		// Other tests can starve the server during a switch, and so lengthen one wait or another.
		if t.Logf("the slowest answers around each switch took %v", waits); slices.Min(waits) > 200*time.Millisecond {
			t.Errorf("readers waited %v, want at most 200ms", waits)
		}
	})
}

func TestOldSnapshotsNeverSeeAnEmptyIndex(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newEnv(t)
	e.fillScores("players", 200)
	e.follow(scoreboard)
	const repeatable = `BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1`
	ofFunction, ofView, open, slow := e.target.connect(), e.target.connect(), e.target.connect(), e.target.connect()
	inSession(ofFunction, repeatable)
	inSession(ofView, repeatable)
	e.expectInSession(open, `BEGIN; SELECT board.size()`, "200")

	// This statement has its snapshot before the replacement is even asked for.
	_, release := e.target.hold(`SELECT pg_advisory_xact_lock(1)`)
	answered := make(chan string, 1)
	go func() {
		answered <- inSession(slow, `SELECT concat(board.size(), ' ', (SELECT count(*) FROM board.around(2, 0))) FROM pg_advisory_xact_lock(1)`)
	}()
	e.target.waitUntil(`EXISTS (SELECT FROM pg_locks WHERE pid = $1 AND NOT granted)`, slow.PgConn().PID())

	e.create(evens, "--or-replace", "--wait")
	e.source.exec(`DELETE FROM players WHERE id = 200`)
	e.await("board")
	release()
	if got := <-answered; got != "99 1" {
		t.Errorf("a READ COMMITTED statement from before the switch gave %q, want the new answer", got)
	}
	e.expectInSession(open, `SELECT board.size()`, "99")
	e.expectInSession(ofFunction, `SELECT board.size(), board.rank_for(3)`, "40001")
	if !value[bool](e.target, `SELECT to_regclass('board._entry') IS NOT NULL`) {
		t.Error("the old tables went while transactions from before the switch were open")
	}
	e.expectInSession(ofView, `SELECT count(*) FROM board.ranked`, "40001")
	inSession(open, `ROLLBACK`)
	inSession(ofView, `ROLLBACK`)
	inSession(ofFunction, `ROLLBACK`)
	e.waitForOneVersion("board")

	// Nor when the index is dropped and created again.
	other := scoreboardOf("other", "players")
	e.create(other, "--wait")
	inSession(ofFunction, repeatable)
	e.run("index", "drop", "other")
	e.create(other, "--wait")
	e.expectInSession(ofFunction, `SELECT other.size()`, "40001")
	e.compareRanks(other)
}

func TestSwitchWaitsForAReportAndHoldsNobodyUp(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newEnv(t)
	e.fillScores("players", 200)
	daemon := e.follow(scoreboard)
	pid, endReport := e.target.hold(`TABLE board.ranked`)
	e.replace(evens)
	e.waitForReason("board", "pid "+pid)
	daemon.Kill()
	e.start()

	e.source.exec(`UPDATE players SET score = -score`)
	e.catchUp()
	e.compareRanks(scoreboard)
	e.expectInSession(e.target.connect(), `SET lock_timeout = '200ms'; SELECT count(*) FROM board.ranked, board.partitions`, "200")
	expectWords(t, e.target.refuses("57014", `CALL pgrank.sync('100ms', '{board}')`), "being replaced")

	endReport()
	e.await("board")
	e.compare(evens)
	e.waitForOneVersion("board")
}

func TestFailedReplacementLeavesTheOldVersionInService(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newEnv(t)
	e.fillScores("players", 200)
	e.follow(scoreboard)
	e.replace(scoreboard)
	broken := scoreboard
	broken.where = "1 / (id - 7) = 0"
	e.expectRefusal(2, append(broken.command(), "--or-replace", "--if-not-exists"), "--if-not-exists")
	const replacement = `SELECT concat_ws(': ', replacement, replacement_error) FROM pgrank.status`
	if got := value[string](e.target, replacement); got != "" {
		t.Fatalf("asking for the same definition left the replacement %q", got)
	}

	expectWords(t, e.exits(1, append(broken.command(), "--or-replace", "--wait")...).Stderr, "division by zero")
	expectWords(t, value[string](e.target, replacement), "failed: ", "division by zero")
	expectWords(t, e.target.refuses("55000", `CALL pgrank.sync('1min', '{board}')`), "replacement", "division by zero")
	e.source.exec(`UPDATE players SET score = -score`)
	e.catchUp()
	e.expectState("board", "ready")
	e.compareRanks(scoreboard)

	e.replace(scoreboard)
	e.await("board")
	e.waitForOneVersion("board")
	if got := e.versionOf("board"); got != 1 {
		t.Errorf("version %d is in service, want the first", got)
	}
}

func TestRefreshSwitchesInsideItsTransaction(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newEnv(t)
	e.fillScores("players", 200)
	e.buildOnce(scoreboard)
	const migration = `BEGIN;
		SELECT pgrank.create_index('board', 'players', 'score DESC', select_list => 'name', where_clause => 'id % 2 = 0', or_replace => true);
		SELECT pgrank.refresh('board');
		SELECT board.size()`
	session := e.target.connect()
	e.expectInSession(session, migration, "100")
	e.expectInSession(e.target.connect(), `SELECT board.size()`, "200")
	inSession(session, `ROLLBACK`)
	e.compareRanks(scoreboard)

	e.expectInSession(session, migration, "100")
	inSession(session, `COMMIT`)
	e.compare(evens)
	e.source.exec(`UPDATE players SET score = -score`)
	e.run("run", "--once")
	e.compareRanks(evens)
}

func TestDumpTakenDuringAReplacementRestoresOneVersion(t *testing.T) {
	t.Parallel()
	takesLong(t)
	needsLocalServer(t)
	e := newEnv(t)
	e.fillScores("players", 200)
	e.buildOnce(scoreboard)
	e.source.exec(`ALTER TABLE players RENAME TO people; ALTER TABLE people RENAME score TO points`)
	e.run("run", "--once")
	e.replace(definition{name: "board", table: "people", orderBy: "name"})

	restored := e.restored("--schema-only")
	restored.source.exec(`INSERT INTO people VALUES (1, 'a', 5), (2, 'b', 7)`)
	restored.start()
	restored.await("board")
	restored.compareRanks(definition{name: "board", table: "people", key: "id", selects: "name, points AS score", orderBy: "score DESC"})
	restored.waitForOneVersion("board")
}
