package tests

import (
	"testing"
)

func TestUpgradeFromTheRelease(t *testing.T) {
	t.Parallel()
	takesLong(t)
	t.Run("by script", func(t *testing.T) {
		t.Parallel()
		checkUpgrade(t, func() *env { return newEnv(t) },
			func(e *env) { e.target.exec(e.run("sql").Stdout) },
			func(e *env) { e.target.mustPsql(installScript(t)) })
	})
	t.Run("by the daemon, apart", func(t *testing.T) {
		t.Parallel()
		checkUpgrade(t, func() *env { return newSplitEnv(t) }, func(*env) {}, func(*env) {})
	})
	t.Run("by extension", func(t *testing.T) {
		t.Parallel()
		server, _, directory := relocatedServer(t)
		create := func() *env {
			d := newDatabase(t, server, "")
			return newEnvIn(d, d)
		}
		checkUpgrade(t, create,
			func(e *env) {
				e.run("sql", "--extension", directory)
				e.target.exec(`CREATE EXTENSION pgrank`)
			},
			func(e *env) {
				e.run("sql", "--extension", directory)
				e.target.exec(`ALTER EXTENSION pgrank UPDATE`)
			}).expectMembers()
	})
}

// checkUpgrade has the release store everything, upgrades it under readers, and compares it with a fresh install.
func checkUpgrade(t *testing.T, create func() *env, install, upgrade func(*env)) *env {
	e := create().withRedis()
	old, role := e.released(), e.target.newRole("reader", "")
	e.fillScores("players", 300)
	install(old)
	old.storeEverything(role)
	e.forbidRepairs()
	e.source.exec(missedChanges) // the backlog

	reader := e.target.as(role)
	stopReading := reader.keepQuerying(`TABLE podium`, `SELECT * FROM board.by_rank(1, 5)`, `SELECT * FROM board.by_key LIMIT 1`, `SELECT state FROM pgrank.status`)
	_, endReport := reader.hold(`SELECT count(*) FROM podium, board.by_key, board.partitions WHERE podium.id = by_key.id; TABLE board.entries`)
	_, endWait := reader.hold(`SELECT pgrank.wait_for('FF/0', '0')`) // with the locks of one who waits for the new daemon
	stopWriting := e.keepScoring(300, "players")
	upgrade(e.env)
	daemon := e.start()
	waitForLog(t, daemon, "msg=running")
	endReport()
	endWait()
	stopWriting()
	e.waitUntilRenewed()
	e.run("run", "--once") // which has the polled index swept
	stopReading()

	for _, d := range storedShapes {
		e.compareRanks(d)
		e.waitForOneVersion(d.name)
	}
	e.expectCached("profiles", "id", "TABLE players")
	if !value[bool](reader, `SELECT pgrank.wait_for($1::text::pg_lsn, $2)`, e.mark(), patience) {
		t.Error("the reader's wait_for timed out")
	}

	fresh := create().withRedis()
	fresh.fillScores("players", 1)
	install(fresh.env)
	fresh.storeEverything(role)
	e.expectObjectsOf(fresh.env)

	daemon.Stop()
	old.expectRefusal(1, []string{"run", "--once"}, "newer release")
	if output, err := e.target.psql(old.run("sql").Stdout); err == nil {
		t.Errorf("the release's script went ahead: %s", output)
	}
	return e.env
}

func TestNothingIsUpgradedUnderAnOlderDaemon(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newEnv(t)
	old := e.released()
	e.fillScores("players", 50)
	oldDaemon := old.follow(scoreboard, scoreboardOf("other", "players"))
	e.forbidRepairs()
	standby := e.start()
	waitForLog(t, standby, "standing by")

	for _, args := range [][]string{
		{"status"}, {"check"}, {"index", "list"}, {"index", "show", "board"}, {"cache", "list"}, {"offsets", "list"}, {"slot", "list"},
		{"run", "--once"}, {"index", "grant", "board", "postgres"}, {"index", "drop", "other"},
	} {
		e.run(args...)
	}
	e.expectRefusal(2, scoreboardOf("newer", "players").command(), "older release", "Stop that daemon")
	e.expectRefusal(1, []string{"reconcile"}, "older release")
	expectWords(t, e.target.refuses(notInPrerequisiteState, installScript(t)), "older release")
	old.run("status")

	oldDaemon.Stop()
	waitForLog(t, standby, "msg=running")
	e.source.exec(`UPDATE players SET score = -score`)
	e.catchUp()
	e.compareRanks(scoreboard)
}

