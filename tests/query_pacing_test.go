package tests

import "testing"

const bestThree = `SELECT id, points AS score FROM bonuses ORDER BY points DESC, id LIMIT 3`

// addBonus commits a row with no mark, waits until the copy has it, and returns an LSN that follows it.
func (e *env) addBonus(id int) string {
	e.t.Helper()
	e.source.exec(`INSERT INTO bonuses (id, points) VALUES ($1, $1)`, id)
	lsn := value[string](e.source, `SELECT pg_logical_emit_message(true, 'no mark', '')::text`)
	e.target.waitUntil(`(SELECT lsn >= $1::text::pg_lsn FROM pgrank.positions)`, lsn)
	return lsn
}

func TestRecomputationWaitsUntilSomebodyDoes(t *testing.T) {
	inBothPlacements(t, func(t *testing.T, e *env) {
		takesLong(t)
		board := boardOf("board", bestThree)
		e.source.exec(contest + `; INSERT INTO bonuses (id, points) VALUES (1, 1)`)
		e.create(board, "--refresh-every", "1h")
		daemon := e.start()
		e.waitForState("board", "ready")
		e.catchUp()
		expectBehind := func(lsn string, top int) {
			t.Helper()
			const behind = `SELECT s.position::pg_lsn < $1::text::pg_lsn AND s.current_as_of < p.current_as_of FROM pgrank.status s, pgrank.positions p`
			if got := value[int](e.target, `SELECT id FROM board.top(1)`); got != top || !value[bool](e.target, behind, lsn) {
				t.Fatalf("the top is %d, want %d from before %s: %s", got, top, lsn, e.target.rows(`TABLE pgrank.status`))
			}
		}

		lsn := e.addBonus(2)
		e.waitForSlotToPass(lsn)
		expectBehind(lsn, 1)
		if !value[bool](e.target, `SELECT pgrank.wait_for($1::text::pg_lsn, $2)`, lsn, patience) {
			t.Fatal("wait_for has started no recomputation")
		}
		e.compareRanks(board)

		lsn = e.addBonus(3)
		daemon.Stop()
		expectBehind(lsn, 2)
		if value[bool](e.target, `SELECT pgrank.wait_for($1::text::pg_lsn, '10 ms', '{board}')`, lsn) {
			t.Error("wait_for went by the copies")
		}
		e.expectNoDrift()
		e.run("run", "--once")
		e.compareRanks(board)
	})
}

func TestWaitingForAReplacedIndexByNameStartsItsRecomputation(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e, board := newEnv(t), boardOf("board", bestThree)
	e.source.exec(contest)
	e.create(board, "--refresh-every", "2h")
	e.start()
	e.await("board")
	e.create(board, "--refresh-every", "1h", "--or-replace")
	e.await("board")
	e.waitForOneVersion("board")
	e.target.waitUntil(`(SELECT name <> 'board' FROM pgrank.indexes)`)

	lsn := e.addBonus(1)
	e.waitForSlotToPass(lsn)
	if !value[bool](e.target, `SELECT pgrank.wait_for($1::text::pg_lsn, $2, '{board}')`, lsn, patience) {
		t.Fatal("wait_for has started no recomputation")
	}
	e.compareRanks(board)
}

func TestRecomputationComesByItself(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e, board := newEnv(t), boardOf("board", bestThree)
	e.source.exec(contest)
	e.create(board, "--refresh-every", "500ms")
	e.start()
	e.waitForState("board", "ready")
	for id := 1; id <= 2; id++ {
		e.addBonus(id)
		e.target.waitUntil(`board.size() = $1`, id)
	}
	e.compareRanks(board)
}

// A change that touches most keys is not put off, though it is cheaper to recompute.
func TestChangeToEveryEntryIsAppliedAtOnce(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newEnv(t)
	board := boardOf("board", `SELECT b.user_id AS id, sum(t.value * b.points) AS score FROM bonuses b JOIN tasks t ON t.id = b.task_id GROUP BY 1`)
	e.source.exec(contest + `; INSERT INTO tasks VALUES (1, 1, 1), (2, 1, 1);
		INSERT INTO bonuses SELECT id, id, 1 + (id <= 700)::int, id % 50 FROM generate_series(1, 4000) id`)
	e.create(board, "--refresh-every", "1h")
	e.start()
	e.waitForState("board", "ready")
	e.forbidRepairs()
	for task, whole := range map[int]bool{1: true, 2: false} {
		before := e.lastRecomputation("board")
		e.source.exec(`UPDATE tasks SET value = -1 WHERE id = $1`, task)
		e.target.waitUntil(`(SELECT score < 0 FROM board.rank_of($1))`, map[int]int{1: 3999, 2: 1}[task])
		e.compareRanks(board)
		if recomputed := e.lastRecomputation("board") != before; recomputed != whole {
			t.Errorf("task %d: recomputed is %t", task, recomputed)
		}
	}
	e.expectNoDrift()
}
