package tests

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/throwaway/pgtemp"
	"github.com/pgrank/pgrank/rank"
)

// userSession opens a session that has the database's own defaults, and UTC.
func (d *database) userSession() *pgx.Conn {
	d.t.Helper()
	conn, err := pgx.Connect(d.t.Context(), d.url+"&timezone=UTC")
	must(d.t, err)
	d.t.Cleanup(func() { conn.Close(d.t.Context()) })
	return conn
}

func idsOf(t *testing.T, session *pgx.Conn, from string) (ids []int) {
	t.Helper()
	if err := session.QueryRow(t.Context(), `SELECT ARRAY(SELECT id FROM `+from+` ORDER BY id)`).Scan(&ids); err != nil {
		t.Fatalf("%s\n%s", explain(err), from)
	}
	return ids
}

// expectFiltered checks that an index, and the query that it shows, keep the rows that a session finds. There are `rows` of those.
func (e *env) expectFiltered(session *pgx.Conn, d definition, rows int) {
	e.t.Helper()
	want := idsOf(e.t, session, d.table+" WHERE "+d.where)
	if len(want) != rows {
		e.t.Fatalf("PostgreSQL finds %v by %s, want %d rows", want, d.where, rows)
	}
	if got := value[[]int](e.target, `SELECT ARRAY(SELECT id FROM `+d.schema()+`.entries ORDER BY id)`); !slices.Equal(got, want) {
		e.t.Errorf("index %s keeps %v, want %v", d.name, got, want)
	}
	shown := value[string](e.target, `SELECT pgrank.defining_query(i) FROM pgrank.indexes i WHERE name = $1`, d.name)
	if got := idsOf(e.t, session, "("+shown+") shown"); !slices.Equal(got, want) {
		e.t.Errorf("%s\nfinds %v, want %v", shown, got, want)
	}
}

const eventsTable = `
	CREATE TABLE events (
		id int PRIMARY KEY, day date, span interval, at timestamptz, note text, bonus int,
		late boolean GENERATED ALWAYS AS (day > '2026-01-03') STORED);
	INSERT INTO events
	SELECT id, date '2026-01-01' + 5 * id, id * interval '-3 hours', timestamptz '2026-01-01Z' + id * interval '1 hour',
	       CASE id % 4 WHEN 0 THEN 'NULL' WHEN 1 THEN E'it\'s\t' END, nullif(id % 5, 0)
	FROM generate_series(1, 20) id`

// Each setting changes which rows of eventsTable its condition keeps.
var readings = []struct {
	setting, where string
	rows           int
}{
	{"datestyle = 'SQL, DMY'", "day < '01/02/2026' AND late", 6},
	{"intervalstyle = sql_standard", "span > '-1 4:00:00'", 9},
	{"timezone_abbreviations = 'India'", "at < '2026-01-01 12:00 IST'", 6},
	{"array_nulls = off", "note = ANY ('{NULL}')", 5},
	{"standard_conforming_strings = off", `note = 'it\'s\t' /* ' */ OR note = '\\'`, 5},
	{"transform_null_equals = on", "bonus = NULL", 4},
}

func TestLiteralsAreReadByTheSourcesDefaults(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newSplitEnv(t)
	e.source.exec(eventsTable)
	e.target.exec(`ALTER DATABASE ` + e.target.name + ` SET datestyle = 'German, YMD'`)
	var definitions []definition
	for _, r := range readings {
		e.source.exec(`ALTER DATABASE ` + e.source.name + ` SET ` + r.setting)
		definitions = append(definitions, definition{name: fmt.Sprint("board", len(definitions)), table: "events", orderBy: "id", where: r.where})
	}
	e.buildOnce(definitions...)
	session := e.source.userSession()
	for i, d := range definitions {
		e.expectFiltered(session, d, readings[i].rows)
	}

	zoned := definition{name: "zoned", table: "events", orderBy: "id", where: "at AT TIME ZONE 'ist' < '2026-01-01 12:00'"}
	e.expectRefusal(2, zoned.command(), "IST", "timezone_abbreviations", "full name")

	// A program's own connection counts as it is. An empty Capture is the WAL.
	d := rank.Definition{Name: "called", Table: "events", OrderBy: "id", Where: readings[0].where}
	must(t, pgx.BeginFunc(t.Context(), e.target.pool, func(tx pgx.Tx) error {
		_, err := rank.Create(t.Context(), session, tx, d)
		return err
	}))
	// The request's fields are as each caller gave them, with the index's name.
	const same = `SELECT (a.capture, a.definition, a.layout #- '{request, fields}') = ('wal', b.definition, b.layout #- '{request, fields}')
	              FROM pgrank.indexes a, pgrank.indexes b WHERE (a.name, b.name) = ('called', 'board0')`
	if d.Polled() || !value[bool](e.target, same) {
		t.Errorf("rank.Create differs from the command: %s", e.target.rows(`SELECT name, capture, definition, layout FROM pgrank.indexes`))
	}
}

