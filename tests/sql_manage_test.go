package tests

import (
	"testing"
)

func TestReadGrants(t *testing.T) {
	t.Parallel()
	e := newLeague(t)
	other := leagueBoard
	other.name = "other"
	e.create(other)
	e.start()
	role := "Reader of " + e.target.name
	e.target.exec("CREATE ROLE " + identifier(role) + " LOGIN")
	reader := e.target.as(role)

	reader.cannotReadBoard(insufficientPrivilege)
	if public := e.target.rows(`
		SELECT oid::regprocedure::text FROM pg_proc WHERE pronamespace = 'board'::regnamespace AND has_function_privilege('public', oid, 'EXECUTE')
		UNION ALL
		SELECT oid::regclass::text FROM pg_class WHERE relnamespace = 'board'::regnamespace AND has_table_privilege('public', oid, 'SELECT')`); len(public) > 0 {
		t.Errorf("PUBLIC may use %s", public)
	}

	e.run("index", "grant", "board", identifier(role))
	reader.readsBoard()
	reader.exec(`CALL pgrank.sync('1min')`)
	reader.exec(`SELECT * FROM pgrank.status, pgrank.offsets`)
	for _, sql := range []string{
		`TABLE players`, `TABLE other.ranked`, `SELECT other.size('gold')`, `TABLE board._entry`, `DELETE FROM board.entries`, `SELECT board.v1__clear()`,
		`SELECT pgrank.drop_index('board')`, `SELECT pgrank.grant_index('other', current_user)`, `SELECT pgrank.create_index('mine', 'players', 'score')`,
	} {
		reader.refuses(insufficientPrivilege, sql)
	}

	// Grants and the users' own views outlive a rebuild.
	e.target.exec(`CREATE VIEW podium AS SELECT * FROM board.top('gold', 3) UNION ALL SELECT * FROM board.ranked WHERE rank = 1`)
	e.run("index", "rebuild", "board")
	e.waitForState("board", "ready")
	reader.readsBoard()
	if got := len(e.target.rows(`TABLE podium`)); got != 5 {
		t.Errorf("the view has %d rows, want 5", got)
	}

	e.run("index", "revoke", "board", identifier(role))
	reader.cannotReadBoard(insufficientPrivilege)
	e.target.exec(`SELECT pgrank.grant_index(name => 'board', role => $1)`, role)
	reader.readsBoard()
	e.target.exec(`SELECT pgrank.revoke_index(name => 'board', role => $1)`, role)
	reader.cannotReadBoard(insufficientPrivilege)

	e.target.refuses("42704", `SELECT pgrank.grant_index('board', 'nobody at all')`)
	e.target.refuses("42704", `SELECT pgrank.grant_index('absent', $1)`, role)
}

// A migration makes and drops indexes inside its own transaction, under a running daemon.
func TestIndexesInMigrations(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newLeague(t)
	e.start()
	e.forbidRepairs()
	const migration = `
		CREATE TABLE laps (id integer PRIMARY KEY, track text NOT NULL, seconds numeric NOT NULL, driver text NOT NULL);
		INSERT INTO laps VALUES (1, 'spa', 104.5, 'ann'), (2, 'spa', 103.2, 'bob');
		SELECT pgrank.create_index(name => 'fastest', source_table => 'laps', order_by => 'seconds',
		                           partition_by => 'track', tie_break => 'driver DESC', select_list => 'driver');
		CREATE VIEW records AS SELECT * FROM fastest.ranked WHERE rank = 1;
		INSERT INTO laps VALUES (3, 'spa', 103.2, 'cy'), (4, 'monza', 81, 'di');`
	fastest := definition{name: "fastest", table: "laps", key: "id", selects: "driver", partitionBy: "track", orderBy: "seconds", tieBreak: "driver DESC"}
	expectIndexes := func(want string) {
		t.Helper()
		for _, names := range []string{`SELECT name FROM pgrank.status`, `SELECT nspname FROM pg_namespace WHERE nspname !~ '^(pg|public|information)'`} {
			if got := value[string](e.target, `SELECT string_agg(name, ' ' ORDER BY name) FROM (`+names+`) n (name)`); got != want {
				t.Fatalf("%s gave %s, want %s", names, got, want)
			}
		}
	}

	e.source.exec("BEGIN;" + migration + "ROLLBACK")
	expectIndexes("board")
	e.source.exec("BEGIN;" + migration + "COMMIT")
	e.source.exec(`UPDATE laps SET seconds = 100 WHERE id = 1`)
	e.waitForState("fastest", "ready")
	e.catchUp()
	e.compare(fastest)

	const again = `SELECT pgrank.create_index('fastest', 'public.laps', $1, 'track', 'driver desc', 'driver', if_not_exists => $2)`
	e.source.exec(again, "Seconds ASC", true)
	e.source.refuses("42710", again, "seconds DESC", true)
	e.source.refuses("42710", again, "seconds", false)
	e.source.refuses("42703", `SELECT pgrank.create_index('slowest', 'laps', 'minutes')`)
	e.source.refuses("42P01", `SELECT pgrank.create_index('slowest', 'heats', 'seconds')`)
	e.source.refuses("2BP01", `SELECT pgrank.drop_index('fastest')`)
	e.source.exec(`DROP VIEW records`)

	e.source.exec(`BEGIN; SELECT pgrank.drop_index('fastest'); ROLLBACK`)
	expectIndexes("board fastest")
	e.source.exec(`INSERT INTO laps VALUES (5, 'monza', 80, 'ed')`)
	e.catchUp()
	e.compareRanks(fastest)

	// The same name with another definition, so that the daemon never sees the name gone.
	e.source.exec(`BEGIN; DELETE FROM laps WHERE id = 2; SELECT pgrank.drop_index('fastest');
		SELECT pgrank.create_index('fastest', 'laps', 'driver DESC'); UPDATE laps SET driver = 'zed' WHERE id = 3; COMMIT`)
	e.waitForState("fastest", "ready")
	e.source.exec(`UPDATE laps SET driver = 'abe' WHERE id = 4`)
	e.catchUp()
	e.compare(definition{name: "fastest", table: "laps", key: "id", orderBy: "driver DESC"})

	e.source.exec(`BEGIN; SELECT pgrank.drop_index('fastest'); DROP TABLE laps; COMMIT`)
	expectIndexes("board")
	e.source.exec(`SELECT pgrank.drop_index('fastest', if_exists => true)`)
	e.source.refuses("42704", `SELECT pgrank.drop_index('fastest')`)
	e.source.exec(`UPDATE players SET score = 100 - score`)
	e.catchUp()
	e.compareRanks(leagueBoard)
}
