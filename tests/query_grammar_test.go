package tests

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// contest has the tables that random queries read. Its few values make for many matches, and for many
// rows with none.
const contest = `
	CREATE TABLE teams (id int PRIMARY KEY, region text, active boolean NOT NULL);
	CREATE TABLE users (id int PRIMARY KEY, country varchar(9), banned boolean,
	                    team_id int REFERENCES teams ON UPDATE CASCADE ON DELETE SET NULL, invited_by int);
	CREATE TABLE memberships (user_id int REFERENCES users ON UPDATE CASCADE ON DELETE CASCADE,
	                          team_id int REFERENCES teams ON UPDATE CASCADE ON DELETE CASCADE, PRIMARY KEY (user_id, team_id));
	CREATE TABLE categories (id smallint PRIMARY KEY, weight int, country text COLLATE "C");
	CREATE TABLE tasks (id int PRIMARY KEY, category_id int, value int, doubled int GENERATED ALWAYS AS (2 * value) STORED);
	CREATE TABLE solves (id bigint PRIMARY KEY, user_id int REFERENCES users ON UPDATE CASCADE ON DELETE CASCADE,
	                     task_id int, points int, at timestamptz);
	CREATE TABLE bonuses (id int PRIMARY KEY, user_id bigint, task_id int, points int, day date);
	CREATE TABLE bans (id int PRIMARY KEY, user_id int, expires_at timestamptz)`

// A grammar writes one random query. Each of its relations has the columns k, an integer that may be NULL, and v.
//
// In a production, $R is another relation, $U a condition on the user x.k, $W one on the time s.at, and $N a small number.
type grammar struct {
	rand       *rand.Rand
	name       string   // starts those of its views
	mayBreak   bool     // it may use one thing that forces a recomputation
	recomputes bool     // it has
	views      []string // the bodies of those that it needs, in order
}