func TestUpgradeGoesOnPastWhatIsInItsWay(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newEnv(t)
	e.fillScores("players", 50)
	const double = `CREATE FUNCTION public.double(bigint) RETURNS bigint LANGUAGE sql IMMUTABLE RETURN 2 * $1`
	e.source.exec(double)
	doubled := definition{name: "doubled", table: "players", key: "id", selects: "public.double(score) AS points", orderBy: "points"}
	e.released().buildOnce(scoreboard, doubled)
	role := e.target.newRole("reader", "")
	e.released().run("index", "grant", "board", role)
	e.target.exec(`
		DROP FUNCTION public.double;
		CREATE VIEW caught_up AS SELECT pgrank.wait_for('0/1');
		GRANT SELECT ON caught_up TO ` + role + `;
		CREATE FUNCTION board._retired() RETURNS integer LANGUAGE sql RETURN 1;
		CREATE OR REPLACE VIEW board.partitions AS SELECT 1::bigint AS size`)

	// A view that has to change is in use. Readers must not queue behind the upgrade for long.
	_, endReport := e.target.hold(`TABLE board.partitions`)
	stopReading := e.target.keepQuerying(`TABLE board.partitions`)
	expectWords(t, e.target.refuses("55P03", installScript(t)), "Nothing was changed")
	stopReading()
	endReport()

	output, err := e.target.psql(installScript(t))
	must(t, err)
	expectWords(t, output, `cannot upgrade rank index "doubled"`)
	expectWords(t, e.expectState("doubled", "stale"), "double")
	e.compareRanks(definition{name: "doubled", table: "players", key: "id", selects: "2 * score AS points", orderBy: "points"})
	e.expectState("board", "ready")
	e.compare(scoreboard)
	e.target.refuses("42883", `SELECT board._retired()`)

	// The old signature's grant and view are kept, and a call by name finds one function.
	if !value[bool](e.target.as(role), `SELECT wait_for AND pgrank.wait_for('0/1', '1s') FROM caught_up`) {
		t.Error("wait_for gave false")
	}
	e.source.exec(double)
	e.run("run", "--once")
	e.compareRanks(doubled)
}

func TestWhatTheReleaseStoredIsRenewedOnce(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newEnv(t).withRedis()
	e.fillScores("players", 50)
	e.released().run("cache", "create", "profiles", "--table", "players")
	e.released().buildOnce(scoreboard)
	e.target.exec(`UPDATE board.entries SET name = 'misread' WHERE id = 7`)
	e.forbidRepairs()

	expectWords(t, e.run("run", "--once").Stderr, "replacing it", "comparing it")
	e.compareRanks(scoreboard)
	e.checkTree(scoreboard)
	e.expectCached("profiles", "id", "TABLE players")
	if log := e.run("run", "--once").Stderr; log != "" {
		t.Errorf("the next run logged:\n%s", log)
	}
}

// A report that has the views locked holds the switch up, for as long as the test needs the old format.
func TestReleasedStorageFollowsAndAnswersUntilItIsReplaced(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newEnv(t)
	e.deepTrees()
	e.fillScores("players", 200)
	e.source.exec(`INSERT INTO players VALUES (999, 'never deleted', 4)`) // beyond the keys that keepScoring writes
	definitions := []definition{
		scoreboard,
		{name: "tied", table: "players", key: "id", selects: "id % 2 AS side, score % 3 AS level, nullif(id % 4, 0) AS bonus", partitionBy: "side", orderBy: "level DESC, bonus"},
	}
	e.released().buildOnce(definitions...)
	e.forbidRepairs()
	_, endReport := e.target.hold(`TABLE board.entries; TABLE tied.entries`)
	stopReading := e.target.keepQuerying(`SELECT * FROM board.rank_of(999)`, `SELECT * FROM tied.by_rank(1, 5, 9)`, `SELECT * FROM tied.by_key WHERE id = 999`)
	e.start()
	e.waitUntilReplacing("tied")

	e.source.exec(`
		INSERT INTO players SELECT id, 'newcomer', id % 7 FROM generate_series(1001, 1100) id;
		DELETE FROM players WHERE id BETWEEN 20 AND 120; UPDATE players SET score = 3 WHERE id % 5 = 0`)
	e.catchUp()
	for _, d := range definitions {
		if e.compare(d); e.versionOf(d.name) != 1 {
			t.Fatalf("%s was replaced under the report", d.name)
		}
	}
	e.run("reconcile")

	stopWriting := e.keepScoring(200, "players")
	endReport()
	e.waitUntilRenewed()
	stopWriting()
	e.catchUp()
	for _, d := range definitions {
		e.waitForOneVersion(d.name)
		e.compare(d)
		e.checkTree(d)
	}
	stopReading()
}
