package tests

import (
	"testing"
)

func TestExtensionTypesEnumsAndDomainsAsKeyAndOrder(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newSplitEnv(t)
	e.deepTrees()
	types := []struct{ script, name string }{
		{`CREATE TYPE tier AS ENUM ('wood', 'gold', 'diamond')`, "public.tier"},
		{`CREATE DOMAIN points AS integer CHECK (VALUE >= 0)`, "public.points"},
		{`CREATE COLLATION bytewise FROM "C"`, "public.bytewise"},
		{`CREATE EXTENSION citext`, "public.citext"},
	}
	for _, kind := range types {
		e.source.exec(kind.script)
	}
	e.source.exec(`
		CREATE TABLE players (nick citext PRIMARY KEY, tier tier, score points NOT NULL, clan citext, motto text COLLATE bytewise,
		                      doubled integer GENERATED ALWAYS AS (score * 2) STORED);
		INSERT INTO players SELECT translate(md5(n::text), 'ace', 'ACE'), (enum_range(NULL::tier))[n % 4], n % 9, ('{a, B, c}'::text[])[n % 4], n
		FROM generate_series(1, 60) n`)
	d := definition{name: "board", table: "players", key: "nick", selects: "tier, score, motto", orderBy: "clan, tier DESC NULLS LAST", tieBreak: "doubled"}
	for _, kind := range types {
		e.expectRefusal(2, d.command(), kind.name, "target")
		e.target.exec(kind.script)
	}

	e.follow(d)
	e.forbidRepairs()
	e.source.exec(`UPDATE players SET nick = upper(nick), score = score + 1 WHERE score < 3; UPDATE players SET clan = 'C', tier = 'wood' WHERE score = 8`)
	e.catchUp()
	e.compare(d)
	if nick := value[string](e.source, `SELECT lower(min(nick::text)) FROM players WHERE nick::text ~ '[A-Z]'`); len(e.target.rows(`SELECT FROM board.rank_of(`+literal(nick)+`)`)) != 1 {
		t.Errorf("%s is not found in another case", nick)
	}
}

func TestTableThatCannotBeFollowedIsRefusedBeforeItIsPublished(t *testing.T) {
	t.Parallel()
	e := newEnv(t)
	e.source.exec(`
		CREATE TABLE deferred (id int PRIMARY KEY DEFERRABLE, score int);
		CREATE TABLE parent (id int PRIMARY KEY, score int);
		CREATE TABLE heir () INHERITS (parent);
		CREATE FOREIGN DATA WRAPPER nowhere;
		CREATE SERVER nowhere FOREIGN DATA WRAPPER nowhere;
		CREATE FOREIGN TABLE distant (id int, score int) SERVER nowhere;
		CREATE MATERIALIZED VIEW frozen AS TABLE parent;
		CREATE TABLE nameless (id int PRIMARY KEY, score int);
		ALTER TABLE nameless REPLICA IDENTITY NOTHING;
		CREATE TABLE computed (score int, id int GENERATED ALWAYS AS (score + 1) STORED PRIMARY KEY)`)
	for table, words := range map[string]string{
		"deferred": "NOT DEFERRABLE", "parent": "inherited", "distant": "foreign table", "frozen": "materialized view",
		"nameless": "REPLICA IDENTITY DEFAULT", "computed": "generated column", "pg_class": "system table",
	} {
		e.expectRefusal(2, []string{"index", "create", "board", "--table", table, "--order-by", "score"}, words)
	}
}

// From PostgreSQL 18 on, a generated column in the replica identity can make a published table's updates fail.
func TestGeneratedColumnsUnderReplicaIdentityFull(t *testing.T) {
	t.Parallel()
	e := newEnv(t)
	e.fillScores("players", 50)
	e.source.exec(`ALTER TABLE players REPLICA IDENTITY FULL, ADD level bigint GENERATED ALWAYS AS (score / 10) STORED`)
	d := definition{name: "board", table: "players", key: "id", orderBy: "level DESC"}
	e.follow(d)
	e.source.exec(`UPDATE players SET score = score * 3 WHERE id < 20; DELETE FROM players WHERE id > 40`)
	e.catchUp()
	e.compareRanks(d)
	if e.source.version() < 18 {
		return
	}

	e.source.exec(`ALTER TABLE players ADD debt bigint GENERATED ALWAYS AS (-score) VIRTUAL`)
	e.mark()
	e.waitForState("board", "failed")
	e.source.waitUntil(`(` + publishedTables + `) = '{}'`)
	e.source.exec(`UPDATE players SET score = score + 1`)
	d = definition{name: "debts", table: "players", key: "id", orderBy: "debt"}
	e.expectRefusal(2, d.command(), `virtual column "debt"`)

	e.source.exec(`ALTER TABLE players REPLICA IDENTITY DEFAULT`)
	e.create(d, "--wait")
	e.source.exec(`UPDATE players SET score = score % 7`)
	e.catchUp()
	e.compareRanks(d)
}

func TestLimitsOnColumnsAndRows(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newEnv(t)
	e.source.exec(`CREATE TABLE wide (id int PRIMARY KEY, ` + numberedList("c%d int NOT NULL DEFAULT 0", 501) + `)`)
	e.expectRefusal(2, definition{name: "sorted", table: "wide", orderBy: numberedList("c%d", 31)}.command(), "31")
	e.expectRefusal(2, definition{name: "selected", table: "wide", orderBy: "c0", selects: numberedList("c%d", 501)}.command(), "500")

	e.fillScores("players", 10)
	nameless := definition{name: "nameless", table: "players", key: "id", orderBy: "score"}
	e.follow(scoreboard, nameless)
	e.source.exec(`UPDATE players SET name = repeat('x', 64 << 20), score = 1000 WHERE id = 1`)
	e.waitForState("board", "failed")
	expectWords(t, e.expectState("board", "failed"), "64 MiB")
	e.catchUp()
	e.compareRanks(nameless)
}

func TestTypeThatTheTargetHasOtherwiseIsRefusedAtAnyDepth(t *testing.T) {
	t.Parallel()
	e := newSplitEnv(t)
	e.source.exec(`
		CREATE TYPE tier AS ENUM ('low', 'high'); CREATE TYPE pair AS (a int, b int); CREATE DOMAIN points AS integer;
		CREATE TABLE players (id int PRIMARY KEY, tiers tier[], pair pair, points points)`)
	e.target.exec(`CREATE TYPE tier AS ENUM ('high', 'low'); CREATE TYPE pair AS (b int, a int); CREATE DOMAIN points AS text`)
	for column, name := range map[string]string{"tiers": "public.tier", "pair": "public.pair", "points": "public.points"} {
		e.expectRefusal(2, definition{name: "board", table: "players", orderBy: column}.command(), name, "not the same in the target")
	}
}
