package tests

import (
	"net/url"
	"slices"
	"strings"
	"testing"
)

// footprint lists all that pgrank could have made or left in the source and the target.
func (e *env) footprint() string {
	e.t.Helper()
	const query = `
		SELECT string_agg(object, ', ' ORDER BY object)
		FROM (SELECT 'schema ' || nspname FROM pg_namespace WHERE nspname !~ '^pg_(toast_)?temp_'
		      UNION ALL SELECT 'relation ' || oid::regclass FROM pg_class WHERE oid >= 16384
		      UNION ALL SELECT 'function ' || proname FROM pg_proc WHERE oid >= 16384
		      UNION ALL SELECT 'publication ' || pubname FROM pg_publication
		      UNION ALL SELECT 'slot ' || slot_name FROM pg_replication_slots WHERE database = current_database()) o (object)`
	return "source: " + value[string](e.source, query) + "\ntarget: " + value[string](e.target, query)
}

func (e *env) expectFootprint(want string) {
	e.t.Helper()
	if got := e.footprint(); got != want {
		e.t.Fatalf("the databases hold\n%s\nwant\n%s", got, want)
	}
}

// expectRefusal runs a command that must exit with the code, say the words, and change nothing.
func (e *env) expectRefusal(code int, args []string, words ...string) {
	e.t.Helper()
	before := e.footprint()
	result := e.exits(code, args...)
	expectWords(e.t, result.Stderr, words...)
	if result.Stdout != "" {
		e.t.Errorf("replicator %q printed a result:\n%s", args, result.Stdout)
	}
	e.expectFootprint(before)
}

func TestRefusedDefinitionLeavesNothingAndNamesTheFix(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newSplitEnv(t)
	e.source.exec(`
		CREATE TYPE mood AS ENUM ('calm');
		CREATE TABLE players (id int PRIMARY KEY, score int NOT NULL, rank int, profile json, mood mood);
		CREATE TABLE keyless (score int);
		CREATE UNLOGGED TABLE fleeting (id int PRIMARY KEY, score int);
		CREATE TABLE guarded (id int PRIMARY KEY, score int);
		ALTER TABLE guarded ENABLE ROW LEVEL SECURITY;
		CREATE VIEW seen AS TABLE players`)

	for _, c := range []struct {
		name, table, orderBy string
		words                []string
	}{
		{"board", "absent", "score", []string{"absent", "does not exist"}},
		{"board", "players; DROP TABLE players", "score", []string{"does not exist"}},
		{"board", `"players`, "score", []string{"double quotes"}},
		{"board", "my players", "score", []string{"double quotes"}},
		{"board", "keyless", "score", []string{"primary key", "ALTER TABLE public.keyless ADD PRIMARY KEY"}},
		{"board", "fleeting", "score", []string{"unlogged", "SET LOGGED"}},
		{"board", "guarded", "score", []string{"row security", "--bypass-rls"}},
		{"board", "seen", "score", []string{"view"}},
		{"board", "players", "scroe", []string{`"scroe"`, "id, score, rank"}},
		{"board", "players", "score DOWN", []string{"DESC"}},
		{"board", "players", "score + 1", []string{"expression"}},
		{"board", "players", "rank", []string{"--select", " AS "}},
		{"board", "players", "profile", []string{"profile", "json"}},
		{"board", "players", "mood", []string{"mood", "target"}},
		{"board", "players", " ", []string{"--order-by"}},
		{"public", "players", "score", []string{"public", "another name"}},
		{"pgrank", "players", "score", []string{"pgrank"}},
		{"pg_board", "players", "score", []string{"pg_"}},
		{strings.Repeat("n", 64), "players", "score", []string{"63"}},
	} {
		e.expectRefusal(2, []string{"index", "create", c.name, "--table", c.table, "--order-by", c.orderBy}, c.words...)
	}
	e.run("index", "create", "board", "--table", "guarded", "--order-by", "score", "--bypass-rls")
}

