package tests

import (
	"strings"
	"testing"
)

const gamesTable = `
	CREATE TABLE games (
		id integer PRIMARY KEY, player integer NOT NULL, points integer NOT NULL, played timestamptz NOT NULL,
		day date, note text, data jsonb, tags text[]);
	INSERT INTO games (id, player, points, played, note)
	SELECT id, id % 7, 1 + id * 37 % 11, '2026-01-01Z'::timestamptz + id * interval '9 hours', 'now' FROM generate_series(1, 100) id`

func TestDefinitionThatCannotBeKeptRightIsRefused(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newEnv(t)
	e.source.exec(gamesTable + `;
		CREATE EXTENSION citext;
		ALTER TABLE games ADD nick citext;
		CREATE TABLE banned (player integer);
		CREATE FUNCTION handicap(integer) RETURNS integer LANGUAGE plpgsql AS 'BEGIN RETURN $1; END'`)
	e.create(definition{name: "installer", table: "games", orderBy: "points"})
	before := e.footprint()

	const clock = "CURRENT_DATE"
	for _, c := range []struct {
		where, groupBy, selects string
		words                   []string
	}{
		{where: "day = 'today'", words: []string{"'today'", clock}},
		{where: "played < timestamptz ' Tomorrow 10:00'", words: []string{"Tomorrow", clock}},
		{where: "played > 'today10:00'", words: []string{"today", clock}},
		{where: `day = E'to\x64ay'`, words: []string{clock}},
		{where: `day = U&'to\0064ay'`, words: []string{clock}},
		{where: "day = ANY ('{yesterday}')", words: []string{"yesterday", clock}},
		{where: "played <@ $$[now,)$$::tstzrange", words: []string{"now", clock}},
		{where: "day = 'today'::text::date", words: []string{"not immutable"}},
		{where: "player NOT IN (SELECT player FROM banned)", words: []string{"banned", "primary key"}},
		{where: "player NOT IN (TABLE banned)", words: []string{"banned", "primary key"}},
		{where: "true; DROP TABLE games", words: []string{"semicolon"}},
		{where: "true) AS value FROM games --", words: []string{"bracket"}},
		{where: "points", words: []string{"no condition"}},
		{where: `note = "won"`, words: []string{"single quotes"}},
		{where: "xmin::text <> ''", words: []string{"system column"}},
		{where: "sum(points) > 10", groupBy: "player", words: []string{"aggregate", "--having"}},
		{selects: "random() AS luck", words: []string{"--select", "random()", "volatile"}},
		{selects: "handicap(points) AS net", words: []string{"handicap()", "IMMUTABLE"}},
		{selects: "lag(points) OVER (ORDER BY id) AS last", words: []string{"window function"}},
		{selects: "unnest(tags) AS tag", words: []string{"set-returning"}},
		{selects: "sum(points) AS total", words: []string{"--group-by"}},
		{selects: "points * 2", words: []string{"--select 'points * 2 AS value'"}},
		{selects: "points * 2 AS twice, twice + 1 AS odd", words: []string{"cannot see the names"}},
		{selects: "nullif(nick, 'a') AS known", words: []string{"CASE WHEN"}},
		{groupBy: "1", words: []string{"position"}},
		{groupBy: "data::json AS raw", selects: "count(*) AS points", words: []string{"--group-by", "no order"}},
		{groupBy: "(player, day) AS pair", words: []string{"composite type"}},
		{groupBy: "player", selects: "sum(points) points", words: []string{"AS name"}},
		{groupBy: "player", selects: "note", words: []string{"note", "max()"}},
		{groupBy: "player", selects: "count(*) AS games", words: []string{`"points"`, "max(points) AS points"}},
		{groupBy: "player", selects: "sum(points * random()) AS points", words: []string{"random()"}},
		{groupBy: "player", selects: "count(*) FILTER (WHERE day = 'today') AS points", words: []string{"'today'", clock}},
		{groupBy: "player", selects: "rank() OVER (ORDER BY sum(points)) AS points", words: []string{"window function"}},
		{selects: strings.Repeat("points + ", 8000) + "1 AS long", words: []string{"64 KiB"}},
	} {
		d := definition{name: "board", table: "games", orderBy: "points", where: c.where, groupBy: c.groupBy, selects: c.selects}
		expectWords(t, e.exits(2, d.command()...).Stderr, c.words...)
	}
	e.expectFootprint(before)
}

func TestExpressionsMeanWhatTheirAuthorMeant(t *testing.T) {
	t.Parallel()
	e := newEnv(t)
	e.source.exec(gamesTable + `;
		CREATE FUNCTION doubled(integer) RETURNS integer LANGUAGE sql IMMUTABLE RETURN $1 * 2;
		CREATE TYPE spot AS (x integer, y integer);
		ALTER TABLE games ADD spot spot, ADD ends timestamp NOT NULL DEFAULT 'infinity';
		ALTER DATABASE ` + e.source.name + ` SET timezone = 'Asia/Tokyo'`)
	definitions := []definition{
		// Words that are refused as times or as SQL are only text here, and the date is midnight in UTC.
		{
			name: "literal", table: "games", key: "id", orderBy: "points DESC",
			where:   "note IN ('now', 'today', 'a; SELECT b') /* or, (none */ AND played >= '2026-01-05'\r\n",
			selects: `note || '{{schema}} %s $body$' AS "Label, too", doubled(Points) as points`,
		},
		{name: "shadowed", table: "games", groupBy: "player % 2 AS player", selects: "SUM(player) AS points", orderBy: "points"},
		{name: "fields", table: "games", groupBy: "(spot).x AS x, ends::time AS bell", selects: "sum((spot).y) AS y", orderBy: "y, bell"},
	}
	e.buildOnce(definitions...)
	e.source.exec(`UPDATE games SET points = points + id, player = id % 5, spot = (id % 3, id)`)
	e.run("run", "--once")
	for _, d := range definitions {
		e.compareRanks(d)
	}
}

func TestTextOfNoColumnNeedsACollationAcrossLocales(t *testing.T) {
	t.Parallel()
	e := newEnvIn(newDatabase(t, firstServer, "TEMPLATE template0 LOCALE 'C.utf8'"), newDatabase(t, secondServer, "TEMPLATE template0 LOCALE 'C'"))
	e.source.exec(gamesTable + `; UPDATE games SET data = '{"name": "ÉVA"}', note = 'ÉVA'`)
	d := definition{name: "board", table: "games", key: "id", selects: "lower(data ->> 'name') AS name", orderBy: "name"}
	e.expectRefusal(2, d.command(), "COLLATE")

	d.selects = "lower(note) AS name"
	e.buildOnce(d)
	e.compareRanks(d)
}

func TestRowThatBreaksAnExpressionFailsOneIndexOnly(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newEnv(t)
	e.source.exec(gamesTable)
	bare := definition{name: "bare", table: "games", groupBy: "player", selects: "sum(100 / points) AS pace", orderBy: "pace"}
	guarded := bare
	guarded.name, guarded.where = "guarded", "points <> 0"
	e.follow(bare, guarded)

	e.source.exec(`UPDATE games SET points = 0 WHERE id = 5`)
	e.waitForState("bare", "failed")
	expectWords(t, e.target.refuses("55000", `SELECT bare.top(1)`), "division by zero")
	e.source.exec(`DELETE FROM games WHERE id < 9`)
	e.waitForSlotToPass(e.mark())
	e.compareRanks(guarded)

	e.run("index", "rebuild", "bare")
	e.waitForState("bare", "ready")
	e.compareRanks(bare)
}