var (
	plainRelations = []string{
		`SELECT user_id AS k, points AS v FROM solves`,
		`SELECT user_id AS k, points AS v FROM bonuses`,
		`SELECT user_id::bigint AS k, points AS v FROM solves s WHERE $W`,
		`SELECT user_id AS k, points AS v FROM bonuses WHERE day >= CURRENT_DATE - $N`,
		`SELECT s.user_id AS k, t.doubled AS v FROM solves s JOIN tasks t ON t.id = s.task_id AND $W`,
		`SELECT s.user_id AS k, t.value * c.weight AS v FROM categories c, tasks t, solves s WHERE t.id = s.task_id AND c.id = t.category_id`,
		`SELECT s.user_id AS k, coalesce(c.weight, -1) AS v FROM solves s LEFT JOIN (tasks t JOIN categories c ON c.id = t.category_id) ON t.id = s.task_id`,
		`SELECT s.user_id AS k, t.value AS v FROM tasks t RIGHT JOIN solves s ON t.id = s.task_id AND t.value > $N`,
		`SELECT s.user_id AS k, t.value AS v FROM tasks t LEFT JOIN solves s ON t.id = s.task_id WHERE s.user_id IS NOT NULL`,
		`SELECT b.user_id AS k, (SELECT value FROM tasks WHERE id = b.task_id) AS v FROM bonuses b`,
		`SELECT user_id AS k, s.points + b.points AS v FROM solves s JOIN bonuses b USING (user_id, task_id)`,
		`SELECT s.user_id AS k, n.solvers AS v FROM solves s JOIN (SELECT task_id, count(*) AS solvers FROM solves GROUP BY 1) n USING (task_id)`,
		`SELECT s.user_id AS k, s.points AS v FROM solves s JOIN (SELECT user_id, max(id) AS id FROM solves GROUP BY 1) last USING (user_id, id)`,
		`SELECT u.id AS k, s.points AS v FROM users u JOIN solves s ON s.id = (SELECT max(id) FROM solves WHERE user_id = u.id)`,
		`SELECT u.id AS k, t.value AS v FROM users u LEFT JOIN tasks t ON (SELECT task_id FROM solves s WHERE user_id = u.id AND $W ORDER BY points, id LIMIT 1) = t.id`,
		`SELECT m.user_id AS k, b.id AS v FROM (SELECT user_id, max(task_id) AS task_id, min(points) AS points FROM solves GROUP BY 1) m JOIN bonuses b USING (task_id, points)`,
		`SELECT u.id AS k, (SELECT sum(weight) FROM categories c WHERE c.country = u.country) AS v FROM users u`,
		`SELECT u.id AS k, t.id AS v FROM users u JOIN teams t ON t.region = u.country`,
		`SELECT u.id AS k, c.weight AS v FROM users u JOIN categories c ON lower(c.country) = lower(u.country) COLLATE "C" AND c.id = u.team_id`,
		`SELECT u.id AS k, count(o.id) AS v FROM users u LEFT JOIN users o ON lower(o.country) = lower(u.country) AND o.id < u.id GROUP BY u.id`,
		`SELECT s.user_id AS k, count(*) FILTER (WHERE $W) AS v FROM solves s GROUP BY 1 HAVING max(at) > now() - interval '1 hour'`,
		`SELECT s.user_id AS k, count(*) AS v FROM solves s GROUP BY 1 HAVING max(points) FILTER (WHERE $W) > 4`,
	}
	routedRelations = []string{
		`SELECT * FROM ($R) a UNION ALL SELECT * FROM ($R) b`,
		`($R) UNION ($R)`, `($R) EXCEPT ALL ($R)`, `(SELECT k, v % 2 AS v FROM ($R) a) INTERSECT (SELECT k, v % 2 FROM ($R) b)`,
		`SELECT k, sum(v) AS v FROM ($R) x GROUP BY k`,
		`SELECT k, max(v) AS v FROM ($R) x GROUP BY k, v % 2 HAVING count(*) > 1`,
		`SELECT k, v FROM ($R) x WHERE $U`, `SELECT k, v FROM ($R) x WHERE $U AND ($U OR v > 5)`,
		`SELECT x.k, x.v FROM ($R) x JOIN users u ON u.id = x.k AND NOT u.banned`,
		`SELECT x.k, x.v FROM ($R) x LEFT JOIN bans b ON b.user_id = x.k AND b.expires_at > now() WHERE b.id IS NULL`,
		`SELECT u.id AS k, coalesce(x.v, 0) AS v FROM users u LEFT JOIN ($R) x ON x.k = u.id`,
		`SELECT u.team_id AS k, x.v FROM ($R) x JOIN users u ON u.id = x.k`,
		`SELECT u.invited_by AS k, x.v FROM users u LEFT JOIN ($R) x ON x.k = u.id`,
		`SELECT t.id AS k, x.v FROM teams t LEFT JOIN memberships m ON m.team_id = t.id LEFT JOIN ($R) x ON x.k = m.user_id WHERE t.active`,
		`SELECT t.id AS k, x.v FROM ($R) x LEFT JOIN memberships m ON x.k = m.user_id JOIN teams t ON t.id = m.team_id`,
		`SELECT t.id AS k, (SELECT sum(v) FROM ($R) x WHERE k IN (SELECT user_id FROM memberships WHERE team_id = t.id)) AS v FROM teams t`,
		`SELECT a.k, b.v FROM ($R) a JOIN ($R) b ON b.k = a.k`,
		`SELECT k, coalesce(a.v, 0) - coalesce(b.v, 0) AS v FROM ($R) a FULL JOIN ($R) b USING (k)`,
		`SELECT u.id AS k, best.v FROM users u, LATERAL (SELECT v FROM ($R) x WHERE x.k = u.id ORDER BY v DESC LIMIT 2) best`,
		`SELECT u.id AS k, (SELECT min(v) FROM ($R) x WHERE x.k = u.invited_by) AS v FROM users u`,
		`SELECT DISTINCT ON (k) k, v FROM ($R) x ORDER BY k, v`, `SELECT DISTINCT k, v % 3 AS v FROM ($R) x`,
		`SELECT k, rank() OVER (PARTITION BY k ORDER BY v) AS v FROM ($R) x`,
		`WITH w AS ($R) SELECT k, v FROM w UNION ALL SELECT u.invited_by, w.v FROM w JOIN users u ON u.id = w.k`,
		`WITH a AS MATERIALIZED ($R), b AS (SELECT k, count(*) AS n FROM a GROUP BY k) SELECT k, v * n AS v FROM a JOIN b USING (k)`,
		`$V`,
	}
	recomputedRelations = []string{
		`SELECT * FROM ($R) x ORDER BY v, k LIMIT 15`, `SELECT * FROM ($R) x ORDER BY k, v OFFSET 4`,
		`SELECT * FROM ($R) x WHERE k NOT IN (SELECT user_id FROM bans WHERE id < 3)`,
		`SELECT k, (k IN (SELECT user_id FROM bans WHERE id < 3))::int AS v FROM ($R) x`,
		`SELECT * FROM ($R) x WHERE v >= (SELECT avg(points) FROM bonuses)`,
		`SELECT k, rank() OVER (ORDER BY v) AS v FROM ($R) x`, `SELECT k, count(*) OVER (PARTITION BY v) AS v FROM ($R) x`,
		`SELECT DISTINCT ON (v) k, v FROM ($R) x ORDER BY v, k`,
		`SELECT max(k) AS k, v FROM ($R) x GROUP BY v`, `SELECT k, sum(v) AS v FROM ($R) x GROUP BY ROLLUP (k)`,
		`SELECT k % 5 AS k, v FROM ($R) x`, `SELECT coalesce(k, 1) AS k, v FROM ($R) x`,
		`SELECT m.team_id AS k, x.v FROM ($R) x LEFT JOIN memberships m ON m.user_id = x.k`,
		`SELECT a.k, b.v FROM ($R) a FULL JOIN ($R) b ON a.k = b.k`,
		`SELECT coalesce(a.k, b.k) AS k, a.v FROM ($R) a FULL JOIN ($R) b ON a.v = b.k`,
		`SELECT x.k, u.team_id AS v FROM users u LEFT JOIN ($R) x ON x.k = u.id`,
		`SELECT x.k, x.v FROM ($R) x JOIN teams t ON t.id = x.k OR t.id = x.v`,
		`SELECT x.k, (SELECT count(*) FROM bonuses b WHERE b.points > x.v) AS v FROM ($R) x`,
		`SELECT x.k, (SELECT count(*) FROM bonuses b LEFT JOIN bans ON b.user_id = x.k AND bans.id = b.task_id) AS v FROM ($R) x`,
		`WITH RECURSIVE up AS (SELECT k::bigint, v, 0 AS n FROM ($R) x UNION ALL
		     SELECT u.invited_by, v, n + 1 FROM up JOIN users u ON u.id = k WHERE n < 2) SELECT k, v FROM up`,
		`SELECT user_id AS k, extract(epoch FROM now() - at)::int AS v FROM solves`,
	}
	userConditions = []string{
		`x.k IN (SELECT id FROM users WHERE NOT banned)`,
		`x.k IN (SELECT user_id FROM memberships m JOIN teams t ON t.id = m.team_id WHERE t.active)`,
		`x.k IN (SELECT user_id FROM solves GROUP BY 1 HAVING count(*) > 1)`,
		`EXISTS (SELECT FROM users u JOIN teams t ON t.id = u.team_id WHERE u.id = x.k AND t.region <> 'a')`,
		`NOT EXISTS (SELECT FROM bans WHERE user_id = x.k AND (expires_at IS NULL OR expires_at > now()))`,
	}
	// Times lie within seconds of an hour ago, or of now, so rows cross these bounds while a test runs.
	windows = []string{
		`s.at > now() - interval '1 hour'`, `now() - interval '1 hour' >= s.at`, `s.at >= date_trunc('second', now())`,
		`s.at BETWEEN now() - make_interval(mins => 60) AND CURRENT_TIMESTAMP`, `now() - s.at < interval '1 hour'`,
		`s.at + interval '1 hour' > now()`, `s.at >= date_trunc('month', now())`, `s.at::date >= CURRENT_DATE - 1`,
		`coalesce(s.at, 'infinity') > now()`, `s.at + s.points * interval '1 second' > now()`,
		`s.at > now() - (60 || ' minutes')::interval`, `s.at > now() - 2.5 * interval '24 minutes'`,
		`s.at > greatest(now() - interval '1 hour', '2020-01-01')`, `s.at > (SELECT now() - interval '1 hour')`,
	}
	// Each has the columns of its key, and then part and score.
	boards = []struct{ key, sql string }{
		{"k", `SELECT k, k % 2 AS part, sum(v) AS score FROM ($R) x GROUP BY k`},
		{"k", `SELECT k, k % 2 AS part, sum(v) + count(*) AS score FROM ($R) x GROUP BY k HAVING count(*) >= 2`},
		{"id", `SELECT u.id, u.country AS part, coalesce(sum(x.v), 0) AS score FROM users u LEFT JOIN ($R) x ON x.k = u.id GROUP BY u.id`},
		{"id", `SELECT u.id, t.region AS part, 100 / count(*) AS score FROM ($R) x JOIN users u ON u.id = x.k LEFT JOIN teams t ON t.id = u.team_id GROUP BY 1, 2`},
		{"part, k", `SELECT m.team_id AS part, x.k, min(x.v) AS score FROM memberships m JOIN ($R) x ON x.k = m.user_id GROUP BY 1, 2`},
		{"part, k", `SELECT v % 3 AS part, k, count(*) AS score FROM ($R) x GROUP BY 1, 2`},
	}
)

