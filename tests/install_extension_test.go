package tests

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/pgrank/pgrank/internal/throwaway/pgtemp"
)

func TestExtension(t *testing.T) {
	takesLong(t)
	server, root, directory := relocatedServer(t)
	t.Parallel()
	install := exec.CommandContext(t.Context(), "../scripts/install-extension")
	install.Env = append(install.Environ(), "DESTDIR="+root, "PG_CONFIG="+firstServer.Program("pg_config"))
	if output, err := install.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}

	// What an older release would have left there.
	script := installScript(t)
	release, older := releaseName.FindStringSubmatch(script)[1], olderRelease(script)
	files, err := filepath.Glob(directory + "/pgrank--*")
	must(t, err)
	for _, path := range files {
		text, err := os.ReadFile(path)
		must(t, err)
		must(t, os.WriteFile(older.Replace(path), []byte(older.Replace(string(text))), 0o644))
	}

	for name, test := range map[string]func(*testing.T, extensionEnv){
		"survives dumps":           extensionSurvivesDumps,
		"is upgraded by a daemon":  extensionIsUpgradedByADaemon,
		"is upgraded by its owner": extensionIsUpgradedByItsOwner,
		"does not replace another": extensionDoesNotReplaceAnother,
		"refuses a newer catalog":  extensionRefusesANewerCatalog,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newExtensionEnv(t, server, older.Replace(release)))
		})
	}
}

// extensionEnv is a database on a server that has the extension's files.
type extensionEnv struct {
	*env
	olderVersion string
}

func newExtensionEnv(t *testing.T, server *pgtemp.Server, olderVersion string) extensionEnv {
	t.Helper()
	d := newDatabase(t, server, "")
	e := extensionEnv{newEnvIn(d, d), olderVersion}
	e.fillScores("players", 300)
	return e
}

// expectMembers checks that the extension has all that is in the schema pgrank, and nothing else, and that
// all its tables are dumped.
func (e *env) expectMembers() {
	e.t.Helper()
	if strays := e.target.rows(`
		SELECT o.identity
		FROM (SELECT tableoid, oid FROM pg_proc UNION ALL SELECT tableoid, oid FROM pg_class WHERE relkind IN ('r', 'v', 'c', 'S')) c,
		     pg_identify_object(c.tableoid, c.oid, 0) o
		WHERE c.oid >= 16384 AND o.type <> 'composite type' AND (o.schema = 'pgrank') <> EXISTS (
			SELECT FROM pg_depend d WHERE (d.classid, d.objid, d.deptype) = (c.tableoid, c.oid, 'e'))`); len(strays) > 0 {
		e.t.Errorf("these are on the wrong side of the extension: %s", strays)
	}
	if undumped := e.target.rows(`
		SELECT relname FROM pg_class c, pg_extension e
		WHERE extname = 'pgrank' AND relnamespace = extnamespace AND relkind IN ('r', 'S') AND NOT c.oid = ANY (extconfig)`); len(undumped) > 0 {
		e.t.Errorf("a dump would lack the rows of %s", undumped)
	}
}

func extensionSurvivesDumps(_ *testing.T, e extensionEnv) {
	before := e.footprint()
	e.target.exec(`CREATE EXTENSION pgrank;` + createBoth)
	e.run("run", "--once")
	e.compareRanks(scoreboard)
	e.expectMembers()
	e.checkDumps()

	e.waitForIdleSlot()
	e.target.refuses("2BP01", `DROP EXTENSION pgrank`)
	e.run("uninstall", "--yes")
	e.expectFootprint(before)
}

// useDaemonRole has the binary connect as a role that is no superuser, and returns that role.
func (e extensionEnv) useDaemonRole() string {
	e.t.Helper()
	role := e.target.newRole("daemon", "REPLICATION")
	e.target.exec(`ALTER TABLE players OWNER TO ` + role + `; GRANT CREATE ON DATABASE ` + e.target.name + ` TO ` + role)
	e.binary = e.binary.With("PGRANK_SOURCE=" + e.source.as(role).url)
	return role
}

func extensionIsUpgradedByADaemon(_ *testing.T, e extensionEnv) {
	e.target.as(e.useDaemonRole()).exec(`CREATE EXTENSION pgrank VERSION ` + literal(e.olderVersion) + `;` + createBoth)
	// A restore takes the server's release, under indexes that the older one rendered.
	for _, each := range []*env{e.restored(), e.restored(railsDump...), e.env} {
		each.run("run", "--once")
		each.expectThisRelease()
		each.expectMembers()
	}
	e.compareRanks(teamTotals)
}

// A superuser makes the extension for a daemon that is none.
func extensionIsUpgradedByItsOwner(t *testing.T, e extensionEnv) {
	role := e.useDaemonRole()
	e.target.exec(`CREATE SCHEMA pgrank AUTHORIZATION ` + role + `; CREATE EXTENSION pgrank VERSION ` + literal(e.olderVersion) + `;` + createBoth)
	e.expectRefusal(1, []string{"run", "--once"}, "make install-extension", "ALTER EXTENSION pgrank UPDATE")

	e.target.exec(`ALTER EXTENSION pgrank UPDATE`)
	e.run("run", "--once")
	e.expectThisRelease()
	e.expectMembers()

	restored := e.restored()
	restored.binary = restored.binary.With("PGRANK_SOURCE=" + restored.source.as(role).url)
	restored.source.exec(`UPDATE players SET score = id; GRANT CREATE ON DATABASE ` + restored.source.name + ` TO ` + role)
	restored.run("run", "--once")
	restored.compareRanks(scoreboard)

	e.waitForIdleSlot()
	e.run("uninstall", "--yes")
	if value[bool](e.target, `SELECT EXISTS (SELECT FROM pg_extension WHERE extname = 'pgrank')`) {
		t.Error("the extension outlived uninstall")
	}
}

func extensionDoesNotReplaceAnother(t *testing.T, e extensionEnv) {
	e.create(scoreboard)
	expectWords(t, e.target.refuses("42710", `CREATE EXTENSION pgrank`), "not as an extension", "replicator uninstall")
}

// A newer release's dump, restored on this server, brings its rows to this release's tables.
func extensionRefusesANewerCatalog(t *testing.T, e extensionEnv) {
	e.target.exec(`CREATE EXTENSION pgrank; INSERT INTO pgrank.installation (version, checksum) VALUES (1000, 'newer')`)
	expectWords(t, e.target.refuses("0A000", createBoth), "newer release")
	e.expectRefusal(1, []string{"run", "--once"}, "newer release")
}
