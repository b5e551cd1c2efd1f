package tests

import (
	"net/url"
	"os"
	"strings"
	"testing"
)

func TestLinkRepeatsAndKeepsGrantsAndViews(t *testing.T) {
	takesLong(t)
	needsLocalServer(t)
	t.Parallel()
	e := newSplitEnv(t)
	e.source.exec(leagueTable)
	e.buildOnce(leagueBoard)
	role := e.source.newRole("app", "")
	app := e.source.as(role)

	e.run("link")
	e.source.exec(`GRANT USAGE ON SCHEMA board TO ` + role)
	app.cannotReadBoard(insufficientPrivilege)
	e.run("link", "board", "--grant", strings.ToUpper(role))
	e.source.exec(`CREATE VIEW podium AS SELECT * FROM board.top('gold', 3) UNION ALL SELECT * FROM board.ranked WHERE rank = 1`)
	before := e.footprint()
	e.run("link")
	e.expectFootprint(before)
	app.readsBoard()

	// A connection as the target's owner is left open only for a role that could have opened it.
	e.source.exec(`GRANT USAGE ON SCHEMA pgrank_link TO ` + role)
	const open = `SELECT coalesce(cardinality(pgrank_link.dblink_get_connections()), 0) FROM board.top('gold', 1)`
	if n := value[int](app, open); n != 0 {
		t.Errorf("a reader has %d open connections", n)
	}
	e.source.exec(`GRANT USAGE ON FOREIGN SERVER ` + e.slotName() + ` TO ` + role)
	if n := value[int](app, open); n != 1 {
		t.Errorf("a user of the server has %d open connections, want 1", n)
	}

	e.source.exec(`ALTER TABLE players ALTER score TYPE bigint`)
	e.run("run", "--once")
	e.expectRefusal(1, []string{"link"}, "podium")
	e.source.exec(`DROP VIEW podium`)
	e.run("link")
	app.readsBoard()
}

func TestLinksGoWithTheirIndexes(t *testing.T) {
	takesLong(t)
	needsLocalServer(t)
	t.Parallel()
	e := newSplitEnv(t).withRedis()
	e.fillScores("players", 20)
	before := e.footprint()
	e.buildOnce(scoreboard, teamTotals, scoreboardOf("third", "players"))
	e.run("link")
	expectLinks := func(want string) {
		t.Helper()
		const links = `SELECT coalesce(string_agg(relnamespace::regnamespace::text, ' ' ORDER BY relnamespace), '') FROM pg_class WHERE relname = 'ranked'`
		if got := value[string](e.source, links); got != want {
			t.Fatalf("the source has the links %q, want %q", got, want)
		}
	}

	for _, d := range []*database{e.source, e.target} {
		d.exec(`CREATE VIEW podium AS SELECT * FROM board.top(3)`)
		e.expectRefusal(1, []string{"index", "drop", "board"}, "podium")
		e.expectRefusal(1, []string{"uninstall", "--yes"}, "podium")
		d.exec(`DROP VIEW podium`)
	}
	stranger := e.source.as(e.source.newRole("stranger", ""))
	e.expectRefusal(1, []string{"index", "drop", "board", "--source", stranger.url}, "replicator link --remove board")

	e.run("index", "drop", teamTotals.name)
	expectLinks("board third")
	for _, outcome := range []string{"Removed", "no such link"} {
		expectWords(t, e.run("link", "--remove", "Third").Stderr, outcome)
		expectLinks("board")
	}
	e.fillCache("profiles", "players")
	e.expectRefusal(1, []string{"uninstall", "--yes", "--redis", startRedis(t).Address}, "--redis", "--force")
	e.linked().compareRanks(scoreboard)
	e.waitForIdleSlot()
	e.run("uninstall", "--yes")
	e.expectFootprint(before)
}

