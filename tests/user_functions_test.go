package tests

import (
	"context"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
)

// No body here names the schema of the function that it calls.
const userFunctions = `
	CREATE SCHEMA tools;
	CREATE FUNCTION tools.step() RETURNS int IMMUTABLE RETURN 3;
	SET LOCAL search_path = public, tools;
	CREATE FUNCTION level(n bigint) RETURNS bigint IMMUTABLE LANGUAGE sql AS 'SELECT n / step()';
	CREATE FUNCTION sane(n bigint) RETURNS boolean IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN level(n) < 1000; END';
	CREATE FUNCTION add_level(total bigint, n bigint) RETURNS bigint IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN total + level(n); END';
	CREATE FUNCTION tools.bound(n bigint) RETURNS boolean IMMUTABLE RETURN sane(n * 50);
	CREATE AGGREGATE levels(bigint) (sfunc = add_level, stype = bigint, initcond = 0);
	CREATE DOMAIN points AS bigint CHECK (sane(VALUE))`

// withUserFunctions makes a table that uses userFunctions. Only the source has their schemas in its search_path.
func (e *env) withUserFunctions() *env {
	e.t.Helper()
	e.execBoth(userFunctions)
	e.source.exec(`ALTER DATABASE ` + e.source.name + ` SET search_path = public, tools`)
	config := e.source.pool.Config()
	delete(config.ConnConfig.RuntimeParams, "search_path")
	pool, err := pgxpool.NewWithConfig(context.Background(), config)
	must(e.t, err)
	earlier := e.source.pool
	e.source.pool = pool
	e.t.Cleanup(func() {
		pool.Close()
		e.source.pool = earlier
	})
	e.source.exec(`
		CREATE TABLE players (id int PRIMARY KEY, score bigint NOT NULL, best points, past points[], tier bigint GENERATED ALWAYS AS (level(score)) STORED);
		INSERT INTO players SELECT id, id * 37 % 101, id % 9, ARRAY[id % 4] FROM generate_series(1, 40) id`)
	return e
}

const rescore = `UPDATE players SET score = (score + id) % 101, best = id % 5 WHERE id % 2 = 0; DELETE FROM players WHERE id = (SELECT min(id) FROM players)`

var (
	byTier   = definition{name: "tiers", table: "players", key: "id", orderBy: "tier"}
	byDomain = definition{name: "domains", table: "players", key: "id", selects: "past", orderBy: "best"}
	byLevels = definition{
		name: "levels", table: "players", where: "bound(score)", groupBy: "level(id) AS team",
		selects: "levels(score) AS total, level(max(score)) AS top", orderBy: "total",
	}
)

func TestUsersFunctionsFindNamesAsOnTheSource(t *testing.T) {
	takesLong(t)
	inBothPlacements(t, func(t *testing.T, e *env) {
		cached := e.withUserFunctions().withRedis()
		definitions := []definition{byTier, byDomain, byLevels}
		cached.fillCache("players", "players")
		e.follow(definitions...)
		e.forbidRepairs()
		e.source.exec(rescore)
		e.catchUp()
		for _, d := range definitions {
			e.compareRanks(d)
		}
		cached.expectCached("players", "id", "TABLE players")
		e.expectNoDrift()
		if e.target != e.source {
			needsLocalServer(t)
			e.run("link", byDomain.name)
			e.linked().compareRanks(byDomain)
		}
	})
}

func TestUsersSearchPathNeverReachesOurOwnStatements(t *testing.T) {
	t.Parallel()
	e := newEnv(t).withUserFunctions()
	e.create(byLevels)
	// With public first, each of these would take the place of PostgreSQL's own.
	e.source.exec(`
		CREATE FUNCTION decoy() RETURNS boolean LANGUAGE plpgsql AS $$BEGIN RAISE 'pgrank called a function in public'; END$$;
		CREATE FUNCTION unnest(levels._change[]) RETURNS SETOF levels._change LANGUAGE sql AS 'SELECT NULL::levels._change WHERE public.decoy()';
		CREATE FUNCTION unnest(levels._shift[]) RETURNS SETOF levels._shift LANGUAGE sql AS 'SELECT NULL::levels._shift WHERE public.decoy()';
		CREATE FUNCTION same_row(tid, tid) RETURNS boolean LANGUAGE sql AS 'SELECT public.decoy()';
		CREATE OPERATOR public.= (leftarg = tid, rightarg = tid, function = same_row);
		UPDATE pgrank.consumers SET layout = layout || '{"search_path": ["public", "pg_catalog", "tools"]}';
		SELECT pgrank.generate('levels', with_tables => false)`)
	e.run("run", "--once")
	e.source.exec(rescore)
	e.run("run", "--once")
	e.compareRanks(byLevels)
	e.source.exec(rescore + `; SELECT pgrank.refresh('levels')`)
	e.compareRanks(byLevels)
}

