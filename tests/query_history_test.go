package tests

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// A randomQuery is an index, with the grammar that wrote it.
type randomQuery struct {
	definition
	from *grammar
}

// Each round has queries of its own, and they are compared after every transaction. A later change
// that recomputes a query would hide an entry that a route has missed.
func TestHistoryOfQueries(t *testing.T) {
	t.Parallel()
	queries, transactions, depth := 10, 25, 2
	rounds := (historyRounds(t) + defaultRounds - 1) / defaultRounds
	if testing.Short() {
		queries, transactions = 3, 10
	} else if rounds > 1 {
		depth = 3 // at which a query can take long
	}
	e, random := newEnv(t), newRand(t)
	e.deepTrees()
	e.source.exec(contest)
	e.run("run", "--once")
	e.forbidRepairs()
	e.start()
	for round := range rounds {
		for _, table := range contestTables {
			e.source.exec(table.insert(random, table.ids))
		}
		var made []randomQuery
		for n := range queries {
			g := &grammar{rand: random, name: fmt.Sprintf("q%d_%d", round, n), mayBreak: n%5 == 2 || n%5 == 4}
			made = append(made, e.createRandomQuery(g, 1+random.IntN(depth)))
		}
		for _, q := range made {
			e.waitForState(q.name, "ready")
		}
		for range transactions {
			e.changeContest(random, made)
		}
		e.expectNoDrift()
		for _, q := range made {
			e.target.exec(`SELECT pgrank.drop_index($1)`, q.name)
		}
	}
}

func (e *env) createRandomQuery(g *grammar, depth int) randomQuery {
	e.t.Helper()
	d := g.index(depth)
	for n, body := range g.views {
		e.source.exec("CREATE VIEW " + g.view(n) + " AS " + body)
	}
	e.create(d)
	return randomQuery{d, g}
}

// changeContest commits one transaction, and checks each index and what it cost.
func (e *env) changeContest(random *rand.Rand, queries []randomQuery) {
	e.t.Helper()
	var before []string
	for _, q := range queries {
		before = append(before, e.lastRecomputation(q.name))
	}
	var statements []string
	for range 1 + random.IntN(3) {
		statements = append(statements, pick(random, contestTables...).change(random))
	}
	script := strings.Join(statements, ";\n")
	e.source.exec(script)
	e.catchUp()
	for n, q := range queries {
		if wrong := e.wrongRows(q.definition, q.from.withoutViews); len(wrong) > 0 {
			e.t.Fatalf("these rows are wrong: %s\nafter %s\nin %s", wrong, script, q.from.withoutViews(q.sql))
		}
		if !q.from.recomputes && !strings.Contains(script, "TRUNCATE") && e.lastRecomputation(q.name) != before[n] {
			e.t.Fatalf("the whole query was run\nafter %s\nin %s", script, q.from.withoutViews(q.sql))
		}
	}
}

func (e *env) lastRecomputation(name string) string {
	e.t.Helper()
	return value[string](e.target, `SELECT recomputed_at::text FROM pgrank.recomputations WHERE name = $1`, name)
}

// wrongRowsQuery compares an index with its query at the index's clock, in one snapshot, since the clock moves on.
// The source must be the target. Views would use the real clock, so rewrite has to expand them.
func wrongRowsQuery(d definition, rewrite func(string) string) string {
	clock := "(SELECT clock FROM pgrank.status WHERE name = " + literal(d.name) + ")"
	query := strings.NewReplacer("now()", clock, "CURRENT_TIMESTAMP", clock, "CURRENT_DATE", clock+"::date").Replace(rewrite(d.query()))
	return fmt.Sprintf(`WITH want AS (%s), got AS (TABLE %s.ranked)
		SELECT 'missing', * FROM (TABLE want EXCEPT ALL TABLE got) r UNION ALL SELECT 'extra', * FROM (TABLE got EXCEPT ALL TABLE want) r`,
		query, d.schema())
}

func (e *env) wrongRows(d definition, rewrite func(string) string) []row {
	e.t.Helper()
	return e.source.rows(wrongRowsQuery(d, rewrite))
}