// index returns the definition of a board over a relation that is nested up to depth times.
func (g *grammar) index(depth int) definition {
	board := pick(g.rand, boards...)
	outputs := board.key + ", part, score"
	if strings.Contains(board.key, "part") {
		outputs = board.key + ", score"
	}
	return definition{name: g.name, sql: g.expand(board.sql, depth), key: board.key, outputs: outputs, partitionBy: "part", orderBy: "score DESC NULLS LAST"}
}

func (g *grammar) expand(production string, depth int) string {
	before, after, found := strings.Cut(production, "$")
	if !found {
		return production
	}
	var part string
	switch after[0] {
	case 'R':
		part = g.relation(depth)
	case 'U':
		part = pick(g.rand, userConditions...)
	case 'W':
		part = pick(g.rand, windows...)
	case 'N':
		part = itoa(g.rand.IntN(5))
	case 'V':
		body := g.relation(depth)
		g.views = append(g.views, body)
		part = "SELECT k, v FROM " + g.view(len(g.views)-1) + " x"
	}
	return before + part + g.expand(after[1:], depth)
}

func (g *grammar) relation(depth int) string {
	switch {
	case depth == 0 || g.rand.IntN(6) == 0:
		return g.expand(pick(g.rand, plainRelations...), 0)
	case g.mayBreak && !g.recomputes && (depth == 1 || g.rand.IntN(2) == 0):
		g.recomputes = true
		return g.expand(pick(g.rand, recomputedRelations...), depth-1)
	}
	return g.expand(pick(g.rand, routedRelations...), depth-1)
}

func (g *grammar) view(n int) string { return fmt.Sprintf("%s_view_%d_", g.name, n) }

// withoutViews returns a query with the bodies of its views in their places.
func (g *grammar) withoutViews(sql string) string {
	for n := len(g.views) - 1; n >= 0; n-- {
		sql = strings.ReplaceAll(sql, g.view(n), "("+g.views[n]+")")
	}
	return sql
}
