package tests

import (
	"fmt"
	"testing"
)

// awkwardKey is SQL for a text that differs with n, and sorts otherwise in every collation. It is empty for 1.
const awkwardKey = `CASE WHEN n = 1 THEN '' ELSE (ARRAY['a', 'B', 'ä', 'Z', 'z,', '"q"', chr(39), ' ', '\', '_', '(', 'É', '{', '日'])[n % 14 + 1] || n END`

// compareKeys damages rows all over a table of more than two pages, the first and the last included.
func (e *env) compareKeys(declaration, key, values string) {
	e.t.Helper()
	const rows = 2*pageRows + 500
	e.source.exec(fmt.Sprintf(`
		CREATE TABLE things (%s, n int NOT NULL, note text, PRIMARY KEY (%s));
		INSERT INTO things SELECT %s, n, 'note' FROM generate_series(1, %d) n`, declaration, key, values, rows+3))
	d := definition{name: "board", table: "things", key: key, selects: "note", orderBy: "n"}
	e.buildOnce(d)
	if r := e.reconcile(0)[0]; r.Compared != rows+3 {
		e.t.Fatalf("reconcile gave %+v, want %d rows compared", r, rows+3)
	}

	// The extra rows are ones that the source once had.
	ends := value[[]int](e.source, fmt.Sprintf(`SELECT ARRAY[(SELECT n FROM things ORDER BY %[1]s LIMIT 1), (SELECT n FROM things ORDER BY %[1]s OFFSET %[2]d LIMIT 1),
		(SELECT n FROM things ORDER BY %[1]s OFFSET %[3]d)]`, key, pageRows-1, rows+2))
	e.target.exec(`CREATE TABLE strays AS SELECT * FROM board.entries WHERE n = ANY ($1::int[])`, ends)
	e.source.exec(`DELETE FROM things WHERE n = ANY ($1)`, ends)
	e.run("run", "--once")
	missing := value[int](e.target, `WITH gone AS (DELETE FROM board.entries WHERE n % 2000 = 1 RETURNING 1) SELECT count(*) FROM gone`)
	changed := value[int](e.target, `WITH hit AS (UPDATE board.entries SET note = CASE WHEN n % 2 = 0 THEN '' END WHERE n % 3001 = 2 RETURNING 1) SELECT count(*) FROM hit`)
	e.target.exec(`INSERT INTO board.entries TABLE strays`)

	writes := e.countWrites("board._entry")
	found := e.expectDrift(d.name, drift{Missing: missing, Extra: 3, Changed: changed, BadCounts: someBadCounts})
	if got := writes(); found.Compared != rows || got != missing+changed+3 {
		e.t.Errorf("%d of %d rows were compared, and %d written for %+v", found.Compared, rows, got, found.drift)
	}
	for _, s := range found.Samples {
		var literals row
		for _, text := range s.Key {
			literals = append(literals, literal(*text))
		}
		inSource := value[bool](e.source, fmt.Sprintf(`SELECT EXISTS (SELECT FROM things WHERE (%s) = (%s))`, list(s.Columns...), literals))
		if inSource == (s.Kind == "extra") {
			e.t.Errorf("the %s key (%s) is in the source: %t", s.Kind, literals, inSource)
		}
	}
	if len(found.Samples) != 5+5+3 {
		e.t.Errorf("reconcile showed %d keys, want up to 5 of each kind", len(found.Samples))
	}
	if got, want := e.target.rows(`SELECT n, note FROM board.entries ORDER BY n`), e.source.rows(`SELECT n, note FROM things ORDER BY n`); fmt.Sprint(got) != fmt.Sprint(want) {
		e.t.Error("the entries are not the source's rows")
	}
}

func TestReconcileWithEveryKindOfKey(t *testing.T) {
	takesLong(t)
	t.Parallel()
	for name, c := range map[string]struct{ declaration, key, values string }{
		"integer":   {"id int", "id", "n - 10000"},
		"uuid":      {"id uuid", "id", "md5(n::text)::uuid"},
		"timestamp": {"at timestamptz", "at", "CASE n WHEN 5 THEN 'infinity' ELSE timestamptz '0003-01-01' - n * interval '1 hour 0.5 seconds' END"},
		"composite": {`region text COLLATE "POSIX", id numeric`, "region, id", "left(" + awkwardKey + ", 1), n / 8.0"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			newEnv(t).compareKeys(c.declaration, c.key, c.values)
		})
	}
}

func TestReconcileWhereTheDatabasesCollateDifferently(t *testing.T) {
	takesLong(t)
	t.Parallel()
	const icu, libc = `provider = icu, locale = 'und'`, `provider = libc, locale = 'C'`
	for name, c := range map[string]struct{ options, source, target, collate string }{
		"by default":  {`TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'sv'`, icu, icu, ""},
		"icu to libc": {"", icu, libc, "COLLATE theirs"},
		"libc to icu": {"", libc, icu, "COLLATE theirs"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			target := newDatabase(t, secondServer, "")
			if !target.hasICU() || c.options != "" && target.version() < 15 {
				t.Skip("this needs a server built with ICU, and for a database's own locale PostgreSQL 15")
			}
			e := newEnvIn(newDatabase(t, firstServer, c.options), target)
			e.source.exec(`CREATE COLLATION theirs (` + c.source + `)`)
			e.target.exec(`CREATE COLLATION theirs (` + c.target + `)`)
			e.compareKeys("word text "+c.collate, "word", awkwardKey)
		})
	}
}

func TestKeyThatIsEqualButPrintsDifferentlyIsOneChange(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newEnv(t)
	e.source.exec(`CREATE TABLE things (id numeric PRIMARY KEY, n int NOT NULL); INSERT INTO things VALUES (1.0, 1), (2.0, 2)`)
	d := definition{name: "board", table: "things", key: "id", orderBy: "n"}
	e.buildOnce(d)
	e.target.exec(`UPDATE board.entries SET id = 1.00 WHERE id = 1`)
	e.expectDrift(d.name, drift{Changed: 1})
	e.compareRanks(d)
}

// Pages shrink to fit the memory, and a run of stray rows can be longer than any.
func TestRepairOfWideRowsAndLongRunsInLittleMemory(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newEnv(t)
	e.fillScores("players", 400)
	e.source.exec(`UPDATE players SET id = id * 10000, name = ` + incompressible("id", 3200))
	e.buildOnce(scoreboard)
	e.target.exec(`
		INSERT INTO board.entries SELECT id, 'stray', 1 FROM generate_series(10001, 14000) id UNION ALL SELECT 1e9 + id, 'stray', 1 FROM generate_series(1, 4000) id;
		DELETE FROM board.entries WHERE id BETWEEN 1e6 AND 2e6`)
	writes := e.countWrites("board._entry")
	e.run("index", "rebuild", "board")
	e.run("run", "--once", "--memory", "1MiB")
	e.compareRanks(scoreboard)
	if got := writes(); got != 8101 {
		t.Errorf("the repair wrote %d rows, and 8101 differed", got)
	}
}
