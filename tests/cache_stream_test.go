package tests

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/pgrank/pgrank/cache"
)

func TestCacheFollowsEveryKindOfChange(t *testing.T) {
	onServerAndCluster(t, func(t *testing.T, e *cacheEnv) {
		e.source.exec(`
			CREATE TABLE docs (id int PRIMARY KEY, title text, body text, n int NOT NULL DEFAULT 0);
			ALTER TABLE docs ALTER body SET STORAGE EXTERNAL;
			INSERT INTO docs SELECT id, 'doc ' || id, CASE WHEN id <= 20 THEN ` + incompressible("id", 4096) + ` END FROM generate_series(1, 300) id`)
		e.fillCache("docs", "docs")
		e.forbidRepairs()
		e.expectCached("docs", "id", "TABLE docs")
		e.start()

		for _, script := range []string{
			`INSERT INTO docs VALUES (301, '', ''), (302, NULL, E'\\ "quoted"\n日本語'); DELETE FROM docs WHERE id BETWEEN 100 AND 150`,
			`UPDATE docs SET n = n + 1 WHERE id <= 30`,
			`UPDATE docs SET id = -id WHERE id IN (1, 2, 50)`,
			`UPDATE docs SET id = 0 WHERE id = 3; UPDATE docs SET id = 3 WHERE id = 4; UPDATE docs SET id = 4 WHERE id = 0`,
			`UPDATE docs SET id = id + 1000 WHERE id BETWEEN 5 AND 20; UPDATE docs SET id = id - 1001 WHERE id BETWEEN 1006 AND 1020`,
			`INSERT INTO docs VALUES (400, 'new', ` + incompressible("400", 8192) + `); UPDATE docs SET id = 401, n = 7 WHERE id = 400`,
			`INSERT INTO docs VALUES (500); TRUNCATE docs; INSERT INTO docs VALUES (7, 'again')`,
			`TRUNCATE docs`,
		} {
			e.source.exec(script)
			e.catchUp()
			e.expectCached("docs", "id", "TABLE docs")
		}
		if _, err := e.reader("docs").Get(t.Context(), "7"); !errors.Is(err, cache.ErrNotFound) {
			t.Errorf("reading a truncated row gave %v", err)
		}
	})
}

func TestCacheGrowsFromNothingInSmallHashes(t *testing.T) {
	takesLong(t)
	onServerAndCluster(t, func(t *testing.T, e *cacheEnv) {
		e.fillScores("players", 40)
		e.fillCache("players", "players")
		e.forbidRepairs()
		e.start()

		stop := e.keepReading("players", keysUpTo(40), func(rows []cache.Row) error {
			if i := slices.IndexFunc(rows, func(r cache.Row) bool { return !r.Found() }); i >= 0 {
				return fmt.Errorf("row %d went missing", i+1)
			}
			return nil
		})
		for last := 40; last < 6000; last += last/2 + 7 {
			e.source.exec(`INSERT INTO players SELECT id, 'p' || id, id FROM generate_series($1::int + 1, $1::int + $1::int / 2 + 7) id`, last)
			e.catchUp()
		}
		if stop() == 0 {
			t.Error("the rows were never read")
		}
		e.expectCached("players", "id", "TABLE players")

		buckets := e.redisKeys("pgrank:players:*:*")
		for _, key := range buckets {
			if encoding := e.redis.ObjectEncoding(t.Context(), key).Val(); encoding != "listpack" || e.redis.HLen(t.Context(), key).Val() > 128 {
				t.Fatalf("bucket %s is a %s of %d fields", key, encoding, e.redis.HLen(t.Context(), key).Val())
			}
		}
		if rows := value[int](e.source, `SELECT count(*) FROM players`); len(buckets) > rows/16 {
			t.Errorf("%d rows take %d keys", rows, len(buckets))
		}
		for _, node := range e.nodes {
			if keys := connectRedis(t, node).DBSize(t.Context()).Val(); int(keys) < len(buckets)/len(e.nodes)/2 {
				t.Errorf("a node has %d of the %d buckets", keys, len(buckets))
			}
		}
	})
}

