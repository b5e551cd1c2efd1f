package tests

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// Any name that SQL allows must survive the templates, the stream and the generated functions.
func TestAwkwardNames(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newEnv(t)
	e.deepTrees()
	cases := []struct{ index, key, partition, order, tie, selected string }{
		{"arguments", "n", "first", "low", "kind", "reverse"},
		{"variables", "probe", "root", "entry", "cut", "before"},
		{"aliases", "e", "b", "r", "found", "size"},
		{"c1", "c2", "size", "c1", "keyed", "ordered"},
		{"select", "user", "order", "table", "null", "Rank"},
		{`it's "quoted"`, `a "key"`, "it's, (really)", `back\slash`, " padded ", "a.b; --c"},
		{"%s $body$ {{schema}}", "%I %1$s %", "$$", "$body$", "{{> rows}}", "{{/outputs}} $1"},
		{"順位表", "ключ", "λίγκα", "得点", "🏆", "two\nlines"},
		{strings.Repeat("i", 63), strings.Repeat("k", 63), strings.Repeat("é", 31), strings.Repeat("o", 63), "x", "y"},
	}
	var definitions []definition
	for i, c := range cases {
		d := definition{
			name: c.index, table: identifier(fmt.Sprint("Schema ", i)) + "." + identifier(c.index), key: identifier(c.key),
			selects: identifier(c.selected), partitionBy: identifier(c.partition), orderBy: identifier(c.order) + " DESC", tieBreak: identifier(c.tie),
		}
		e.source.exec(fmt.Sprintf(`
			CREATE SCHEMA "Schema %d";
			CREATE TABLE %[2]s (%s integer PRIMARY KEY, %s text, %s integer NOT NULL, %s integer, %s text);
			INSERT INTO %[2]s SELECT n, nullif(n %% 2, 0), n %% 5, nullif(n %% 3, 0), n FROM generate_series(1, 40) n`,
			i, d.table, d.key, d.partitionBy, identifier(c.order), d.tieBreak, d.selects))
		definitions = append(definitions, d)
	}
	e.follow(definitions...)
	e.forbidRepairs()
	for _, d := range definitions {
		e.source.exec(fmt.Sprintf(`UPDATE %[1]s SET %[2]s = -%[2]s WHERE %[2]s > 30; DELETE FROM %[1]s WHERE %[2]s BETWEEN 5 AND 9`, d.table, d.key))
	}
	e.catchUp()
	for _, d := range definitions {
		e.compare(d)
		e.expectColumnsOfDefiningQuery(d)
	}

	// An argument is named after its column, with an underscore where that name is taken.
	for _, c := range []struct{ byName, byPosition string }{
		{`arguments.rank_of(n => 3)`, `arguments.rank_of(3)`},
		{`arguments.around(n => 1, n_ => 3)`, `arguments.around(3, 1)`},
		{`arguments.top(n => 2, first => '1')`, `arguments.top('1', 2)`},
		{`arguments.by_rank(first => 2, last => 3, first_ => '1')`, `arguments.by_rank('1', 2, 3)`},
		{`arguments.rank_for(low => 2, first => '1')`, `arguments.rank_for('1', 2)`},
		{`arguments.by_value(high => 3, low => 2, first => '1')`, `arguments.by_value('1', 2, 3)`},
		{`"順位表".rank_for("得点" => 2, "λίγκα" => '1')`, `"順位表".rank_for('1', 2)`},
		{`"%s $body$ {{schema}}".rank_for("$body$" => 2, "$$" => '1')`, `"%s $body$ {{schema}}".rank_for('1', 2)`},
	} {
		got, want := e.target.rows("SELECT * FROM "+c.byName), e.target.rows("SELECT * FROM "+c.byPosition)
		if len(want) == 0 || !cmp.Equal(got, want) {
			t.Errorf("%s gave %s, and by position %s", c.byName, got, want)
		}
	}
}

