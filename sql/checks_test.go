package sql

import "testing"

func TestParseTerms(t *testing.T) {
	s := begin(t)
	const parse = `SELECT pgrank.print_terms(pgrank.parse_terms(pgrank.session(), $1, $2))`
	for typed, want := range map[string]string{
		"Score":                               "score",
		"a asc, b  desc\nnulls last":          "a, b DESC NULLS LAST",
		`"A, b" collate "C" NULLS FIRST -- x`: `"A, b" COLLATE "C" NULLS FIRST`,
		`a COLLATE pg_catalog."POSIX" DESC`:   `a COLLATE "POSIX" DESC`,
	} {
		if got := value[string](s, parse, typed, "--order-by"); got != want {
			t.Errorf("%q was read as %q, want %q", typed, got, want)
		}
	}
	for _, c := range []struct {
		flag, typed string
		want        refusal
	}{
		{"--order-by", "a + b DESC", refusal{"42601", "is an expression", `--select 'a + b AS value', and write --order-by 'value DESC'`}},
		{"--order-by", "a DESCENDING", refusal{"42601", "cannot read", "[ASC | DESC]"}},
		{"--tie-break", "a COLLATE C", refusal{"42704", "collation C", "double quotes"}},
		{"--partition-by", "a DESC", refusal{"42601", "cannot read", "no order"}},
	} {
		s.expectRefusal(c.want, parse, c.typed, c.flag)
	}
}

func TestParseCapture(t *testing.T) {
	s := begin(t)
	const parse = `SELECT pgrank.parse_capture($1)`
	for typed, want := range map[any]string{
		nil: "wal", " WAL ": "wal", "xmin": "xmin", "Column : Updated_At ": "column:updated_at", `column:"A b"`: `column:"A b"`,
	} {
		if got := value[string](s, parse, typed); got != want {
			t.Errorf("%q was read as %q, want %q", typed, got, want)
		}
	}
	for _, typed := range []string{"", "poll", "column:", "column: ", "wal xmin"} {
		s.expectRefusal(refusal{"22023", "cannot read --capture", "column:updated_at"}, parse, typed)
	}
}

func TestCheckTable(t *testing.T) {
	s := begin(t)
	const check = `SELECT pgrank.check_table(pgrank.describe($1::text::regclass), $2, $3)`
	for table, want := range map[string]refusal{
		"a_view":        {"42809", "is a view", "Name the table"},
		"pg_class":      {"42809", "a system table", "Name the table"},
		"inherited":     {"42809", "is inherited", "no children"},
		"not_logged":    {"42809", "is unlogged", "SET LOGGED"},
		"keyless":       {"42P16", "no primary key", "ADD PRIMARY KEY"},
		"deferred":      {"42P16", "is deferrable", "NOT DEFERRABLE"},
		"no_identity":   {"42P16", "no replica identity", "REPLICA IDENTITY DEFAULT"},
		"generated_key": {"42P16", `generated column "id"`, "ordinary columns"},
		"parted":        {"42P16", "partition public.part", "public.part REPLICA IDENTITY DEFAULT"},
		"secured":       {"42501", "row security", "--bypass-rls"},
	} {
		s.expectRefusal(want, check, table, "wal", false)
	}

	s.exec(check, "scores", "wal", false)
	s.exec(check, "secured", "wal", true)
	for _, table := range []string{"not_logged", "no_identity", "parted"} {
		s.exec(check, table, "xmin", false)
	}
}

func TestExpressionsAreRefusedWithAFix(t *testing.T) {
	s := begin(t)
	const parse = `SELECT pgrank.parse_definition(pgrank.describe('scores'::regclass), 'score', NULL, NULL, NULL, $1, NULL, 'wal', false)`
	for condition, want := range map[string]refusal{
		"score":                         {"42804", "no condition", "Compare it"},
		"points > 0":                    {"42703", `"points"`, "score"},
		"missing(score)":                {"42883", "missing", "must exist in the target"},
		"score >":                       {"42601", "syntax error", "as you would in a query"},
		"id IN (SELECT 1 FROM other)":   {"42PR0", "subquery", "--or-replace"},
		"rank() OVER () = 1":            {"42P20", "window function", "when you query"},
		"generate_series(1, score) = 1": {"0A000", "set-returning", "table of their own"},
		"sum(score) > 0":                {"42803", "aggregate", "--group-by"},
		"tableoid > 0":                  {"0A000", "system column", "own columns"},
		"updated_at > now()":            {"42PR0", "now() is not immutable", "--or-replace"},
		"updated_at > 'yesterday'":      {"42P17", "would stay at the moment", "fixed date"},
		"updated_at::date IS NULL":      {"42PR0", "date() is not immutable", "--or-replace"},
		"random() < 0.5":                {"42P17", "random() is volatile", "Store its value"},
		"concat(team, id) = ''":         {"42PR0", "concat() is not immutable", "--or-replace"},
	} {
		s.expectRefusal(want, parse, condition)
	}

	for condition, want := range map[string]string{
		"team = 'today'":         "(team = 'today'::text)",
		"team = $a$x $$  y$a$":   "(team = 'x $$  y'::text)",
		"active /* /* */ OR b*/": "active",
	} {
		if got := value[string](s, parse+` ->> 'where'`, condition); got != want {
			t.Errorf("%s was read as %s, want %s", condition, got, want)
		}
	}
}
