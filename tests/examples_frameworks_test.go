//go:build examples

// These need Django and Node. scripts/examples installs those, and runs the tests.

package tests

import (
	"cmp"
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"testing"
)

// copyExample returns a copy of an application, with the output of replicator sql in one more file.
func copyExample(t *testing.T, name, script string) string {
	t.Helper()
	original, err := filepath.Abs("../examples/" + name)
	must(t, err)
	entries, err := os.ReadDir(original)
	must(t, err)
	dir := t.TempDir()
	for _, entry := range entries {
		switch from, to := filepath.Join(original, entry.Name()), filepath.Join(dir, entry.Name()); {
		case entry.Name() == "node_modules":
			must(t, os.Symlink(from, to))
		case entry.IsDir():
			must(t, os.CopyFS(to, os.DirFS(from)))
		default:
			text, err := os.ReadFile(from)
			must(t, err)
			must(t, os.WriteFile(to, text, 0o644))
		}
	}
	must(t, os.WriteFile(filepath.Join(dir, script), []byte(installScript(t)), 0o644))
	return dir
}

func TestDjangoApplication(t *testing.T) {
	t.Parallel()
	e, dir := newEnv(t), copyExample(t, "django", "scores/migrations/pgrank.sql")
	server := e.source.pool.Config().ConnConfig
	variables := []string{
		"PGHOST=" + server.Host, "PGPORT=" + strconv.Itoa(int(server.Port)), "PGDATABASE=" + server.Database,
		"PGUSER=" + server.User, "PGPASSWORD=" + server.Password,
	}
	python := cmp.Or(os.Getenv("PGRANK_TEST_PYTHON"), "/usr/bin/python3")
	run := func(args ...string) string {
		return runProgram(t, dir, variables, append([]string{python, "manage.py"}, args...)...)
	}
	run("makemigrations", "--check", "--dry-run")
	e.followApplication(run, func() { run("migrate", "scores", "0002") })

	run("migrate", "scores", "zero")
	if left := e.target.rows(`TABLE pgrank.status`); len(left) > 0 {
		t.Errorf("the migrations were reversed, and left %s", left)
	}

	// Django runs its tests in a database of its own.
	run("test", "--keepdb")
	address, err := url.Parse(e.source.url)
	must(t, err)
	address.Path = "/test_" + server.Database
	own := openDatabase(t, firstServer, address.String())
	own.expectRolledBack()
}

func TestDrizzleApplication(t *testing.T) {
	t.Parallel()
	e, dir := newEnv(t), copyExample(t, "drizzle", "migrations/0000_pgrank.sql")
	run := func(args ...string) string {
		return runProgram(t, dir, []string{"DATABASE_URL=" + e.source.url}, append([]string{"node", "main.js"}, args...)...)
	}
	// Drizzle applies all that its journal lists, so this hides the last entry.
	e.followApplication(run, func() {
		path := filepath.Join(dir, "migrations/meta/_journal.json")
		whole, err := os.ReadFile(path)
		must(t, err)
		var journal struct {
			Entries []json.RawMessage `json:"entries"`
		}
		must(t, json.Unmarshal(whole, &journal))
		journal.Entries = journal.Entries[:len(journal.Entries)-1]
		earlier, err := json.Marshal(journal)
		must(t, err)
		must(t, os.WriteFile(path, earlier, 0o644))
		run("migrate")
		must(t, os.WriteFile(path, whole, 0o644))
	})

	own := newDatabase(t, firstServer, "")
	runProgram(t, dir, []string{"TEST_DATABASE_URL=" + own.url}, "npm", "test")
	own.expectRolledBack()
}
