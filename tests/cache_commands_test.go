package tests

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pgrank/pgrank/cache"
)

func TestCacheCommands(t *testing.T) {
	t.Parallel()
	e := newEnv(t).withRedis()
	e.source.exec(`
		CREATE TABLE visits (who uuid, at timestamptz, n int, page text, PRIMARY KEY (who, at, n));
		INSERT INTO visits SELECT md5(n::text)::uuid, '2024-01-06 09:30Z', n, 'page ' || n % 3 FROM generate_series(1, 500) n`)
	e.run("cache", "create", " Visits ", "--table", "VISITS")
	e.run("cache", "create", "visits", "--table", "visits", "--if-not-exists")
	expectWords(t, e.run("cache", "list").Stdout, "visits", "public.visits", "pending")
	expectWords(t, e.exits(1, "cache", "get", "visits", "1").Stderr, "cannot say", "replicator status")
	foreseen := e.run("cache", "pattern", "visits").Stdout
	e.run("run", "--once")
	if pattern := e.run("cache", "pattern", "visits").Stdout; pattern != foreseen {
		t.Errorf("the pattern is\n%s\nbut before the fill it was\n%s", pattern, foreseen)
	}
	if kind := value[string](e.target, `SELECT kind || ' ' || state FROM pgrank.status JOIN pgrank.offsets USING (name, position)`); kind != "cache ready" {
		t.Errorf("the status is %q", kind)
	}
	if listed := e.run("index", "list").Stdout; strings.Contains(listed, "visits") {
		t.Errorf("the cache is among the indexes:\n%s", listed)
	}

	// Reading needs only Redis.
	const who, want = "c4ca4238-a0b9-2382-0dcc-509a6f75849b", `{"who":"c4ca4238-a0b9-2382-0dcc-509a6f75849b","at":"2024-01-06T09:30:00+00:00","n":1,"page":"page 1"}` + "\n"
	alone := *e.env
	alone.binary = e.binary.With("PGRANK_SOURCE=host=" + t.TempDir())
	for _, typed := range [][]string{
		{"visits", who, "2024-01-06 09:30:00+00", "1"},
		{" VISITS", "{" + strings.ToUpper(who) + "}", "2024-01-06T10:30:00+01:00", " +01 "},
		{`"visits"`, strings.ReplaceAll(who, "-", ""), "2024-01-06 09:30:00", "1"},
	} {
		if got := alone.run(append([]string{"cache", "get"}, typed...)...).Stdout; got != want {
			t.Errorf("cache get %q printed %s", typed, got)
		}
	}
	if missed := alone.exits(3, "cache", "get", "visits", who, "2024-01-06", "1"); missed.Stdout != "" {
		t.Errorf("a missing row printed %q", missed.Stdout)
	}
	expectWords(t, alone.exits(2, "cache", "get", "visits", who).Stderr, `"who" "at" "n"`)
	expectWords(t, alone.exits(2, "cache", "get", "visits", who, "yesterday", "1").Stderr, `"at"`, "2024-01-06 09:30:00+00")
	stats := reported[cache.Stats](&alone, 0, "cache", "stats", "visits")
	if jsonBytes := value[int64](e.source, `SELECT sum(length(row_to_json(v)::text)) FROM visits v`); stats.Rows != 500 || stats.JSONBytes != jsonBytes || stats.PackedBytes != 2*500 {
		t.Errorf("the stats are %+v, want %d bytes of JSON", stats, jsonBytes)
	}

	e.run("cache", "rebuild", "visits")
	e.expectState("visits", "stale")
	e.expectCached("visits", "who::text, at::text, n::text", "TABLE visits")
	e.run("run", "--once")
	expectWords(t, e.run("cache", "pattern", "visits").Stdout, `"version": 2`)
	e.expectCached("visits", "who::text, at::text, n::text", "TABLE visits")

	e.run("cache", "drop", "visits")
	e.run("cache", "drop", "visits", "--if-exists")
	e.expectUnavailable("visits", who, "2024-01-06", "1")
	e.fillCache("other", "visits")
	e.run("uninstall", "--yes")
	if keys := e.redisKeys("*"); len(keys) > 0 {
		t.Errorf("Redis still has %q", keys)
	}
}

