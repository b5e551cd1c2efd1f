package sql

import (
	"strings"
	"testing"
)

const (
	contest = `
		CREATE TABLE users (id integer PRIMARY KEY, name varchar(20) NOT NULL, country text, profile json, born date);
		CREATE TABLE solves (id integer PRIMARY KEY, user_id integer NOT NULL, points integer NOT NULL, at timestamptz NOT NULL);
		INSERT INTO users SELECT n, 'user ' || n, nullif(n % 3, 0), json_build_object('n', n), '2000-01-01'::date + n FROM generate_series(1, 6) n;
		INSERT INTO solves SELECT n, n % 4, n, now() - n * interval '1 day' FROM generate_series(1, 20) n;
		CREATE SCHEMA u;
		CREATE TABLE u.name (id integer PRIMARY KEY);
		CREATE VIEW recent AS SELECT * FROM solves WHERE at > CURRENT_DATE - 9;
		CREATE VIEW totals (id, score) AS SELECT user_id, sum(points) FROM recent GROUP BY 1;
		CREATE MATERIALIZED VIEW frozen AS TABLE solves;
		CREATE VIEW lucky AS SELECT id, random() AS score FROM users;
		CREATE FUNCTION handicap(integer) RETURNS integer LANGUAGE sql STABLE RETURN $1`

	// planQuery gives the layout for the query $1, as creating an index would.
	planQuery = `
		SELECT pgrank.plan_query(pgrank.read_query('board', description, request), description || '{"names": []}', 64, 160)
		FROM jsonb_build_object('query', $1::text, 'key', 'id', 'order_by', 'score', 'time_zone', 'UTC') request,
		     pgrank.describe_names(pgrank.session(), pgrank.requested_names(pgrank.session(), request)) description`
)

type queryLayout struct {
	Query  string
	Clock  bool
	Uses   []struct{ Input int }
	Inputs []struct {
		Table   string
		Columns []layoutColumn
	}
	Columns []layoutColumn
}

type layoutColumn struct {
	SQL      string
	Nullable bool
}

// overCopies returns the layout's query over just the columns that are copied, where no primary key can be seen.
func (l queryLayout) overCopies() string {
	query := strings.ReplaceAll(l.Query, `"pgrank clock"()`, "now()")
	for _, use := range l.Uses {
		var columns []string
		for _, c := range l.Inputs[use.Input-1].Columns {
			columns = append(columns, c.SQL)
		}
		before, rest, _ := strings.Cut(query, `"pgrank use `)
		_, after, _ := strings.Cut(rest, `"`)
		query = before + "(SELECT " + strings.Join(columns, ", ") + " FROM " + l.Inputs[use.Input-1].Table + ")" + after
	}
	return query
}

func TestPlannedQueryHasTheAnswerOfTheTypedOne(t *testing.T) {
	s := begin(t)
	s.exec(contest + `; SET LOCAL timezone = 'UTC'`)
	answer := func(query string) string {
		return value[string](s, `SELECT string_agg(q::text, ' ' ORDER BY q::text) FROM (`+query+`) q`)
	}
	for _, c := range []struct {
		query, neverNull string
		clock            bool
	}{
		{`SELECT u.id, u.name, profile, sum(points) + 1 AS score FROM users u JOIN public.solves s ON s.user_id = u.id GROUP BY u.id`, "id score", false},
		{`SELECT id, count(s.*) AS score, max(to_json(s)::text), n
		  FROM users u (id, n) LEFT JOIN solves s USING (id) JOIN (solves RIGHT JOIN recent USING (id)) j USING (id) GROUP BY id`, "score", true},
		{`SELECT t.id, score FROM ONLY users LEFT JOIN totals t ON t.id = public.users.id WHERE country IS DISTINCT FROM name`, "", true},
		{`WITH users (id) AS (SELECT id FROM users), age (n) AS (TABLE u.name)
		  SELECT id, age(born) AS score, LOCALTIMESTAMP(0), concat(u.name, to_char(born, 'YYYY')) FROM users JOIN public.users u USING (id)`, "", true},
	} {
		layout := value[queryLayout](s, planQuery, c.query)
		if got, want := answer(layout.overCopies()), answer(c.query); got != want {
			t.Errorf("%s\nwas planned as %s\n got %s\nwant %s", c.query, layout.Query, got, want)
		}
		var neverNull []string
		for _, column := range layout.Columns {
			if !column.Nullable {
				neverNull = append(neverNull, column.SQL)
			}
		}
		if got := strings.Join(neverNull, " "); got != c.neverNull || layout.Clock != c.clock {
			t.Errorf("%s\nnever NULL: %q, want %q; clock: %t", c.query, got, c.neverNull, layout.Clock)
		}
	}
}

