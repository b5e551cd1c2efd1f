package tests

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/verify/reconcile"
)

// The writers of these tests keep to leagues 0 and 1, and the damage to 2 and 3. Otherwise a write
// would repair it, or trip over it and have it repaired. Their keys alternate, so they share every page.
const leagues = `
	CREATE TABLE players (id bigint PRIMARY KEY, name text NOT NULL, score bigint NOT NULL, league bigint GENERATED ALWAYS AS (id & 3) STORED);
	INSERT INTO players SELECT id, 'player ' || id, id * 37 % 101 FROM generate_series(0, 11999) id`

var (
	byLeague = definition{name: "by_league", table: "players", key: "id", selects: "name, score * 2 AS doubled",
		partitionBy: "league", orderBy: "score DESC"}
	byTeam = definition{name: "by_team", table: "players", groupBy: "league, id / 40 AS team", selects: "sum(score) AS points, max(name) AS captain",
		partitionBy: "league", orderBy: "points DESC"}
)

// A vandal damages an index, and counts what it does.
type vandal struct {
	*env
	rand *rand.Rand
	done drift
}

// each runs a statement for up to three of the values that a query gives, and returns for how many.
func (v *vandal) each(values *[]row, statement string) int {
	n := v.rand.IntN(4)
	for _, value := range (*values)[:n] {
		if tag, err := v.target.pool.Exec(v.t.Context(), fmt.Sprintf(statement, value)); err != nil || tag.RowsAffected() != 1 {
			v.t.Fatalf("%s with %s: %s, %v", statement, value, tag, err)
		}
	}
	*values = (*values)[n:]
	return n
}

func (v *vandal) shuffled(query string) *[]row {
	values := v.target.rows(query)
	return new(sample(v.rand, values, len(values)))
}

// column returns the name in the side tables of an index's column.
func (e *env) column(d definition, name string) string {
	e.t.Helper()
	return value[string](e.target, `SELECT jsonb_path_query_first(layout, '$.outputs[*] ? (@.name == $n).column', jsonb_build_object('n', $2::text)) #>> '{}'
		FROM pgrank.indexes WHERE name = $1`, d.name, name)
}

// miscount makes the first total wrong in some nodes of league 2, which leaves the nodes above them right.
func (v *vandal) miscount(d definition) {
	nodes := v.shuffled(fmt.Sprintf(`
		SELECT n.id FROM %[1]s._node n JOIN %[1]s._bucket b ON (b.node, b.slot) = (n.id, 1)
		WHERE n.height = 1 AND cardinality(n.entries) > 1 AND b.%[2]s = 2 ORDER BY 1`, d.name, v.column(d, "league")))
	v.done.BadCounts += v.each(nodes, `UPDATE `+d.name+`._node SET entries[1] = entries[1] + 1 WHERE id = %s`)
	v.done.BadCounts += v.each(nodes, `UPDATE `+d.name+`._node SET ties[1] = ties[1] - 1 WHERE id = %s`)
}

func (v *vandal) damageRows(uncounted bool) {
	ids := v.shuffled(`SELECT id FROM by_league.entries WHERE league > 1 ORDER BY 1`)
	v.done.Changed += v.each(ids, `UPDATE by_league.entries SET name = name || '!' WHERE id = %s`)
	v.done.Changed += v.each(ids, `UPDATE by_league.entries SET doubled = -1 WHERE id = %s`)
	if !uncounted {
		return
	}
	v.done.Changed += v.each(ids, `UPDATE by_league.entries SET score = score + 500 WHERE id = %s`)
	v.done.Missing += v.each(ids, `DELETE FROM by_league.entries WHERE id = %s`)
	v.done.Extra += v.each(ids, `INSERT INTO by_league.entries (id, name, score, doubled, league) VALUES (-4 * %s::bigint - 1, 'stray', 7, 14, 3)`)
	v.target.exec(`INSERT INTO by_league.entries (id, name, score, doubled, league) VALUES (1e12 + 3, 'stray', -5, -10, 3)`)
	v.done.Extra, v.done.BadCounts = v.done.Extra+1, someBadCounts
}

