package tests

import (
	"syscall"
	"testing"
	"time"

	"github.com/pgrank/pgrank/internal/throwaway/proxy"
	"github.com/pgrank/pgrank/tests/internal/replicator"
)

// intercept puts a proxy between the binary and the database that an environment variable names.
func (e *env) intercept(variable string, d *database) *proxy.Proxy {
	e.t.Helper()
	p, err := proxy.Start(d.url)
	must(e.t, err)
	e.t.Cleanup(p.Close)
	e.binary = e.binary.With(variable + "=" + p.URL())
	return p
}

// tally cannot be put right by a later write, so a change that is lost or doubled shows.
var tally = definition{name: "tally", table: "players", groupBy: "id % 5 AS team", selects: "sum(score) AS score, count(*) AS size", orderBy: "score"}

func TestLostReplyToACommitAppliesNothingTwice(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newSplitEnv(t)
	e.fillScores("players", 100)
	link := e.intercept("PGRANK_TARGET", e.target)
	e.follow(scoreboard, tally)
	e.forbidRepairs()

	for range 3 {
		e.catchUp()
		lost := link.DropCommitReply()
		e.source.exec(`INSERT INTO players SELECT max(id) + 1, 'new', 7 FROM players; DELETE FROM players WHERE id = (SELECT min(id) FROM players)`)
		<-lost
	}
	e.catchUp()
	e.compareRanks(scoreboard)
	e.compareRanks(tally)
}

func TestPausedDaemonIsReplacedAndWakesHarmlessly(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newEnvIn(newDatabase(t, firstServer, ""), newDatabase(t, privateServer(t), ""))
	e.fillScores("players", 100)
	e.buildOnce(scoreboard, tally)
	e.forbidRepairs()

	// It is paused in the middle of a batch, with both indexes locked.
	gate := e.gateWrite("tally._input", "INSERT", 1)
	first := e.start("--timeout", "2s")
	e.source.exec(`INSERT INTO players VALUES (1000, 'once', 7)`)
	gate.waitForArrival()
	second := e.start()
	waitForLog(t, second, "standing by")
	must(t, first.Signal(syscall.SIGSTOP))
	t.Cleanup(func() { _ = first.Signal(syscall.SIGCONT) }) // it may have gone
	gate.open()
	// So does wal_sender_timeout, half a minute later.
	e.source.exec(`SELECT pg_terminate_backend(active_pid) FROM pg_replication_slots WHERE slot_name = $1`, e.slotName())

	stop := e.keepScoring(100, "players")
	e.catchUp()
	must(t, first.Signal(syscall.SIGCONT))
	waitForLog(t, first, "standing by")
	stop()
	e.catchUp()
	e.compareRanks(scoreboard)
	e.compareRanks(tally)
}

func TestDaemonPausedInABuildKeepsNothingOnTheSource(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newEnvIn(newDatabase(t, firstServer, ""), newDatabase(t, privateServer(t), ""))
	e.fillScores("players", 20000)
	e.create(scoreboard)
	gate := e.gateWrite("board._entry", "INSERT", 1)
	first := e.start("--timeout", "2s", "--memory", "1MiB")
	gate.waitForArrival()
	must(t, first.Signal(syscall.SIGSTOP))
	t.Cleanup(func() { _ = first.Signal(syscall.SIGCONT) }) // it may have gone
	gate.open()
	e.source.exec(`SELECT pg_terminate_backend(active_pid) FROM pg_replication_slots WHERE slot_name = $1`, e.slotName())

	e.start()
	e.waitForState("board", "ready")
	e.compareRanks(scoreboard)
	e.source.waitUntil(`NOT EXISTS (SELECT FROM pg_replication_slots WHERE database = current_database() AND temporary)`)
	e.source.waitUntil(`NOT EXISTS (SELECT FROM pg_locks l JOIN pg_database d ON d.oid = l.database
	                                WHERE d.datname = current_database() AND l.relation = 'players'::regclass)`)
}

