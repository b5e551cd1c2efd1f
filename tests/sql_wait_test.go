package tests

import (
	"testing"
)

func TestSyncReadsOwnWrites(t *testing.T) {
	t.Parallel()
	e := newLeague(t)
	e.source.exec(`UPDATE players SET score = 60 WHERE id = 5`)
	e.source.refuses("57014", `CALL pgrank.sync(timeout => '20ms')`)
	e.source.refuses("22004", `CALL pgrank.sync(NULL)`)

	e.start()
	session := e.source.connect()
	for i := range 40 {
		// Neither an unflushed commit nor a session's own isolation level may hide the write.
		for _, sql := range []string{
			`SET synchronous_commit = ` + []string{"on", "off"}[i%2],
			`SET default_transaction_isolation = ` + []string{"'read committed'", "'repeatable read'", "serializable"}[i%3],
			`UPDATE players SET score = ` + itoa(100+i) + ` WHERE id = ` + itoa(1+i%5),
			`CALL pgrank.sync('1min')`,
		} {
			_, err := session.Exec(t.Context(), sql)
			must(t, err)
		}
		var leader int
		must(t, session.QueryRow(t.Context(), `SELECT id FROM board.top('gold', 1)`).Scan(&leader))
		if leader != 1+i%5 {
			t.Fatalf("after write %d, player %d leads", i, leader)
		}
	}

	expectWords(t, e.source.refuses("2D000", `BEGIN; CALL pgrank.sync()`), "wait_for")
}

func TestWaitForPosition(t *testing.T) {
	inBothPlacements(t, func(t *testing.T, e *env) {
		e.source.exec(leagueTable)
		e.create(leagueBoard)
		reached := func(lsn string) bool {
			return value[bool](e.target, `SELECT pgrank.wait_for(lsn => $1::text::pg_lsn, timeout => '20ms')`, lsn)
		}
		before := e.mark()
		if reached(before) {
			t.Fatal("an index that is not built has reached a position")
		}
		e.run("run", "--once")
		e.source.exec(`UPDATE players SET score = 60 WHERE id = 5`)
		after := e.mark()
		if !reached(before) || reached(after) {
			t.Fatalf("the position should be from %s to %s: %s", before, after, e.target.rows(`TABLE pgrank.offsets`))
		}
		e.target.refuses("25000", `BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT pgrank.wait_for(`+literal(after)+`)`)

		// A transaction that began before the daemon did sees the index move.
		tx, err := e.target.connect().Begin(t.Context())
		must(t, err)
		var arrived bool
		var old, current int
		must(t, tx.QueryRow(t.Context(), `SELECT rank FROM board.rank_of(5)`).Scan(&old))
		e.start()
		must(t, tx.QueryRow(t.Context(), `SELECT pgrank.wait_for($1::text::pg_lsn, $2)`, after, patience).Scan(&arrived))
		must(t, tx.QueryRow(t.Context(), `SELECT rank FROM board.rank_of(5)`).Scan(&current))
		must(t, tx.Commit(t.Context()))
		if !arrived || old != 5 || current != 1 {
			t.Errorf("wait_for gave %t, and the rank went from %d to %d", arrived, old, current)
		}

		if e.target != e.source {
			e.target.refuses("0A000", `CALL pgrank.sync()`)
			e.target.refuses("0A000", `SELECT pgrank.create_index('other', 'players', 'score')`)
		}
	})
}

func TestWaitingForNamedIndexes(t *testing.T) {
	t.Parallel()
	e := newPrivateEnv(t)
	e.fillScores("players", 20)
	e.fillScores("teams", 20)
	e.create(scoreboard)
	e.start()
	e.target.exec(`CALL pgrank.sync('1min', indexes => '{Board}')`)
	e.compareRanks(scoreboard)

	// Another index is stale, and cannot be repaired.
	e.create(scoreboardOf("league", "teams"), "--wait")
	_, release := e.target.hold(`LOCK league._node IN SHARE MODE`)
	e.target.exec(`BEGIN; SELECT pgrank.demote('league', NULL, false, 'a test'); UPDATE league.entries SET score = 0; COMMIT`)
	e.source.exec(`UPDATE players SET score = -score`)
	e.target.exec(`CALL pgrank.sync('1min', '{board}')`)
	e.compareRanks(scoreboard)
	expectWords(t, e.target.refuses("57014", `CALL pgrank.sync('50ms', '{league}')`), `index "league" is stale (a test)`)
	release()

	expectWords(t, e.target.refuses("42704", `CALL pgrank.sync(indexes => '{board, nobody}')`), "nobody")
	e.source.exec(`DROP TABLE teams`)
	expectWords(t, e.target.refuses(notInPrerequisiteState, `CALL pgrank.sync('1min', '{league}')`), "league", "no longer exists")
	if !value[bool](e.target, `SELECT pgrank.wait_for(NULL) IS NULL AND pgrank.wait_for('0/1', NULL) IS NULL AND pgrank.wait_for('FF/0', '0s', '{}')
	                                  AND NOT pgrank.wait_for('FF/0', '0s', '{board}')`) {
		t.Error("wait_for is wrong for NULL, for no names, or on a timeout")
	}
}