func TestCacheTakesAnEditedPattern(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newEnv(t).withRedis()
	e.fillScores("players", 100)
	e.fillCache("players", "players")
	e.expectCached("players", "id", "TABLE players")
	save := func(text string) string {
		path := filepath.Join(t.TempDir(), "pattern.json")
		must(t, os.WriteFile(path, []byte(text), 0o600))
		return path
	}
	printed := e.run("cache", "pattern", "players").Stdout
	e.run("cache", "drop", "players")

	e.expectRefusal(2, []string{"cache", "create", "players", "--table", "players", "--pattern", save(strings.Replace(printed, `"text"`, `"date"`, 1))}, `"name"`, `"text"`)
	e.expectRefusal(2, []string{"cache", "create", "players", "--table", "players", "--pattern", save(printed[:len(printed)/2])}, "line")

	// The same name and version as before, which the reader must not take for the same pattern.
	e.fillCache("players", "players", "--pattern", save("\ufeff"+`{"format": 1, "key": ["id"], "columns": [`+"\r\n"+
		`{"name": "score", "type": "BIGINT", "values": {"37": 900}}, {"name": "id", "type": "bigint"}]}`))
	e.expectCached("players", "id", "SELECT id, score FROM players")
	e.source.exec(`ALTER TABLE players ADD note text; UPDATE players SET score = id * 1e9`)
	e.run("cache", "rebuild", "players")
	e.run("run", "--once")
	e.expectCached("players", "id", "SELECT id, score FROM players")
	expectWords(t, e.run("cache", "pattern", "players").Stdout, `"37": 900`)

	e.source.exec(`ALTER TABLE players ALTER score TYPE numeric`)
	expectWords(t, e.exits(3, "run", "--once").Stderr, "is failed", `"numeric"`)
}

func TestCacheRefusals(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newEnv(t).withRedis()
	e.fillScores("players", 10)
	e.source.exec(`
		CREATE TABLE heap (n int);
		CREATE TABLE sums (id int PRIMARY KEY, a int, twice int GENERATED ALWAYS AS (2 * a) STORED);
		CREATE TABLE logins (id int PRIMARY KEY, email text NOT NULL CONSTRAINT email UNIQUE);
		ALTER TABLE logins REPLICA IDENTITY USING INDEX email`)
	create := func(name, table string, flags ...string) []string {
		return append([]string{"cache", "create", name, "--table", table}, flags...)
	}
	e.expectRefusal(2, create("c", "nowhere"), "does not exist")
	e.expectRefusal(2, create("c", "heap"), "no primary key")
	e.expectRefusal(2, create("c", "logins"), "REPLICA IDENTITY DEFAULT")
	e.expectRefusal(2, create("c", "sums", "--columns", "twice"), "Have a in --columns")
	e.expectRefusal(2, create("c", "players", "--columns", "name; DROP TABLE players"))
	e.expectRefusal(2, create("c", "players", "--columns", "nickname"), "id, name, score")
	e.expectRefusal(2, create("c", "players", "--redis", " "), "PGRANK_REDIS")
	if refused := e.exits(2, create("c", "players", "--redis", "redis://:hunter2@localhost:port")...); strings.Contains(refused.Stderr, "hunter2") {
		t.Errorf("the password is in %q", refused.Stderr)
	}
	locked := startRedis(t, "--requirepass", "hunter2")
	e.expectRefusal(1, create("c", "players", "--redis", locked.Address), "NOAUTH", "--redis")

	e.buildOnce(scoreboard)
	e.fillCache("players", "players")
	e.expectRefusal(2, create("board", "players"), "rank index")
	e.expectRefusal(2, create("players", "players", "--columns", "name", "--if-not-exists"), "another definition")
	e.expectRefusal(2, scoreboardOf("players", "players").command(), "a cache is named")
	e.expectRefusal(1, []string{"cache", "drop", "board"}, `cache "board" does not exist`)
	e.expectRefusal(1, []string{"index", "drop", "players"}, `index "players" does not exist`)
	e.expectRefusal(1, []string{"cache", "drop", "players", "--redis", locked.Address}, "--force")
	expectWords(t, e.exits(3, "check", "--redis", locked.Address).Stdout, "NOAUTH")

	// Another installation on the same Redis.
	other := newEnv(t).cachingIn(e.redis, e.nodes...)
	other.fillScores("players", 1)
	other.expectRefusal(2, create("players", "players"), "another installation", "DEL pgrank:players")
	e.expectCached("players", "id", "TABLE players")

	expectWords(t, e.exits(3, "run", "--once", "--redis", " ").Stderr, `cache "players" is stale`, "PGRANK_REDIS")
	e.expectState("board", "ready")
	e.run("run", "--once", "--redis", "Valkey://:hunter2@"+locked.Address)

	e.source.exec(`
		CREATE SCHEMA elsewhere;
		SET LOCAL search_path = public, elsewhere; -- which the daemon's role does not have
		CREATE FUNCTION elsewhere.one() RETURNS int IMMUTABLE RETURN 1;
		CREATE FUNCTION next(n int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN n + one(); END';
		CREATE TABLE counts (id int PRIMARY KEY, after int GENERATED ALWAYS AS (next(id)) STORED);
		INSERT INTO counts VALUES (1)`)
	expectWords(t, e.exits(3, create("counts", "counts", "--wait")...).Stderr, "one() does not exist", "SET search_path")
}