func (v *vandal) damageGroups(uncounted bool) {
	teams := v.shuffled(`SELECT league, team FROM by_team.entries WHERE league > 1 ORDER BY 1, 2`)
	v.done.Changed += v.each(teams, `UPDATE by_team.entries SET captain = 'nobody' WHERE (league, team) = (%s)`)
	// A counter is in no answer yet, and would spoil the next.
	v.done.Changed += v.each(teams, fmt.Sprintf(`UPDATE by_team._entry SET sum2 = sum2 + 1 WHERE (%s, %s) = (%%s)`,
		v.column(byTeam, "league"), v.column(byTeam, "team")))
	if !uncounted {
		return
	}
	v.done.Changed += v.each(teams, `UPDATE by_team.entries SET points = points + 1 WHERE (league, team) = (%s)`)
	v.done.Missing += v.each(teams, `DELETE FROM by_team.entries WHERE (league, team) = (%s)`)
	v.target.exec(`INSERT INTO by_team.entries VALUES (3, -1, -5, 'stray')`)
	v.done.Extra, v.done.BadCounts = v.done.Extra+1, someBadCounts
}

func TestRandomDamageIsReportedExactlyAndRepairedUnderWrites(t *testing.T) {
	takesLong(t)
	inBothPlacements(t, func(t *testing.T, e *env) {
		random := newRand(t)
		e.shapeTrees(4, 6)
		e.source.exec(leagues)
		e.follow(byLeague, byTeam)
		stop := e.keepWriting(
			`UPDATE players SET score = %[2]d WHERE id = (%[1]d & ~2)`,
			`UPDATE players SET score = score + 1, name = 'moved ' || %[2]d WHERE id BETWEEN %[1]d AND %[1]d + 40 AND league < 2`,
			`INSERT INTO players VALUES (%[1]d & ~2, 'newcomer', %[2]d) ON CONFLICT DO NOTHING`,
			`DELETE FROM players WHERE id = (%[1]d & ~2) AND score <> %[2]d`)

		for round := range 4 {
			v, d := &vandal{env: e, rand: random}, []definition{byLeague, byTeam}[round%2]
			for v.done == (drift{}) {
				v.miscount(d)
				[]func(bool){v.damageRows, v.damageGroups}[round%2](round >= 2)
			}
			e.expectDrift(d.name, v.done)
		}

		stop()
		e.catchUp()
		for _, d := range []definition{byLeague, byTeam} {
			e.compareRanks(d)
			e.checkTree(d)
		}
	})
}

