package tests

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// runProgram runs a program that must succeed, with more variables, and returns its standard output.
func runProgram(t *testing.T, dir string, variables []string, command ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 5*patience) // it may have to be compiled
	defer cancel()
	var stderr strings.Builder
	program := exec.CommandContext(ctx, command[0], command[1:]...)
	program.Dir, program.Env, program.Stderr = dir, append(os.Environ(), variables...), &stderr
	stdout, err := program.Output()
	if err != nil {
		t.Fatalf("%q: %v\n%.4000s%.4000s", command, err, stdout, stderr.String())
	}
	return string(stdout)
}

// followApplication takes one of the applications of docs/applications.md from an empty database to its
// second definition. They all have the commands page and score, and migrate with no arguments.
func (e *env) followApplication(run func(args ...string) string, migrateToFirstDefinition func()) {
	e.t.Helper()
	expect := func(printed, players, wanted string) {
		e.t.Helper()
		want := value[string](e.source, `
			SELECT coalesce(string_agg(format(E'%s %s %s\n', rank, name, score), '' ORDER BY row_number), '')
			FROM (SELECT *, rank() OVER (ORDER BY score DESC), row_number() OVER (ORDER BY score DESC, id) FROM players WHERE `+players+`) p
			WHERE `+wanted)
		if printed != want {
			e.t.Errorf("of the players where %s, and for %s, the example printed\n%swant\n%s", players, wanted, printed, want)
		}
	}

	migrateToFirstDefinition()
	expect(run("page", "1"), "true", "true") // no daemon has run yet

	e.source.exec(`INSERT INTO players SELECT id, 'O''Hara ' || id, id * 37 % 11, id % 5 = 0 FROM generate_series(1, 23) id`)
	e.start()
	e.await("board")
	expect(run("page", "2"), "true", "row_number BETWEEN 11 AND 20")
	expect(run("score", "5", "9"), "true", "id = 5 AND score = 9")

	run("migrate")
	e.await("board")
	expect(run("page", "2"), "NOT banned", "row_number BETWEEN 11 AND 20")
	if got := run("score", "5", "10"); got != "not on the board\n" {
		e.t.Errorf("for a banned player, the example printed %q", got)
	}
}

// expectRolledBack checks the database in which an application's own tests have run.
func (d *database) expectRolledBack() {
	d.t.Helper()
	const left = `SELECT concat_ws(' ', state, replacement, board.size(), (SELECT count(*) FROM players)) FROM pgrank.status`
	if got := value[string](d, left); got != "pending 0 0" {
		d.t.Errorf("the example's tests left the state, entries and players %q, want pending 0 0", got)
	}
}

func TestGoApplication(t *testing.T) {
	takesLong(t)
	t.Parallel()
	const dir = "../examples/pgx"
	e, program := newEnv(t), filepath.Join(t.TempDir(), "example")
	runProgram(t, dir, nil, "go", "build", "-o", program)
	run := func(args ...string) string {
		return runProgram(t, dir, []string{"DATABASE_URL=" + e.source.url}, append([]string{program}, args...)...)
	}
	e.followApplication(run, func() { run("migrate", "2") })

	own := newDatabase(t, firstServer, "")
	runProgram(t, dir, []string{"TEST_DATABASE_URL=" + own.url}, "go", "test", "-count=1")
	own.expectRolledBack()
}

// The tests run the examples, so the guide's code works if it is theirs.
func TestGuideToApplicationsQuotesTheExamples(t *testing.T) {
	t.Parallel()
	unspaced := func(path string) string {
		text, err := os.ReadFile(path)
		must(t, err)
		return strings.Join(strings.Fields(string(text)), " ")
	}
	sources := map[string]string{}
	for language, pattern := range map[string]string{"sql": "pgx/migrations/*.sql", "go": "pgx/*.go", "python": "django/scores/*.py", "js": "drizzle/*.js"} {
		paths, err := filepath.Glob("../examples/" + pattern)
		must(t, err)
		for _, path := range paths {
			sources[language] += unspaced(path) + "\n"
		}
	}

	page, err := os.ReadFile("../docs/applications.md")
	must(t, err)
	quoted := map[string]bool{}
	for _, block := range example.FindAllStringSubmatch(string(page), -1) {
		language := block[1]
		quoted[language] = true
		for paragraph := range strings.SplitSeq(block[2], "\n\n") {
			if !strings.Contains(sources[language], strings.Join(strings.Fields(paragraph), " ")) {
				t.Errorf("no example in %s has this:\n%s", language, paragraph)
			}
		}
	}
	if len(quoted) != len(sources) {
		t.Errorf("the guide has code in %v, want %d languages", quoted, len(sources))
	}
}