// A contestTable has, for each column, the SQL of a random value. The first column is an ID from 1 to ids.
type contestTable struct {
	name    string
	ids     int
	columns [][2]string
}

const (
	anyNumber = "nullif((random() * 9)::int, 0)"
	anyUser   = "(SELECT id FROM users WHERE random() < 0.2 + 0 * row.n ORDER BY random() LIMIT 1)"
	anyTeam   = "(SELECT id FROM teams WHERE random() < 0.4 + 0 * row.n ORDER BY random() LIMIT 1)"
	anyText   = "(ARRAY['a', 'A', 'b', 'c'])[(random() * 4.6)::int]"
	anyFlag   = "(ARRAY[true, false, false])[(random() * 3.6)::int]"
	anyTime   = "now() - (ARRAY[interval '0', '1 hour', '1 hour', '40 days'])[(random() * 4.4)::int] + (random() * 3 - 0.5) * interval '1 second'"
)

var contestTables = []contestTable{
	{"teams", 6, [][2]string{{"id"}, {"region", anyText}, {"active", "random() < 0.8"}}},
	{"users", 12, [][2]string{{"id"}, {"country", anyText}, {"banned", anyFlag}, {"team_id", anyTeam}, {"invited_by", anyNumber}}},
	{"memberships", 14, [][2]string{{"user_id", "(SELECT id FROM users ORDER BY random() + 0 * row.n LIMIT 1)"}, {"team_id", "(SELECT id FROM teams ORDER BY random() + 0 * row.n LIMIT 1)"}}},
	{"categories", 7, [][2]string{{"id"}, {"weight", anyNumber}, {"country", anyText}}},
	{"tasks", 9, [][2]string{{"id"}, {"category_id", anyNumber}, {"value", anyNumber}}},
	{"solves", 40, [][2]string{{"id"}, {"user_id", anyUser}, {"task_id", anyNumber}, {"points", anyNumber}, {"at", anyTime}}},
	{"bonuses", 20, [][2]string{{"id"}, {"user_id", anyNumber}, {"task_id", anyNumber}, {"points", anyNumber}, {"day", "CURRENT_DATE - " + anyNumber}}},
	{"bans", 5, [][2]string{{"id"}, {"user_id", anyNumber}, {"expires_at", anyTime}}},
}

// attempt returns a statement with its random numbers seeded, which does nothing if it would break a constraint.
func attempt(random *rand.Rand, statement string) string {
	return fmt.Sprintf("DO $$ BEGIN PERFORM setseed(%f); %s; EXCEPTION WHEN integrity_constraint_violation THEN NULL; END $$", random.Float64(), statement)
}

func (c contestTable) value(column int) string {
	if sql := c.columns[column][1]; sql != "" {
		return sql
	}
	return fmt.Sprintf("1 + (random() * %d)::int", c.ids)
}

func (c contestTable) insert(random *rand.Rand, rows int) string {
	var names, values []string
	for i, column := range c.columns {
		names, values = append(names, column[0]), append(values, c.value(i))
	}
	return attempt(random, fmt.Sprintf("INSERT INTO %s (%s) SELECT %s FROM generate_series(1, %d) row (n) ON CONFLICT DO NOTHING",
		c.name, list(names...), list(values...), 2*rows))
}

func (c contestTable) change(random *rand.Rand) string {
	some := fmt.Sprintf("(SELECT ctid AS place, 1 AS n FROM %s ORDER BY random() LIMIT %d) row WHERE ctid = place", c.name, 1+random.IntN(2))
	switch choice, column := random.IntN(40), random.IntN(len(c.columns)); {
	case choice == 0 && c.name != "users" && c.name != "teams":
		return "TRUNCATE " + c.name + "; " + c.insert(random, c.ids)
	case choice < 8:
		return attempt(random, "DELETE FROM "+c.name+" USING "+some)
	case choice < 18:
		return c.insert(random, 2)
	default:
		return attempt(random, fmt.Sprintf("UPDATE %s SET %s = %s FROM %s", c.name, c.columns[column][0], c.value(column), some))
	}
}
