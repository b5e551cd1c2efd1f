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
