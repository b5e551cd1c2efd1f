package tests

import (
	"fmt"
	"testing"
)

// playScript follows each transaction of a script as it commits, and then does
// the same for the whole script as one backlog, where the changes fold together.
func playScript(t *testing.T, setUp string, d definition, transactions ...string) {
	t.Parallel()
	prepare := func(t *testing.T) (*env, stateLog) {
		t.Parallel()
		e := newEnv(t)
		e.source.exec(setUp)
		e.buildOnce(d)
		return e, e.logStates()
	}
	t.Run("live", func(t *testing.T) {
		e, states := prepare(t)
		e.start()
		for _, transaction := range transactions {
			t.Logf("%.200s", transaction)
			e.source.exec(transaction)
			e.catchUp()
			e.compareRanks(d)
		}
		states.expect(d.name)
	})
	t.Run("backlog", func(t *testing.T) {
		e, states := prepare(t)
		for _, transaction := range transactions {
			e.source.exec(transaction)
		}
		e.run("run", "--once")
		e.compareRanks(d)
		states.expect(d.name)
	})
}

// The stream leaves out a value that is stored out of line, unless the update changed it.
func TestUnchangedToastValuesAreKept(t *testing.T) {
	takesLong(t)
	t.Parallel()
	essays := definition{name: "essays", table: "documents", key: "id", selects: "body, notes", orderBy: "score DESC"}
	for _, identity := range []string{"DEFAULT", "FULL"} {
		t.Run(identity, func(t *testing.T) {
			playScript(t, `
				CREATE FUNCTION big(salt text) RETURNS text LANGUAGE sql RETURN `+incompressible("salt", 6400)+`;
				CREATE TABLE documents (id int PRIMARY KEY, score int NOT NULL, body text, notes text, unused text);
				ALTER TABLE documents REPLICA IDENTITY `+identity+`;
				INSERT INTO documents SELECT id, id, big('body' || id), big('notes' || id), big('') FROM generate_series(1, 8) id`,
				essays,
				`UPDATE documents SET score = 20 WHERE id = 1`,
				`UPDATE documents SET notes = big('new notes') WHERE id = 1; UPDATE documents SET score = 21 WHERE id = 1`,
				`UPDATE documents SET notes = NULL WHERE id = 2; UPDATE documents SET score = 22 WHERE id = 2`,
				`INSERT INTO documents VALUES (9, 9, big('nine'), ''); UPDATE documents SET score = 29 WHERE id = 9`,
				`UPDATE documents SET id = 30 WHERE id = 3`,
				`UPDATE documents SET id = 31, score = 31 WHERE id = 30; INSERT INTO documents VALUES (3, 3, 'short', big('three'))`,
				// A swap, a rotation of three, and a return to the start.
				`UPDATE documents SET id = 0 WHERE id = 4; UPDATE documents SET id = 4 WHERE id = 5; UPDATE documents SET id = 5 WHERE id = 0`,
				`UPDATE documents SET id = -id WHERE id IN (4, 5, 6); UPDATE documents SET id = 4 + -id % 3, score = score + 1 WHERE id < 0`,
				`UPDATE documents SET id = 70 WHERE id = 7; UPDATE documents SET id = 7 WHERE id = 70`,
				`DELETE FROM documents WHERE id = 7; UPDATE documents SET id = 7, body = big('seven') WHERE id = 8`,
				`UPDATE documents SET score = score % 3, unused = NULL`)
		})
	}
}

func TestRowThatEntersTheFilterBringsItsUnchangedToastValue(t *testing.T) {
	playScript(t, `
		CREATE TABLE documents (id int PRIMARY KEY, score int NOT NULL, body text);
		INSERT INTO documents SELECT id, 0, `+incompressible("id", 6400)+` FROM generate_series(1, 3) id`,
		definition{name: "essays", table: "documents", key: "id", selects: "body", where: "score > 0 AND body <> ''", orderBy: "score"},
		`UPDATE documents SET score = id WHERE id < 3`,
		`UPDATE documents SET score = 0 WHERE id = 1`,
		`UPDATE documents SET score = 9, id = id + 10`)
}

func TestTruncateIsABarrierInItsTransaction(t *testing.T) {
	playScript(t, `
		CREATE TABLE players (id bigint PRIMARY KEY, name text NOT NULL, score bigint NOT NULL);
		CREATE TABLE bystanders (id bigint PRIMARY KEY);
		INSERT INTO players SELECT id, 'first', id % 7 FROM generate_series(1, 200) id`,
		scoreboard,
		`TRUNCATE players`,
		`INSERT INTO players SELECT id, 'second', id % 5 FROM generate_series(1, 100) id`,
		`INSERT INTO players VALUES (500, 'before', 1), (501, 'before', 2); UPDATE players SET score = 9 WHERE id = 1;
		 TRUNCATE bystanders, players;
		 INSERT INTO players VALUES (1, 'after', 3), (501, 'after', 4), (502, 'after', 4)`,
		`BEGIN; SAVEPOINT s; TRUNCATE players; ROLLBACK TO s; UPDATE players SET score = 0 WHERE id = 502; COMMIT`,
		`TRUNCATE bystanders`)
}