func TestIndexGetsItsSearchPathAtARepair(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newEnv(t).withUserFunctions()
	e.buildOnce(byTier, byLevels, definition{name: "plain", table: "players", selects: "score * 2 AS twice", orderBy: "twice"})
	if value[bool](e.target, `SELECT layout ? 'search_path' FROM pgrank.indexes WHERE name = 'plain'`) {
		t.Error("an index with no function of the user's has a search_path")
	}

	// An earlier release recorded none. Its side tables still fit.
	e.target.exec(`
		UPDATE pgrank.consumers SET layout = layout - 'search_path' WHERE name = 'tiers';
		SELECT pgrank.generate('tiers', with_tables => false)`)
	const fits = `SELECT pgrank.fitted_layout(i, pgrank.replan(i, pgrank.describe_for(pgrank.session(), i.table_oid))) IS NOT NULL
		FROM pgrank.indexes i WHERE name = 'tiers'`
	if !value[bool](e.target, fits) {
		t.Error("the side tables no longer fit")
	}
	e.run("index", "rebuild", "tiers")
	e.source.exec(rescore)
	e.run("run", "--once")
	e.compareRanks(byTier)

	// The caller's search_path is kept, though the daemon's is another.
	e.source.exec(`ALTER DATABASE ` + e.source.name + ` RESET search_path;
		SELECT pgrank.create_index('domains', 'players', 'best', select_list => 'past');
		DROP FUNCTION tools.bound CASCADE;
		CREATE FUNCTION tools.bound(n bigint) RETURNS boolean IMMUTABLE RETURN sane(n * 40)`)
	e.run("index", "rebuild", "levels")
	e.run("run", "--once")
	e.source.exec(`ALTER DATABASE ` + e.source.name + ` SET search_path = public, tools`)
	e.compareRanks(byDomain)
	e.compareRanks(byLevels)

	e.source.exec(`ALTER TABLE players DROP tier`) // which PostgreSQL itself cannot restore
	restored := e.restored("--schema-only", "--no-publications")
	restored.source.exec(`SET LOCAL search_path = public, tools; INSERT INTO players VALUES (1, 30); RESET search_path; SELECT pgrank.refresh('levels')`)
	if total := value[int](restored.source, `SELECT total FROM levels.top(1)`); total != 10 {
		t.Errorf("the restored index has the total %d, want 10", total)
	}
}

func TestRebuildCallsTheFunctionThatNowHasTheName(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newEnv(t)
	e.fillScores("players", 20)
	e.source.exec(`CREATE FUNCTION points(n bigint) RETURNS bigint IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN n; END'`)
	byPoints := definition{name: "board", table: "players", key: "id", selects: "points(score) AS points", orderBy: "points"}
	e.buildOnce(byPoints)

	e.source.exec(`
		ALTER FUNCTION points RENAME TO old_points;
		CREATE FUNCTION points(n bigint) RETURNS bigint IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN -n; END'`)
	e.run("index", "rebuild", "board")
	e.run("run", "--once")
	e.compareRanks(byPoints)
	e.source.exec(`DROP FUNCTION old_points`)
}

func TestUsersFunctionsReadLiteralsAsOnTheSource(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newSplitEnv(t)
	e.execBoth(`CREATE FUNCTION late(day date) RETURNS boolean IMMUTABLE LANGUAGE plpgsql AS $$BEGIN RETURN day > '01/02/2020'::date; END$$`)
	e.source.exec(`
		ALTER DATABASE ` + e.source.name + ` SET datestyle = 'SQL, DMY';
		ALTER DATABASE ` + e.source.name + ` SET intervalstyle = sql_standard;
		CREATE TABLE visits (id int PRIMARY KEY, day date NOT NULL, stay interval NOT NULL);
		INSERT INTO visits SELECT id, date '2020-01-01' + id * 3, make_interval(days => -id, hours => 2) FROM generate_series(1, 20) id`)
	session := e.source.userSession()
	visits := definition{name: "visits", table: "visits", orderBy: "stay", where: "late(day)"}
	days := definition{name: "days", table: "visits", where: "late(day)", groupBy: "day", selects: "count(*) AS n", orderBy: "n"}
	e.buildOnce(visits, days)
	e.source.exec(`UPDATE visits SET day = day + 1, stay = stay - interval '1 day'`)
	e.run("run", "--once")

	e.expectFiltered(session, visits, 10)
	if groups := value[int](e.target, `SELECT days.size()`); groups != 10 {
		t.Errorf("there are %d days after 1 February, want 10", groups)
	}
	e.expectNoDrift()
}

func TestCachesFunctionsReadDatesAsOnTheSource(t *testing.T) {
	t.Parallel()
	e := newEnv(t)
	e.source.exec(`ALTER DATABASE ` + e.source.name + ` SET datestyle = 'SQL, DMY'`)
	session := e.source.userSession()
	_, err := session.Exec(t.Context(), `
		CREATE FUNCTION late(day date) RETURNS boolean IMMUTABLE LANGUAGE plpgsql AS $$BEGIN RETURN day > '01/02/2020'::date; END$$;
		CREATE TABLE visits (id int PRIMARY KEY, day date NOT NULL, late boolean GENERATED ALWAYS AS (late(day)) STORED)`)
	must(t, err)
	cached := e.withRedis()
	cached.fillCache("visits", "visits")
	_, err = session.Exec(t.Context(), `INSERT INTO visits SELECT id, date '2020-01-01' + id * 3 FROM generate_series(1, 20) id`)
	must(t, err)
	e.run("run", "--once")
	cached.expectCached("visits", "id", "TABLE visits")
}
