package tests

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

type shownIndex struct {
	Name  string `json:"name"`
	Query string `json:"query"`
}

func TestIndexCommandsFromCreateToDrop(t *testing.T) {
	inBothPlacements(t, func(t *testing.T, e *env) {
		e.fillScores("players", 50)
		if got := e.listIndexes(); len(got) != 0 {
			t.Errorf("before any index, index list gave %+v", got)
		}

		e.create(scoreboard)
		want := []indexReport{{Name: "board", Kind: "index", SourceTable: "public.players", Capture: "wal", State: "pending"}}
		if got := e.listIndexes(); !slices.Equal(got, want) {
			t.Errorf("index list gave %+v, want %+v", got, want)
		}
		e.run("index", "rebuild", "board")
		e.expectState("board", "pending")

		e.run("run", "--once")
		expectWords(t, e.run("index", "list").Stdout, "board", "public.players", "ready")
		shown := reported[shownIndex](e, 0, "index", "show", "board")
		expectWords(t, e.run("index", "show", "board").Stdout, shown.Query)
		if got, want := sorted(e.source.rows(shown.Query)), sorted(e.source.rows(scoreboard.query())); !slices.EqualFunc(got, want, slices.Equal) {
			t.Errorf("index show printed another query than the defining one:\n%s", shown.Query)
		}

		other := scoreboard
		other.orderBy = "score"
		expectWords(t, e.exits(2, scoreboard.command()...).Stderr, "already exists")
		expectWords(t, e.exits(2, append(other.command(), "--if-not-exists")...).Stderr, "another definition")
		e.create(scoreboard, "--if-not-exists", "--wait")
		e.expectState("board", "ready")

		e.target.exec(`CREATE VIEW podium AS SELECT * FROM board.top(3)`)
		expectWords(t, e.exits(1, "index", "drop", "board").Stderr, "podium")
		e.compareRanks(scoreboard)
		e.target.exec(`DROP VIEW podium`)
		e.run("index", "drop", "board")
		if len(e.listIndexes()) != 0 || value[bool](e.target, `SELECT to_regnamespace('board') IS NOT NULL`) {
			t.Error("the index outlived index drop")
		}
		expectWords(t, e.exits(1, "index", "show", "board").Stderr, "board", "does not exist")
	})
}

func TestGrantAndRevokeCommands(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newEnv(t)
	e.fillScores("players", 50)
	e.buildOnce(scoreboard)
	role := "Reader of " + e.target.name
	e.target.exec(`CREATE ROLE ` + identifier(role) + ` LOGIN`)
	reader := e.target.as(role)
	const read = `SELECT * FROM board.top(3), board.ranked, board.entries, pgrank.status LIMIT 1`
	reader.refuses("42501", read)

	e.run("index", "grant", "board", role)
	e.run("index", "grant", "board", identifier(role))
	reader.exec(read)
	reader.refuses("42501", `DELETE FROM board.entries`)

	// The side tables and the functions are made anew.
	e.source.exec(`ALTER TABLE players ALTER score TYPE numeric`)
	e.run("run", "--once")
	reader.exec(read)

	e.run("index", "revoke", "board", role)
	e.run("index", "revoke", "board", role)
	reader.refuses("42501", read)
	expectWords(t, e.exits(1, "index", "grant", "board", "nobody_at_all").Stderr, "nobody_at_all", "does not exist")
}

func TestNamesAreReadAsPeopleTypeThem(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newEnv(t)
	e.source.exec(`
		CREATE SCHEMA "My Game";
		CREATE TABLE "My Game"."High; ""Scores""" ("Player ID" int PRIMARY KEY, "it's, a name" text, score int NOT NULL, "order" int);
		INSERT INTO "My Game"."High; ""Scores""" SELECT n, 'player ' || n, n % 5, n % 2 FROM generate_series(1, 30) n`)
	const table = `"My Game"."High; ""Scores"""`
	e.fillScores("players", 30)

	odd := definition{name: `Top "10"; 100%`, table: table, key: `"Player ID"`, selects: `"it's, a name" AS "Näme"`, partitionBy: `"order"`, orderBy: "score DESC"}
	e.create(odd)
	e.run("index", "create", " BOARD ", "--table", " Public.PLAYERS ", "--order-by", "  Score\tdEsC ", "--select", " NAME ", "--capture", "WAL")
	e.create(scoreboard, "--if-not-exists")
	e.run("run", "--once", "--memory", "16 mib")
	e.source.exec(`UPDATE ` + table + ` SET score = "Player ID" % 7`)
	e.run("run", "--once")
	e.compareRanks(odd)
	e.compareRanks(scoreboard)

	for typed, want := range map[string]string{"Board": "board", `"board"`: "board", odd.name: odd.name, odd.schema(): odd.name} {
		if got := reported[shownIndex](e, 0, "index", "show", typed).Name; got != want {
			t.Errorf("index show %s found %q, want %q", typed, got, want)
		}
	}
	e.exits(1, "index", "show", `"Board"`)
	e.run("index", "drop", odd.name)
	if got := e.listIndexes(); len(got) != 1 {
		t.Errorf("index list gave %+v, want only board", got)
	}
}

func TestAsManyOrderColumnsAsAllowed(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newEnv(t)
	var names, cells []string
	for i := range 31 {
		names, cells = append(names, fmt.Sprint("n", i)), append(cells, fmt.Sprintf("nullif(id / %d %% 3, 0)", 31-i))
	}
	e.source.exec(`CREATE TABLE wide (id, ` + strings.Join(names, ", ") + `) AS
		SELECT id, ` + strings.Join(cells, ", ") + ` FROM generate_series(1, 40) id; ALTER TABLE wide ADD PRIMARY KEY (id)`)

	d := definition{name: "board", table: "wide", key: "id", orderBy: strings.Join(names, ", ")}
	e.expectRefusal(2, d.command(), "31")
	d.orderBy = strings.Join(names[:30], ", ")
	e.buildOnce(d)
	e.compareRanks(d)
}

func TestDescendingNullableColumnGetsAWarning(t *testing.T) {
	t.Parallel()
	e := newEnv(t)
	e.source.exec(`CREATE TABLE players (id int PRIMARY KEY, name text, score int)`)
	expectWords(t, e.run(scoreboard.command()...).Stderr, "NULLS LAST")

	explicit := scoreboardOf("explicit", "players")
	explicit.orderBy = "score DESC NULLS FIRST"
	if stderr := e.run(explicit.command()...).Stderr; strings.Contains(stderr, "NULL") {
		t.Errorf("an explicit NULLS clause still got a warning:\n%s", stderr)
	}
}