// A ranked row has the defining query's names, base types and collations, each column once.
func TestRankedRowColumns(t *testing.T) {
	t.Parallel()
	e := newEnv(t)
	e.createTypes()
	e.source.exec(`
		CREATE TABLE Items (shelf varchar(7) COLLATE "POSIX", slot smallint, price numeric(8, 2), done percent, tags text[] COLLATE "C",
		                    title text COLLATE dictionary, urgency urgency, seen timestamp(3), PRIMARY KEY (slot, shelf));
		INSERT INTO items VALUES ('a', 1, 2.5, 3, '{x}', 'b', 'low', '2024-01-01')`)
	d := definition{
		name: "Stock", table: "ITEMS", key: "slot, shelf", selects: `Tags, shelf, price AS "Cost", price, title AS Label`,
		partitionBy: "URGENCY, shelf", orderBy: `"Cost" desc nulls last, label collate "C", slot`, tieBreak: "seen, done, urgency",
	}
	e.create(d)
	e.run("run", "--once")
	e.expectColumnsOfDefiningQuery(d)
	e.compare(d)

	for function, want := range map[string]string{
		"rank_of":  `slot bigint, shelf character varying`,
		"rank_for": `urgency urgency, shelf character varying, "Cost" numeric, label text, slot bigint`,
		"top":      `urgency urgency, shelf character varying, n bigint`,
	} {
		if got := value[string](e.target, `SELECT pg_get_function_arguments($1::text::regproc)`, `"Stock".`+function); got != want {
			t.Errorf("%s takes (%s), want (%s)", function, got, want)
		}
	}
}

// expectColumnsOfDefiningQuery compares the columns of an index's objects with those of its defining query.
func (e *env) expectColumnsOfDefiningQuery(d definition) {
	e.t.Helper()
	describe := func(db *database, query, typeName string) []row {
		db.exec("CREATE VIEW described AS " + query)
		defer db.exec("DROP VIEW described")
		return db.rows(`SELECT attname, ` + typeName + `, attcollation::regcollation
			FROM pg_attribute JOIN pg_type t ON t.oid = atttypid WHERE attrelid = 'described'::regclass ORDER BY attnum`)
	}
	want := describe(e.source, d.query(), "format_type(coalesce(nullif(typbasetype, 0), atttypid), -1)")
	nulls := list(slices.Repeat([]string{"NULL"}, len(d.keyNames()))...)
	for object, want := range map[string][]row{"ranked": want, "by_key": want, "rank_of(" + nulls + ")": want, "entries": want[3:]} {
		if diff := cmp.Diff(want, describe(e.target, "SELECT * FROM "+d.schema()+"."+object, "format_type(atttypid, atttypmod)")); diff != "" {
			e.t.Errorf("the columns of %s.%s (-want +got):\n%s", d.schema(), object, diff)
		}
	}
}

func TestPublicObjectsHaveCommentsAndKeepTheUsers(t *testing.T) {
	t.Parallel()
	e := newEnv(t)
	e.fillScores("players", 3)
	e.create(scoreboard)
	e.target.exec(`COMMENT ON VIEW board.partitions IS 'ours'`)
	for _, replace := range []string{
		`SELECT`,
		`SELECT pgrank.create_index('board', 'players', 'score', select_list => 'name, id % 2 AS odd', or_replace => true)`,
	} {
		e.target.exec(replace)
		if bare := e.target.rows(`
			SELECT name FROM pgrank.objects('board')
			WHERE name !~ '^(_|v[0-9]+__)' AND CASE kind WHEN 'VIEW' THEN obj_description(to_regclass(identity), 'pg_class')
			                                 ELSE obj_description(to_regprocedure(identity), 'pg_proc') END IS NULL`); len(bare) > 0 {
			t.Errorf("after %s, these have no comment: %s", replace, bare)
		}
	}
	expectWords(t, value[string](e.target, `SELECT obj_description('board'::regnamespace, 'pg_namespace')`), "are internal")
	if got := value[string](e.target, `SELECT obj_description('board.partitions'::regclass, 'pg_class')`); got != "ours" {
		t.Errorf("the user's comment has become %q", got)
	}
}

func TestPsqlListsThePublicFunctionsBeforeThoseOfAVersion(t *testing.T) {
	t.Parallel()
	e := newEnv(t)
	e.fillScores("players", 0)
	e.create(scoreboard)
	listed, err := e.target.psql("\\pset format unaligned\n\\pset tuples_only\n\\df board.*")
	must(t, err)
	var names []string
	for line := range strings.Lines(listed) {
		name, _, _ := strings.Cut(strings.TrimPrefix(line, "board|"), "|")
		names = append(names, name)
	}
	want := value[[]string](e.target, `SELECT '_definition'::text || ARRAY(SELECT name FROM unnest(pgrank.public_functions()) name ORDER BY name COLLATE "C")`)
	if len(names) < len(want) || !slices.Equal(names[:len(want)], want) {
		t.Errorf("psql listed %q, which must start with %q", names, want)
	}
}