func TestTransactionLargerThanMemoryIsSeenWholeOrNotAtAll(t *testing.T) {
	t.Parallel()
	e := newEnv(t)
	e.fillScores("players", 2000)
	e.buildOnce(scoreboard)
	states := e.logStates()
	e.start("--memory", "1MiB")

	const totals = `SELECT format('%s rows, %s points', count(*), sum(score)) FROM `
	before := value[string](e.source, totals+"players") + ", size 2000"
	// About 12 MiB, with keys that come up again after their first change has left memory.
	e.source.exec(`
		UPDATE players SET score = score + 1;
		INSERT INTO players SELECT id, repeat(md5(id::text), 30), id % 1000 FROM generate_series(2001, 12000) id;
		UPDATE players SET id = -id WHERE id % 10 = 1;
		DELETE FROM players WHERE id % 4 = 0`)
	after := value[string](e.source, totals+"players") + ", size 9000"

	eventually(t, "the transaction to show", func() bool {
		seen := value[string](e.target, `SELECT (`+totals+`board.entries) || ', size ' || board.size()`)
		if seen != before && seen != after {
			t.Fatalf("a reader saw %s, which is neither %s nor %s", seen, before, after)
		}
		return seen == after
	})
	e.compareRanks(scoreboard)
	states.expect("board")
}

func TestKeyChangedAThousandTimesIsWrittenOnce(t *testing.T) {
	t.Parallel()
	e := newEnv(t)
	e.fillScores("players", 100)
	e.buildOnce(scoreboard)
	states, writes := e.logStates(), e.countWrites("board._entry")
	const thousandTimes = `DO $$ BEGIN FOR i IN 1..1000 LOOP %s; END LOOP; END $$`

	e.source.exec(fmt.Sprintf(thousandTimes, `
		UPDATE players SET score = score + 1 WHERE id = 7;
		UPDATE players SET score = -score WHERE id = 8;
		INSERT INTO players VALUES (500, 'fleeting', i); DELETE FROM players WHERE id = 500`))
	e.run("run", "--once")
	if got := writes(); got != 1 {
		t.Errorf("%d rows were written for one net change", got)
	}

	// The daemon is free to apply between transactions, but has no reason to do so often.
	e.source.exec(fmt.Sprintf(thousandTimes, `UPDATE players SET score = score + 1 WHERE id = 7; COMMIT`))
	e.run("run", "--once")
	if got := writes() - 1; got > 50 {
		t.Errorf("%d rows were written for a backlog of changes to one key", got)
	}
	e.compareRanks(scoreboard)
	states.expect("board")
}

func TestHarmlessSchemaChangesNeedNoRepair(t *testing.T) {
	t.Parallel()
	e := newEnv(t)
	// The unused column comes first, so that dropping it moves the others in the stream.
	e.source.exec(`
		CREATE TABLE players (unused int, id bigint PRIMARY KEY, name text NOT NULL, score bigint NOT NULL);
		INSERT INTO players SELECT 0, id, 'player ' || id, id % 7 FROM generate_series(1, 50) id`)
	daemon := e.follow(scoreboard)
	states := e.logStates()

	d := scoreboard
	for _, step := range []struct{ change, table string }{
		{`ADD COLUMN added text DEFAULT 'x'`, "players"},
		{`ALTER COLUMN unused TYPE text`, "players"},
		{`DROP COLUMN unused`, "players"},
		{`RENAME COLUMN added TO renamed`, "players"},
		{`RENAME TO people`, "people"},
	} {
		t.Log(step.change)
		e.source.exec(fmt.Sprintf(`
			UPDATE %[1]s SET score = score + id WHERE id %% 2 = 0;
			ALTER TABLE %[1]s %[2]s;
			UPDATE %[3]s SET score = score %% 11, name = name || '!' WHERE id %% 3 = 0`, d.table, step.change, step.table))
		d.table = step.table
		e.catchUp()
		e.compareRanks(d)
	}

	daemon.Stop()
	e.source.exec(`DELETE FROM people WHERE id < 10`)
	e.run("run", "--once")
	e.compareRanks(d)
	states.expect("board")
}

// Too many changes to count as they come, and too few to be worth a recount.
func TestMovesOfSeveralBatchesAreCountedTogether(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newEnv(t)
	e.fillScores("players", 40_000)
	teams := definition{name: "teams", table: "players", groupBy: "score / 2 AS level", selects: "sum(id) AS ids, max(id) AS last", orderBy: "ids"}
	e.buildOnce(scoreboard, teams)
	e.forbidRepairs()
	const rootID = `SELECT id FROM board._bucket WHERE kind = 0` // a recount makes every bucket anew
	deferrals, root := e.countWrites("board._unsettled"), value[int](e.target, rootID)

	e.source.exec(`
		UPDATE players SET score = score + 200 WHERE id <= 1500;
		DELETE FROM players WHERE id <= 500;
		UPDATE players SET score = score - 200 + id % 2 WHERE id <= 1400`)
	e.run("run", "--once", "--memory", "1MiB")
	for _, d := range []definition{scoreboard, teams} {
		e.compareRanks(d)
		e.checkTree(d)
	}
	if recounted := value[int](e.target, rootID) != root; deferrals() < 4 || recounted {
		t.Errorf("%d writes of moves, recounted %t: want several batches put off, and no recount", deferrals(), recounted)
	}
}