func TestMissingRightIsRefusedWithTheGrantThatRepairsIt(t *testing.T) {
	t.Parallel()
	e := newEnv(t)
	e.fillScores("players", 20)
	role := e.source.newRole("newcomer", "")
	e.binary = e.binary.With("PGRANK_SOURCE=" + e.source.as(role).url)

	replication, create := "ALTER ROLE "+role+" REPLICATION", "GRANT CREATE ON DATABASE "+e.source.name+" TO "+role
	expectWords(t, e.problems(3), replication, create)

	// Each right in turn is the only one missing.
	rights := []struct{ grant, revoke, words string }{
		{replication, "ALTER ROLE " + role + " NOREPLICATION", replication},
		{create, "REVOKE CREATE ON DATABASE " + e.source.name + " FROM " + role, create},
		{"ALTER TABLE players OWNER TO " + role, "ALTER TABLE players OWNER TO postgres", "does not own"},
	}
	for _, right := range rights {
		e.source.exec(right.grant)
	}
	for _, right := range rights {
		e.source.exec(right.revoke)
		e.expectRefusal(2, scoreboard.command(), right.words)
		e.source.exec(right.grant)
	}
	e.problems(0)
	e.buildOnce(scoreboard)
	e.compareRanks(scoreboard)
}

func TestCheckListsEveryServerSettingInTheWay(t *testing.T) {
	t.Parallel()
	e := newPrivateEnv(t, "wal_level=replica", "max_replication_slots=0", "max_wal_senders=0",
		"synchronous_standby_names=*", "synchronous_commit=local")
	e.fillScores("players", 20)
	before := e.footprint()

	expectWords(t, e.problems(3), "wal_level = logical", "max_replication_slots", "max_wal_senders", "synchronous_standby_names")
	expectWords(t, e.exits(3, "check").Stdout, "wal_level = logical")
	e.expectRefusal(2, scoreboard.command(), "wal_level = logical")
	e.expectFootprint(before)
}

func TestWrongUsageExitsTwo(t *testing.T) {
	t.Parallel()
	e := newEnv(t)
	for line, word := range map[string]string{
		"rnu":                                 "rnu",
		"index craete":                        "craete",
		"slot burn":                           "burn",
		"status --jsno":                       "--jsno",
		"status extra":                        "extra",
		"index create --table t --order-by a": "index create",
		"index create board --order-by a":     "table",
		"index create board --table t":        "order-by",
		"index grant board":                   "index grant",
		"index rebuild":                       "index rebuild",
		"run --once --memory lots":            "--memory",
		"run --once --memory 1KiB":            "1MiB",
		"run --once --log-format xml":         "--log-format",
		"demo --duration soon":                "--duration",
	} {
		e.expectRefusal(2, strings.Fields(line), word)
	}
}

func TestOutputAndTablesHoldNoPassword(t *testing.T) {
	t.Parallel()
	const password = "hunter2-s3cret"
	e := newSplitEnv(t)
	e.fillScores("players", 20)
	withPassword := func(d *database) string {
		address, err := url.Parse(d.url)
		must(t, err)
		address.User = url.UserPassword(address.User.Username(), password)
		return address.String()
	}
	source := withPassword(e.source)
	e.binary = e.binary.With("PGRANK_SOURCE="+source, "PGRANK_TARGET="+withPassword(e.target))
	expectNone := func(args ...string) int {
		result, err := e.binary.Run(t.Context(), args...)
		must(t, err)
		if output := result.Stdout + result.Stderr; strings.Contains(output, password) {
			t.Errorf("replicator %q showed the password:\n%s", args, output)
		}
		return result.Code
	}

	for _, args := range [][]string{
		{"--help"}, {"check"}, scoreboard.command(), {"run", "--once"}, {"status"}, {"status", "--json"},
		{"index", "show", "board"}, {"slot", "list"},
	} {
		if code := expectNone(args...); code != 0 {
			t.Errorf("replicator %q: exit code %d", args, code)
		}
	}
	config := e.source.pool.Config().ConnConfig
	for _, broken := range []string{
		strings.Replace(source, "/"+e.source.name, "/absent", 1),
		strings.Replace(source, "sslmode=disable", "sslmode=sometimes", 1),
		strings.Replace(source, password, password+"%zz", 1),
		e.source.url + "&password=" + password + "&connect_timeout=soon",
		"host=" + config.Host + " port=none password = '" + password + "'",
	} {
		if slices.Contains([]int{expectNone("status", "--source", broken), expectNone("check", "--source", broken)}, 0) {
			t.Errorf("--source %s was accepted", broken)
		}
	}
	if value[bool](e.target, `SELECT strpos(schema_to_xml('pgrank', true, false, '')::text, $1) > 0`, password) {
		t.Error("the schema pgrank holds the password")
	}
}