// A repair keeps a tree that the audit passes, so the audit must fail exactly those that a recount does.
func TestAuditAgreesWithARecount(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e, random := newEnv(t), newRand(t)
	e.deepTrees()
	e.source.exec(`
		CREATE TABLE players (id int PRIMARY KEY, league int, score int);
		INSERT INTO players SELECT id, nullif(id % 3, 0), nullif(CASE WHEN id % 2 = 0 THEN id % 4 ELSE id END, 2) FROM generate_series(1, 150) id`)
	d := definition{name: "board", table: "players", key: "id", partitionBy: "league", orderBy: "score DESC NULLS LAST"}
	e.buildOnce(d)
	e.source.exec(`DELETE FROM players WHERE id % 7 = 0; UPDATE players SET score = 0 WHERE id > 130`)
	e.run("run", "--once")

	var restore string
	for _, table := range []string{"_entry", "_bucket", "_node"} {
		e.target.exec(fmt.Sprintf(`CREATE TABLE saved%[1]s AS TABLE board.%[1]s`, table))
		restore += fmt.Sprintf(`DELETE FROM board.%[1]s; INSERT INTO board.%[1]s TABLE saved%[1]s;`, table)
	}
	ids := map[string][]row{
		"_node": e.target.rows(`SELECT id FROM board._node ORDER BY 1`), "_bucket": e.target.rows(`SELECT id FROM board._bucket ORDER BY 1`),
		"_entry": e.target.rows(`SELECT c1 FROM board._entry ORDER BY 1`),
	}
	conn, verdicts := e.target.connect(), map[bool]int{}
	for range 300 {
		damage := strings.NewReplacer(
			"NODE", pick(random, ids["_node"]...).String(), "OTHER", pick(random, ids["_node"]...).String(),
			"BUCKET", pick(random, ids["_bucket"]...).String(), "ENTRY", pick(random, ids["_entry"]...).String(),
			"SLOT", itoa(1+random.IntN(2)), "STEP", pick(random, "1", "-1", "20"),
		).Replace(pick(random,
			`UPDATE board._node SET entries[SLOT] = entries[SLOT] + STEP WHERE id = NODE AND SLOT <= cardinality(entries)`,
			`UPDATE board._node SET ties[SLOT] = ties[SLOT] + STEP WHERE id = NODE AND SLOT <= cardinality(ties)`,
			`UPDATE board._node SET slot = 3 - slot WHERE parent = NODE AND slot < 3`,
			`UPDATE board._node SET slot = slot + STEP WHERE id = NODE`,
			`UPDATE board._node SET entries = entries[2:] WHERE id = NODE`,
			`UPDATE board._node SET generation = generation + STEP WHERE id = NODE`,
			`UPDATE board._bucket SET slot = 3 - slot WHERE node = NODE AND slot < 3`,
			`UPDATE board._bucket SET slot = slot + STEP WHERE id = BUCKET`,
			`UPDATE board._node SET parent = nullif(OTHER::bigint * (SLOT - 1), 0) WHERE id = NODE`,
			`UPDATE board._node SET height = height + STEP WHERE id = NODE`,
			`DELETE FROM board._node WHERE id = NODE`,
			`INSERT INTO board._node SELECT -id, parent, generation, slot, height, writes, entries, ties FROM board._node WHERE id = NODE`,
			`INSERT INTO board._node SELECT id, parent, generation + STEP, slot, height, writes, entries, ties FROM board._node WHERE id = NODE`,
			`UPDATE board._bucket SET node = NODE WHERE id = BUCKET`,
			`UPDATE board._bucket SET head = CASE WHEN SLOT = 1 THEN coalesce(head, id) + 1 END WHERE id = BUCKET`,
			`UPDATE board._bucket SET kind = 3 - kind WHERE id = BUCKET AND kind > 0`,
			`UPDATE board._bucket SET c1 = c1 + STEP WHERE id = BUCKET`,
			`UPDATE board._bucket SET c2 = 9 WHERE id = BUCKET`,
			`UPDATE board._bucket SET c3 = c3 + STEP WHERE id = BUCKET`,
			`DELETE FROM board._bucket WHERE id = BUCKET`,
			`INSERT INTO board._bucket SELECT -id, node, NULL, slot, 1, c1, c2, 1000 FROM board._bucket WHERE id = BUCKET`,
			`UPDATE board._entry SET c3 = c3 + STEP WHERE c1 = ENTRY`,
			`UPDATE board._entry SET c2 = STEP WHERE c1 = ENTRY`,
			`DELETE FROM board._entry WHERE c1 = ENTRY`))
		e.target.exec(damage)

		_, wrong := e.recountTree(d)
		sound, err := reconcile.Sound(t.Context(), conn, catalog.Consumer{Name: d.name, Version: 1})
		if must(t, err); sound != (wrong == nil) {
			t.Fatalf("after %s\nthe audit passes the tree: %t, and a recount says: %v", damage, sound, wrong)
		}
		verdicts[sound]++
		e.target.exec(restore)
	}
	if verdicts[true] == 0 || verdicts[false] == 0 {
		t.Errorf("the verdicts were %v, want some of each", verdicts)
	}
}

func TestRowThatItsExpressionsRefuseIsRepaired(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newEnv(t)
	e.fillScores("players", 50)
	d := definition{name: "board", table: "players", key: "id", selects: "score, 1000 / (score + 1) AS handicap", orderBy: "handicap"}
	e.buildOnce(d)
	e.target.exec(`UPDATE board.entries SET score = -1 WHERE id = 7`)

	expectWords(t, e.exits(3, "reconcile").Stderr, "the side tables cannot be read", "division by zero")
	e.run("reconcile", "--repair")
	e.compareRanks(d)
}