func TestLinkRefusals(t *testing.T) {
	needsLocalServer(t)
	t.Parallel()
	e := newSplitEnv(t)
	e.fillScores("players", 20)
	e.expectRefusal(1, []string{"link"}, "index create")
	e.create(scoreboard)
	stranger := e.source.as(e.source.newRole("stranger", ""))

	e.expectRefusal(1, []string{"link", "absent"}, `"absent" does not exist`)
	e.expectRefusal(1, []string{"link", "--grant", "nobody at all"}, `"nobody at all" does not exist`)
	e.expectRefusal(1, []string{"link", "--source", stranger.url}, "postgres_fdw and dblink")
	e.expectRefusal(1, []string{"link", "--address", e.source.url}, "leads to database", "--address")
	e.expectRefusal(1, []string{"link", "--option", "dbname=absent"}, `"absent" does not exist`, "--address")
	e.expectRefusal(1, []string{"link", "--option", "colour=red"}, "colour")
	e.expectRefusal(2, []string{"link", "--option", "colour"}, "name=value")
	e.expectRefusal(2, []string{"link", "--option", "options=-cwork_mem=1GB"}, "ALTER ROLE")
	e.expectRefusal(2, []string{"link", "--remove", "--grant", "app"}, "--remove")
	e.expectRefusal(2, []string{"link", "--source", e.target.url}, "the target is the source")
	outsider := e.target.as(e.target.newRole("outsider", ""))
	e.expectRefusal(1, []string{"link", "--address", outsider.url}, "may not read", "replicator index grant board")
	e.source.exec(`CREATE SCHEMA board`)
	e.expectRefusal(1, []string{"link"}, `schema "board"`, "Rename")
}

func TestLinkKeepsNoPasswordThatItCanDoWithout(t *testing.T) {
	needsLocalServer(t)
	t.Parallel()
	e := newSplitEnv(t)
	e.fillScores("players", 20)
	e.create(scoreboard)
	e.binary = e.binary.With("PGPASSWORD=the source's")
	for _, flags := range [][]string{nil, {"--address", e.target.url}} {
		e.run(append([]string{"link"}, flags...)...)
		if options := value[string](e.source, `SELECT umoptions::text FROM pg_user_mappings`); strings.Contains(options, "source") {
			t.Errorf("the user mapping has %s", options)
		}
	}
}

// The source has the extensions already, and the link is made by a role that is no superuser, for a
// role of the target that can only read and must give a password.
func TestLinkWithAPassword(t *testing.T) {
	takesLong(t)
	needsLocalServer(t)
	t.Parallel()
	const password = `it's a \secret%`
	e := newEnvIn(newDatabase(t, firstServer, ""), newDatabase(t, privateServer(t), ""))
	e.fillScores("players", 20)
	e.buildOnce(scoreboard)
	e.target.exec(`CREATE ROLE reader LOGIN PASSWORD ` + literal(password) + `; SELECT pgrank.grant_index('board', 'reader')`)
	must(t, os.WriteFile(value[string](e.target, `SHOW hba_file`), []byte("host all reader 127.0.0.1/32 scram-sha-256\nhost all all 127.0.0.1/32 trust\n"), 0o600))
	e.target.exec(`SELECT pg_reload_conf()`)
	e.target.waitUntil(`pg_conf_load_time() > pg_postmaster_start_time()`)

	linker, app := e.source.newRole("linker", ""), e.source.newRole("app", "")
	e.source.exec(`CREATE EXTENSION postgres_fdw; CREATE EXTENSION dblink;
		GRANT USAGE ON FOREIGN DATA WRAPPER postgres_fdw TO ` + linker + `; GRANT CREATE ON DATABASE ` + e.source.name + ` TO ` + linker)
	link := func(code int, password string) {
		t.Helper()
		address, err := url.Parse(e.target.url)
		must(t, err)
		address.User = url.UserPassword("reader", password)
		result := e.exits(code, "link", "--source", e.source.as(linker).url, "--address", address.String(), "--grant", app)
		if strings.Contains(result.Stdout+result.Stderr, "secret") {
			t.Errorf("the password was printed:\n%s%s", result.Stdout, result.Stderr)
		}
	}
	link(1, "wrong secret")
	link(0, password)
	e.run("link") // keeps the address

	reader := &env{t: t, source: e.source, target: e.source.as(app)}
	reader.compareRanks(scoreboard)
	const secrets = `
		SELECT count(*) FROM (SELECT umoptions::text FROM pg_user_mappings UNION ALL SELECT srvoptions::text FROM pg_foreign_server
		                      UNION ALL SELECT prosrc FROM pg_proc) t (text) WHERE text ~ 'secret'`
	if ofReader, ofAll := value[int](reader.target, secrets), value[int](e.source, secrets); ofReader != 0 || ofAll != 1 {
		t.Errorf("the password is in %d places, of which a reader sees %d; want 1 and 0", ofAll, ofReader)
	}
	e.run("link", "--remove")
	if left := value[int](e.source, secrets); left != 0 {
		t.Error("the password outlived the last link")
	}
	e.source.exec(`DROP EXTENSION postgres_fdw, dblink`) // they are still there, and nothing uses them
}
