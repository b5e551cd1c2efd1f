package codec

import (
	_ "embed"
	"slices"
	"strings"
	"testing"
)

//go:embed testdata/types.sql
var typesSQL string

// compareWithServer checks every row's text and JSON, under a pattern that has seen none of the
// rows and one that has seen half of them often.
func (s source) compareWithServer(table string) {
	s.Helper()
	described, rows := s.pattern(table), s.rows(table)
	for _, sample := range [][]Row{nil, slices.Repeat(rows[:len(rows)/2], 3)} {
		writer := train(s, described, sample)
		reader := reread(s, writer)
		must(s, reader.CheckJSON())
		must(s, reader.Check(described))
		var objects []string
		for _, r := range rows {
			object, err := reader.AppendJSON(nil, keyOf(reader, r), roundTrip(s, writer, reader, r))
			must(s, err)
			objects = append(objects, string(object))
		}
		// jsonb's text also shows a number's scale, which its equality overlooks.
		var agreeing int
		var differences *string
		must(s, s.conn.QueryRow(s.Context(), `
			SELECT count(*) FILTER (WHERE ours.value::text = theirs.value::text),
			       string_agg(format('%s: got %s, want %s', key, ours.value, theirs.value), E'\n')
			           FILTER (WHERE ours.value::text IS DISTINCT FROM theirs.value::text)
			FROM unnest($1::text[]::jsonb[]) object JOIN public.`+table+` t ON t.id = (object -> 'id')::int,
			LATERAL jsonb_each(to_jsonb(t)) theirs, LATERAL (SELECT object -> key AS value) ours`, objects).Scan(&agreeing, &differences))
		if differences != nil {
			s.Fatalf("%.3000s", *differences)
		}
		if want := len(rows) * len(rows[0]); agreeing != want {
			s.Fatalf("compared %d cells, want %d", agreeing, want)
		}
	}
}

func TestEveryTypeAgreesWithPostgreSQL(t *testing.T) {
	newSource(t, typesSQL).compareWithServer("every_type")
}

func TestRandomValuesAgreeWithPostgreSQL(t *testing.T) {
	s := newSource(t, `
		SELECT setseed(0.5);
		CREATE TYPE pair AS (left_side text, right_side text[]);
		CREATE TABLE scattered AS
		SELECT id, ((random() - 0.5) * 10 ^ (random() * 19))::bigint AS whole,
		       (random() - 0.5) * 10 ^ (random() * 40 - 20) AS float,
		       round(((random() - 0.5) * 10 ^ (random() * 12))::numeric, id % 35) AS exact,
		       at::date AS day, at::time(3) AS clock, at::timestamp(0) AS local, at,
		       md5(id::text)::uuid AS token, noise, ARRAY[ROW(noise, ARRAY[reverse(noise)])::pair] AS nested
		FROM (SELECT id, to_timestamp(random() * 4e11 - 1e11) AS at,
		             translate(left(md5(random()::text), id % 9), '0123456789ab', E'"\\{}(), \n;é長') AS noise
		      FROM generate_series(1, 1000) id) seeds`)
	s.compareWithServer("scattered")
}

func TestDescribeChoosesColumns(t *testing.T) {
	s := newSource(t, `CREATE TABLE t (a int, gone int, "B b" text, c date, d uuid); ALTER TABLE t DROP gone`)
	p, err := s.describe("t", []string{"c", "a"}, []string{"B b", "a"})
	must(t, err)
	if !slices.Equal(p.Columns(), []string{"a", "B b", "c"}) || !slices.Equal(p.Key(), []string{"c", "a"}) {
		t.Fatalf("got the columns %q and the key %q", p.Columns(), p.Key())
	}
	p = train(t, p, nil)
	object, err := p.AppendJSON([]byte("> "), []string{"2020-01-02", "7"}, roundTrip(t, p, p, row("7", "x", "2020-01-02")))
	must(t, err)
	if want := `> {"a":7,"B b":"x","c":"2020-01-02"}`; string(object) != want {
		t.Errorf("got %s, want %s", object, want)
	}
	_, err = s.describe("t", []string{"a"}, []string{"missing"})
	wantError(t, err, `column "missing": there is no "type". Check that the table has such a column`)
}

func TestCheckSeesAnAlteredTable(t *testing.T) {
	s := newSource(t, `CREATE TYPE pair AS (x int); CREATE TABLE t (id int, a varchar(5), b pair[])`)
	for _, step := range []struct{ change, want string }{
		{"ALTER TABLE t ALTER a TYPE varchar(9)", ""},
		{"ALTER TABLE t ADD c date", `lacks the column "c". Add {"name": "c", "type": "date"}`},
		{"ALTER TABLE t DROP c", `the table has no column "c"`},
		{"ALTER TABLE t ALTER a TYPE text", `column "a" has the "type" "character varying"`},
		{"ALTER TYPE pair RENAME ATTRIBUTE x TO y", `does not define "public.pair[]" as the database does`},
	} {
		before := s.pattern("t")
		s.exec(step.change)
		if err := before.Check(s.pattern("t")); step.want == "" {
			must(t, err)
		} else {
			wantError(t, err, step.want)
		}
	}
	rekeyed, err := s.describe("t", []string{"a"}, nil)
	must(t, err)
	wantError(t, s.pattern("t").Check(rekeyed), `"key" is ["id"]`)
}

func TestTypeWithItsOwnCastToJSON(t *testing.T) {
	s := newSource(t, `
		CREATE TYPE grade AS ENUM ('low');
		CREATE FUNCTION grade_json(grade) RETURNS json RETURN '1'::json;
		CREATE CAST (grade AS json) WITH FUNCTION grade_json;
		CREATE TABLE t AS SELECT 1 AS id, '{low}'::grade[] AS grades`)
	p := train(t, s.pattern("t"), nil)
	value := roundTrip(t, p, p, s.rows("t")[0])
	wantError(t, p.CheckJSON(), `column "grades": only the server can run the cast of public.grade`)
	_, err := p.AppendJSON(nil, []string{"1"}, value)
	wantError(t, err, `change the type's "kind" in the pattern to "text"`)

	text, err := p.MarshalJSON()
	must(t, err)
	edited := mustParse(t, strings.Replace(string(text), `"cast"`, `"text"`, 1))
	must(t, edited.Check(s.pattern("t")))
	object, err := edited.AppendJSON(nil, []string{"1"}, value)
	must(t, err)
	if want := `{"id":1,"grades":["low"]}`; string(object) != want {
		t.Errorf("got %s, want %s", object, want)
	}
}