func TestCacheShowsNoRowFromInsideATransaction(t *testing.T) {
	takesLong(t)
	t.Parallel()
	const rows = 8000
	e := newPrivateEnv(t).withRedis()
	e.fillScores("players", rows)
	e.fillCache("players", "players")
	e.forbidRepairs()
	e.start("--memory", "1MiB")

	stop := e.keepReading("players", keysUpTo(50), func(found []cache.Row) error {
		for _, row := range found {
			var player struct{ Score int }
			if err := row.Scan(&player); err != nil {
				return err
			} else if player.Score < 0 {
				return errors.New("a score was never committed")
			}
		}
		return nil
	})
	for _, script := range []string{
		`UPDATE players SET score = -1 - score; UPDATE players SET score = -score`,
		`CREATE TEMP TABLE kept ON COMMIT DROP AS TABLE players; TRUNCATE players; INSERT INTO players SELECT * FROM kept ORDER BY id DESC`,
	} {
		e.source.exec(script)
		e.catchUp()
		e.expectCached("players", "id", "TABLE players")
	}
	if stop() == 0 {
		t.Error("the rows were never read")
	}
}

func TestCacheHoldsAnyTable(t *testing.T) {
	t.Parallel()
	// The target has none of the types, and needs none.
	e := newSplitEnv(t).withRedis()
	e.source.exec(`
		CREATE EXTENSION citext;
		CREATE TYPE mood AS ENUM ('calm', 'cross');
		CREATE TYPE point3 AS (x int, label text);
		CREATE DOMAIN price AS numeric(8, 2);
		CREATE TABLE "Odd things" (
			"a; b" citext, day date, mood mood, at timestamptz, tags text[], place point3, doc jsonb, raw bytea, net price, big text,
			gross numeric(8, 1) GENERATED ALWAYS AS (net * 1.2) STORED, long boolean GENERATED ALWAYS AS (length(big) > 9) STORED,
			PRIMARY KEY (day, "a; b")) PARTITION BY RANGE (day);
		CREATE TABLE early PARTITION OF "Odd things" FOR VALUES FROM (MINVALUE) TO ('2025-01-01');
		CREATE TABLE late PARTITION OF "Odd things" DEFAULT;
		INSERT INTO "Odd things" VALUES
			('', '2024-02-29', 'calm', '2024-02-29 23:59:59.5+05', '{a,NULL,"b c"}', '(1,"x,y")', '{"k": [1.50]}', '\x00ff', 9.99, ` + incompressible("1", 8192) + `),
			('O''Brien {x}*', '2026-01-01', NULL, 'infinity', '{}', NULL, 'null', '', NULL, NULL)`)
	const name, key, query = "a:b {c}*", `day::text, "a; b"::text`, `TABLE "Odd things"`
	e.fillCache(name, `"Odd things"`)
	e.forbidRepairs()
	e.expectCached(name, key, query)
	e.start()

	for _, script := range []string{
		`UPDATE "Odd things" SET net = 100.05, mood = 'cross'`,
		`UPDATE "Odd things" SET "a; b" = upper("a; b")`,
		`UPDATE "Odd things" SET day = '2027-01-01' WHERE "a; b" = ''`,
	} {
		e.source.exec(script)
		e.catchUp()
		e.expectCached(name, key, query)
	}
	e.expectNoDrift(name)
}

func TestCacheFollowsItsTablesDefinition(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newEnv(t).withRedis()
	e.fillScores("players", 50)
	e.fillCache("whole", "players")
	e.fillCache("names", "players", "--columns", " Name ,")
	states := e.logStates()
	e.start()
	e.expectCached("whole", "id", "TABLE players")

	e.source.exec(`ALTER TABLE players ADD joined date DEFAULT '2024-01-06', ALTER score TYPE text USING 'level ' || score`)
	states.waitForRepair("whole")
	e.catchUp()
	e.expectCached("whole", "id", "TABLE players")
	e.expectCached("names", "id", "SELECT id, name FROM players")
	states.expect("names")
	if generations := e.redisKeys("pgrank:whole:??????????"); len(generations) != 1 {
		t.Errorf("Redis has the generations %q", generations)
	}

	e.source.exec(`ALTER TABLE players DROP name`)
	e.waitForState("names", "failed")
	expectWords(t, e.expectState("names", "failed"), `column "name" does not exist`)
	eventually(t, "the failed cache's keys to go", func() bool { return len(e.redisKeys("pgrank:names*")) == 0 })
	e.expectUnavailable("names", "1")
}