func TestLiteralsAreReadByTheCallersSession(t *testing.T) {
	t.Parallel()
	e := newEnv(t)
	e.source.exec(eventsTable + `;` + installScript(t))
	session := e.source.userSession()
	for _, r := range readings {
		_, err := session.Exec(t.Context(), `SET `+r.setting)
		must(t, err)
	}
	for i, r := range readings {
		d := definition{name: fmt.Sprint("board", i), table: "events", where: r.where}
		_, err := session.Exec(t.Context(), `SELECT pgrank.create_index($1, 'events', 'id DESC', where_clause => $2), pgrank.refresh($1)`, d.name, d.where)
		must(t, err)
		e.expectFiltered(session, d, r.rows)
	}

	_, err := session.Exec(t.Context(), `SET xmloption = document; SELECT pgrank.create_index('x', 'events', 'id', select_list => $$'text'::xml AS x$$)`)
	if sqlstateOf(err) != "2200M" {
		t.Errorf("got %v, want the session's refusal of what is no XML document", err)
	}
}

// yen is a locale whose money has no decimals. Only a yenServer has it.
const yen = "yen.UTF-8"

func yenServer(t *testing.T) *pgtemp.Server {
	t.Helper()
	needsLocalServer(t)
	dir, err := os.MkdirTemp("", "pgrank-locale-")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	must(t, os.Chmod(dir, 0o755)) // the server may run as another user

	if output, err := exec.CommandContext(t.Context(), "localedef", "-i", "ja_JP", "-f", "UTF-8", filepath.Join(dir, yen)).CombinedOutput(); err != nil {
		t.Skipf("install localedef and glibc's locale sources, which are Debian's package locales: %v\n%s", err, output)
	}
	for _, program := range []string{"initdb", "postgres"} {
		script := fmt.Sprintf("#!/bin/sh\nLOCPATH='%s' exec '%s' \"$@\"\n", dir, firstServer.Program(program))
		must(t, os.WriteFile(filepath.Join(dir, program), []byte(script), 0o755))
	}
	return serverFrom(t, dir, "lc_monetary="+yen)
}

func TestMoneyIsReadByTheSourcesLocale(t *testing.T) {
	t.Parallel()
	takesLong(t)
	const goods = `
		CREATE TABLE goods (id int PRIMARY KEY, price money NOT NULL, dear boolean GENERATED ALWAYS AS (price > '1500') STORED);
		INSERT INTO goods SELECT id, id * 100 FROM generate_series(1, 20) id`
	server := yenServer(t)
	source := newDatabase(t, server, "")
	e := newEnvIn(source, source)
	e.source.exec(goods)
	session := e.source.userSession()

	above := definition{name: "above", table: "goods", orderBy: "price", where: "price >= '1000'"}
	listed := definition{name: "listed", table: "goods", orderBy: "price", where: "price = ANY ('{100, ￥300}') OR dear"}
	paid := definition{name: "paid", table: "goods", orderBy: "price", where: "price > '0'"}
	e.create(above)
	e.create(paid)
	e.source.exec(`SELECT pgrank.create_index('listed', 'goods', 'price', where_clause => $1)`, listed.where)
	e.run("run", "--once")
	e.create(listed, "--if-not-exists")
	e.source.exec(`UPDATE goods SET price = '1000' WHERE id = 2`)
	e.run("run", "--once")
	e.expectFiltered(session, above, 12)
	e.expectFiltered(session, listed, 7)

	// An earlier release recorded no scale, and assumed two decimals. Zero is the same with any.
	e.source.exec(`UPDATE pgrank.consumers SET definition = definition - 'money_scale' WHERE name IN ('above', 'paid')`)
	e.run("index", "rebuild", "above")
	e.run("index", "rebuild", "paid")
	e.start()
	e.waitForState("above", "failed")
	expectWords(t, e.expectState("above", "failed"), "lc_monetary", "index drop above")
	e.waitForState("paid", "ready")
	e.create(paid, "--if-not-exists")
	e.expectFiltered(session, paid, 20)

	// A target with other defaults reads by the source's locale if it has that.
	apart := newEnvIn(newDatabase(t, server, ""), newDatabase(t, server, ""))
	apart.source.exec(goods)
	apart.target.exec(`ALTER DATABASE ` + apart.target.name + ` SET lc_monetary = 'C'`)
	expectWords(t, apart.run(append(above.command(), "--wait")...).Stderr, "0 decimals on the source and 2 on the target", yen)
	apart.expectFiltered(apart.source.userSession(), above, 11)

	lacking := newEnvIn(newDatabase(t, server, ""), newDatabase(t, secondServer, ""))
	lacking.source.exec(goods)
	lacking.expectRefusal(2, above.command(), yen, "Install")
	paid.where += " AND dear"
	lacking.create(paid, "--wait")
	lacking.expectFiltered(lacking.source.userSession(), paid, 5)
}

func TestDatabaseThatCannotEncodeItsCurrencySignIsIndexed(t *testing.T) {
	t.Parallel()
	takesLong(t)
	source := newDatabase(t, yenServer(t), "ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0")
	e := newEnvIn(source, source)
	e.fillScores("players", 20)
	e.create(scoreboard)
	_, err := e.source.userSession().Exec(t.Context(), `SELECT pgrank.create_index('second', 'players', 'score')`)
	must(t, err)
	e.run("run", "--once")
	e.compareRanks(scoreboard)
	e.expectState("second", "ready")
}