func TestAnotherRedisIsNotTakenForTheCaches(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newEnv(t).withRedis()
	e.fillScores("players", 10)
	e.fillCache("players", "players")
	staging := newEnv(t).withRedis()
	staging.fillScores("players", 5)
	staging.fillCache("players", "players")

	empty := e.nodes[0].Address + "/3"
	expectWords(t, e.exits(3, "reconcile", "--redis", empty).Stderr, "none of its rows", "--redis")
	for _, state := range []string{"ready", "stale"} {
		for _, wrong := range []string{empty, staging.nodes[0].Address} {
			e.expectRefusal(1, []string{"cache", "drop", "players", "--redis", wrong}, "does not have it", "--force")
			e.expectRefusal(1, []string{"uninstall", "--yes", "--redis", wrong}, "does not have it", "--force")
		}
		e.expectState("players", state)
		e.run("cache", "rebuild", "players")
	}
	e.run("cache", "drop", "players")
	e.expectUnavailable("players", "1")
	staging.expectCached("players", "id", "TABLE players")
}

func TestLeaderboardExample(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newEnv(t).withRedis()
	e.fillScores("players", 101)
	e.source.exec(`ALTER TABLE players ADD country text; UPDATE players SET country = 'Peru' WHERE score = 99`)
	e.run("index", "create", "board", "--table", "players", "--order-by", "score DESC")
	e.run("cache", "create", "profiles", "--table", "players", "--columns", "name, country")
	e.run("run", "--once")

	example := exec.CommandContext(t.Context(), "go", "run", "../examples/leaderboard")
	example.Env = append(os.Environ(), "DATABASE_URL="+e.source.url, "PGRANK_REDIS=redis://"+e.nodes[0].Address)
	got, err := example.CombinedOutput()
	want := value[string](e.source, `
		SELECT string_agg(format(E'%2s  %8s  %s\n', rank, score, concat_ws(', ', name, country)), '' ORDER BY rank)
		FROM (SELECT rank() OVER (ORDER BY score DESC), * FROM players) p WHERE rank <= 10`)
	if err != nil || string(got) != want {
		t.Errorf("the example printed\n%s(%v), want\n%s", got, err, want)
	}
}