func TestSilentServerIsGivenUpAndTriedAgain(t *testing.T) {
	takesLong(t)
	t.Parallel()
	for server, variable := range map[string]string{"source": "PGRANK_SOURCE", "target": "PGRANK_TARGET"} {
		t.Run(server, func(t *testing.T) {
			t.Parallel()
			e := newSplitEnv(t)
			e.fillScores("players", 100)
			e.buildOnce(scoreboard)
			e.forbidRepairs()
			link := e.intercept(variable, map[string]*database{"source": e.source, "target": e.target}[server])
			daemon := e.start("--timeout", "2s")
			e.catchUp()

			link.Stall()
			e.source.exec(`UPDATE players SET score = -score`)
			waitForLog(t, daemon, "the "+server+" has not answered for 2s")
			link.Resume()
			e.catchUp()
			e.compareRanks(scoreboard)

			link.Stall()
			expectPromptStop(t, daemon)
			link.Resume()
		})
	}
}

func expectPromptStop(t *testing.T, daemon *replicator.Process) {
	t.Helper()
	began := time.Now()
	if code := daemon.Stop().Code; code != 0 || time.Since(began) > 10*time.Second {
		t.Errorf("SIGTERM gave exit code %d after %s", code, time.Since(began))
	}
}

func TestLockedSideTableCostsNoStreamAndNoStop(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newEnvIn(newDatabase(t, privateServer(t, "wal_sender_timeout=1s"), ""), newDatabase(t, privateServer(t), ""))
	e.fillScores("players", 5000)
	e.buildOnce(scoreboard)
	e.forbidRepairs()
	daemon := e.start("--memory", "1MiB", "--timeout", "2s")
	e.catchUp()
	sender := value[int](e.source, `SELECT active_pid FROM pg_replication_slots`)

	// The backlog fills, so the daemon stops reading. It must go on reporting.
	locker := e.target.connect()
	_, err := locker.Exec(t.Context(), `BEGIN; LOCK board._entry`)
	must(t, err)
	for range 3 {
		e.source.exec(`UPDATE players SET score = score + 1, name = name || md5(name)`)
	}
	e.source.waitUntil(`(SELECT reply_time > $2::timestamptz + '3s' FROM pg_stat_replication WHERE pid = $1)`,
		sender, value[time.Time](e.source, `SELECT now()`))

	expectPromptStop(t, daemon)
	e.waitForIdleSlot()
	must(t, locker.Close(t.Context()))
	e.run("run", "--once")
	e.compareRanks(scoreboard)
}

// The update is streamed while queries still see the table as it was before the rewrite.
func TestCommitThatQueriesCannotSeeYetIsNotApplied(t *testing.T) {
	takesLong(t)
	t.Parallel()
	source := newDatabase(t, privateServer(t, "synchronous_standby_names=absent", "synchronous_commit=local"), "")
	e := newEnvIn(source, newDatabase(t, secondServer, ""))
	e.fillScores("players", 100)
	e.follow(scoreboard)
	states := e.logStates()
	e.target.exec(`CREATE TABLE before AS TABLE board.entries`)

	writer, committed := e.source.connect(), make(chan error)
	pid := writer.PgConn().PID()
	go func() {
		_, err := writer.Exec(t.Context(), `
			SET synchronous_commit = on;
			UPDATE players SET score = 1000 WHERE id = 1; ALTER TABLE players ALTER score TYPE bigint USING -score`)
		committed <- err
	}()
	e.source.waitUntil(`(SELECT wait_event = 'SyncRep' FROM pg_stat_activity WHERE pid = $1)`, pid)
	if value[bool](e.target, `SELECT pgrank.wait_for($1::text::pg_lsn, '1s')`, e.mark()) {
		t.Error("the index passed a commit that no query can see")
	}
	if rows := e.target.rows(`TABLE board.entries EXCEPT TABLE before`); len(rows) > 0 {
		t.Errorf("the index has %s, which the table never had", rows)
	}

	e.source.exec(`SELECT pg_cancel_backend($1)`, pid)
	must(t, <-committed)
	e.catchUp()
	e.compareRanks(scoreboard)
	states.expect("board", "stale", "ready")
}