func TestQueriesAreRefusedWithAFix(t *testing.T) {
	s := begin(t)
	s.exec(contest)
	const from = "SELECT id, 1 AS score FROM "
	for query, want := range map[string]refusal{
		"-- nothing\n;":                                       {"42601", "empty", "one SELECT"},
		from + "users; DROP TABLE users":                      {"42601", "second statement", "one SELECT"},
		from + "users) q, (SELECT":                            {"42601", "bracket", "Close each"},
		"DELETE FROM users RETURNING id":                      {"42601", "no SELECT", "one SELECT"},
		"WITH d AS (DELETE FROM users) SELECT 1":              {"0A000", "writes", "only reads"},
		"SELECT 1 AS id, 2 AS score":                          {"0A000", "no table", "FROM"},
		"SELECT * FROM users, solves":                         {"42701", `"id"`, "AS"},
		"SELECT id FROM users":                                {"42703", `"score" of --order-by`, "outputs are id"},
		"SELECT id, u AS score FROM users u":                  {"0A000", "whole row", "to_jsonb"},
		from + "absent":                                       {"42P01", "absent", "schema"},
		from + "users FOR SHARE":                              {"0A000", "lock rows", "locking clause"},
		from + "users TABLESAMPLE SYSTEM (1)":                 {"0A000", "TABLESAMPLE", "Filter"},
		from + "users WHERE xmin IS NULL":                     {"0A000", "system column", "own columns"},
		from + "users WHERE name = user":                      {"42P17", "session", "partition by"},
		from + "users WHERE born < 'today'":                   {"42P17", "'today' would stay", "CURRENT_DATE"},
		from + "users WHERE born < 'now'::text::date":         {"42P17", "index's clock", "CURRENT_DATE"},
		from + "users WHERE born < clock_timestamp()":         {"42P17", "clock_timestamp()", "now()"},
		from + "users WHERE name = current_setting('app.me')": {"42P17", "current_setting()", "Write the value"},
		from + "users WHERE 'users'::regclass > 0":            {"42P17", "by name", "regclass"},
		from + "users WHERE handicap(id) > 0":                 {"42P17", "handicap() is not immutable", "IMMUTABLE"},
		from + "users, pg_roles":                              {"42809", "pg_roles is a system table", "Leave it out"},
		from + "lucky":                                        {"42P17", "view public.lucky: random() is volatile", "Store its value"},
		from + "frozen":                                       {"42809", "materialized view", "holds the rows"},
		from + "keyless":                                      {"42P16", "no primary key", "ADD PRIMARY KEY"},
		from + "not_logged":                                   {"42809", "unlogged", "SET LOGGED"},
		from + "secured":                                      {"42501", "row security", "--bypass-rls"},

		"SELECT id, points AS score, rank() OVER (ORDER BY points) FROM solves ORDER BY 3": {"42939", `"rank"`,
			"create board --key id --order-by score --query 'SELECT solves.id AS id, solves.points AS score FROM public.solves'"},
	} {
		s.expectRefusal(want, planQuery, query)
	}
}
