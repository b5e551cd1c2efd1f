package tests

import "testing"

// gated is a query that cannot be computed for a row with negative points while the gate is shut.
const gated = `SELECT id, past_gate(points) AS score FROM bonuses ORDER BY points DESC, id LIMIT 3`

// gatedEnv has a server of its own, since a recomputation that never ends would hold up the slots of other tests.
func gatedEnv(t *testing.T) (e *env, openGate func()) {
	t.Helper()
	takesLong(t)
	t.Parallel()
	db := newDatabase(t, privateServer(t), "")
	e = newEnvIn(db, db)
	db.exec(contest + `; INSERT INTO bonuses (id, points) VALUES (1, 1);
		CREATE FUNCTION past_gate(points integer) RETURNS integer LANGUAGE plpgsql IMMUTABLE AS $$
		BEGIN
			PERFORM pg_advisory_xact_lock_shared(7) WHERE points < 0;
			RETURN points;
		END $$`)
	gate := db.connect()
	_, err := gate.Exec(t.Context(), `SELECT pg_advisory_lock(7)`)
	must(t, err)
	return e, func() {
		_, err := gate.Exec(t.Context(), `SELECT pg_advisory_unlock(7)`)
		must(t, err)
	}
}

const isStalled = `EXISTS (SELECT FROM pg_locks WHERE (locktype, classid, objid) = ('advisory', 0, 7) AND NOT granted)`

// stallBoard starts a daemon, and leaves the index "board" in a recomputation: that of its build, or a later one.
func (e *env) stallBoard(inBuild bool, flags ...string) definition {
	e.t.Helper()
	board := boardOf("board", gated)
	e.create(board, append(flags, "--refresh-every", "100ms")...)
	if !inBuild {
		e.start()
		e.waitForState("board", "ready")
	}
	e.source.exec(`INSERT INTO bonuses (id, points) VALUES (2, -2)`)
	if inBuild {
		e.start()
	}
	e.target.waitUntil(isStalled)
	return board
}

// inEveryStall runs a test for each part of the daemon that recomputes.
func inEveryStall(t *testing.T, test func(e *env, board definition, openGate func())) {
	t.Parallel()
	for name, capture := range map[string]string{"build": "wal", "stream": "wal", "poll": "xmin"} {
		t.Run(name, func(t *testing.T) {
			e, openGate := gatedEnv(t)
			test(e, e.stallBoard(name == "build", "--capture", capture), openGate)
		})
	}
}

func TestDropInterruptsRecomputation(t *testing.T) {
	inEveryStall(t, func(e *env, board definition, _ func()) {
		e.run("index", "drop", board.name)
		e.target.waitUntil(`NOT ` + isStalled)
	})
}

func TestRecomputationResumesAfterDropIsRolledBack(t *testing.T) {
	inEveryStall(t, func(e *env, board definition, openGate func()) {
		e.target.exec(`BEGIN; SET LOCAL lock_timeout = '1min'; SELECT pgrank.drop_index('board'); ROLLBACK`)
		e.target.waitUntil(isStalled)
		openGate()
		e.waitForState(board.name, "ready")
		e.target.waitUntil(`board.size() = 2`)
		e.compareRanks(board)
	})
}

func TestReplacementInterruptsRecomputation(t *testing.T) {
	inEveryStall(t, func(e *env, _ definition, _ func()) {
		cheap := boardOf("board", bestThree)
		e.create(cheap, "--or-replace", "--wait", "--capture", value[string](e.target, `SELECT capture FROM pgrank.indexes`))
		e.compareRanks(cheap)
		e.target.waitUntil(`NOT ` + isStalled)
	})
}

func TestCancellingReplacementInterruptsItsBuild(t *testing.T) {
	e, _ := gatedEnv(t)
	cheap := boardOf("board", bestThree)
	e.source.exec(`INSERT INTO bonuses (id, points) VALUES (2, -2)`)
	e.follow(cheap)
	e.create(boardOf("board", gated), "--or-replace")
	e.target.waitUntil(isStalled)
	e.create(cheap, "--or-replace")
	e.target.waitUntil(`NOT ` + isStalled)
	e.compareRanks(cheap)
}

func TestBuildOfAnotherIndexInterruptsRecomputation(t *testing.T) {
	e, openGate := gatedEnv(t)
	board, other := e.stallBoard(false), boardOf("other", bestThree)
	e.forbidRepairs()
	e.create(other, "--wait")
	e.compareRanks(other)

	e.target.waitUntil(isStalled)
	openGate()
	e.catchUp()
	e.compareRanks(board)
}
