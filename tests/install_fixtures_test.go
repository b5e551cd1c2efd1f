package tests

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/pgrank/pgrank/internal/throwaway/pgtemp"
)

// railsDump has the flags that make Rails' structure.sql.
var railsDump = []string{"--schema-only", "--no-privileges", "--no-owner"}

// teamTotals is a grouped index beside scoreboard, with a name and a literal that need quoting.
var teamTotals = definition{
	name: `Team's "Totals"`, table: "players", where: `name <> E'o''brien\\ $$'`,
	groupBy: "nullif(id % 7, 0) AS team", selects: "sum(score) AS points, max(name) AS last_name", orderBy: "points DESC NULLS LAST",
}

const createBoth = `
	SELECT pgrank.create_index('board', 'players', 'score DESC', select_list => 'name');
	SELECT pgrank.create_index('"Team''s ""Totals"""', 'players', 'points DESC NULLS LAST', where_clause => $w$name <> E'o''brien\\ $$'$w$,
	                           group_by => 'nullif(id % 7, 0) AS team', select_list => 'sum(score) AS points, max(name) AS last_name')`

// psql runs a script, and stops at its first error.
func (d *database) psql(script string) (output string, err error) {
	needsLocalServer(d.t)
	psql := exec.CommandContext(d.t.Context(), d.server.Program("psql"), "--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1", d.url)
	psql.Stdin = strings.NewReader(script)
	printed, err := psql.CombinedOutput()
	return string(printed), err
}

func (d *database) mustPsql(script string) {
	d.t.Helper()
	if output, err := d.psql(script); err != nil {
		d.t.Fatalf("psql: %v\n%.3000s", err, output)
	}
}

// restored returns an installation in a new database, made from a dump that must restore with no error.
func (e *env) restored(dumpFlags ...string) *env {
	e.t.Helper()
	needsLocalServer(e.t)
	dump, err := exec.CommandContext(e.t.Context(), e.target.server.Program("pg_dump"), append(dumpFlags, e.target.url)...).Output()
	must(e.t, err)
	restored := newDatabase(e.t, e.target.server, "")
	restored.mustPsql(string(dump))
	return newEnvIn(restored, restored)
}

// installScript is what replicator sql prints, with no database in reach.
func installScript(t *testing.T) string {
	t.Helper()
	result, err := binary.Run(t.Context(), "sql")
	if err != nil || result.Code != 0 {
		t.Fatalf("replicator sql: %v\n%s", err, result.Stderr)
	}
	return result.Stdout
}

var releaseName = regexp.MustCompile(`Installs pgrank (\d+\.([0-9a-f]+)) `)

// olderRelease turns this release's script or control file into one of another checksum, which lacks a
// function and has a different template.
func olderRelease(script string) *strings.Replacer {
	return strings.NewReplacer(releaseName.FindStringSubmatch(script)[2], "01d",
		"FUNCTION pgrank.refresh(", "FUNCTION pgrank.retired(", "the top tenth", "the first decile")
}

// expectThisRelease tells it from olderRelease, in the schema pgrank and in the index board.
func (e *env) expectThisRelease() {
	e.t.Helper()
	expectWords(e.t, e.target.refuses(invalidParameterValue, `SELECT board.percentile(90)`), "the top tenth")
	e.target.exec(`BEGIN; SELECT pgrank.refresh('board'); ROLLBACK`)
}

// relocatedServer starts a server from a copy of the installation under root, so that a test can give it
// extensions. A server finds its files relative to its own program.
func relocatedServer(t *testing.T) (server *pgtemp.Server, root, extensions string) {
	t.Helper()
	needsLocalServer(t)
	root, err := os.MkdirTemp("", "pgrank-relocated-") // the server's user cannot enter a t.TempDir
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(root)) })
	must(t, os.Chmod(root, 0o755))
	printed, err := exec.CommandContext(t.Context(), firstServer.Program("pg_config"), "--bindir", "--sharedir", "--libdir", "--pkglibdir").Output()
	must(t, err)
	dirs := strings.Split(strings.TrimSpace(string(printed)), "\n")
	bin, share := dirs[0], dirs[1]

	must(t, os.MkdirAll(root+bin, 0o755))
	for _, program := range []string{"/postgres", "/initdb"} {
		content, err := os.ReadFile(bin + program)
		must(t, err)
		// Conda's builds go by a fixed path instead, with room after it for an installer to rewrite it.
		content = bytes.ReplaceAll(content, []byte(share+strings.Repeat("\x00", len(root)+1)), []byte(root+share+"\x00"))
		must(t, os.WriteFile(root+bin+program, content, 0o755))
	}
	must(t, os.MkdirAll(root+share+"/extension", 0o755))
	for _, dir := range []string{bin, share, share + "/extension"} {
		entries, err := os.ReadDir(dir)
		must(t, err)
		for _, entry := range entries {
			if !strings.HasPrefix(entry.Name(), "pgrank") { // which would be written through
				linkUnder(t, root, filepath.Join(dir, entry.Name()))
			}
		}
	}
	linkUnder(t, root, dirs[2])
	linkUnder(t, root, dirs[3])
	return serverFrom(t, root+bin), root, root + share + "/extension"
}

// linkUnder makes a path appear under root too, unless something is there.
func linkUnder(t *testing.T, root, path string) {
	t.Helper()
	if _, err := os.Lstat(root + path); err != nil {
		must(t, os.MkdirAll(filepath.Dir(root+path), 0o755))
		must(t, os.Symlink(path, root+path))
	}
}
