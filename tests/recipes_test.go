package tests

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5"
)

var (
	// A fenced block, and the table that may follow it.
	example = regexp.MustCompile("(?ms)^```(\\w+)\n(.*?)^```\n((?:^\\|[^\n]*\n)*)")
	// A word as a shell reads it, of the kinds that the manual uses.
	shellWord = regexp.MustCompile(`'([^']*)'|"([^"$\\]*)"|([^\s\\]+)`)
)

func TestRecipes(t *testing.T)         { followPage(t, "recipes.md") }
func TestGuideToChanging(t *testing.T) { followPage(t, "changing.md") }
func TestGuideToQueries(t *testing.T)  { followPage(t, "queries.md") }

// followPage runs the examples of a page of the manual, and compares their results with the page's.
func followPage(t *testing.T, name string) {
	takesLong(t)
	t.Parallel()
	page, err := os.ReadFile("../docs/" + name)
	must(t, err)
	e := newPrivateEnv(t) // it creates a role
	e.start()
	session := e.source.connect()

	compared := 0
	for _, m := range example.FindAllStringSubmatch(string(page), -1) {
		language, code, want := m[1], m[2], m[3]
		if language == "console" {
			for _, command := range strings.Split(code, "$ replicator ")[1:] {
				e.run(shellWords(command)...)
			}
		} else if got := runAsInPsql(t, session, code); want != "" {
			compared++
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("%s(-the manual +the server):\n%s", code, diff)
			}
		}
	}
	if tables := strings.Count(string(page), "```\n|"); compared != tables {
		t.Errorf("%d of the page's %d results were compared", compared, tables)
	}
}

func shellWords(command string) []string {
	var words []string
	for _, m := range shellWord.FindAllStringSubmatch(command, -1) {
		words = append(words, m[1]+m[2]+m[3])
	}
	return words
}

// runAsInPsql runs each statement alone, and returns the last one's result as a Markdown table.
func runAsInPsql(t *testing.T, session *pgx.Conn, script string) string {
	t.Helper()
	var table strings.Builder
	for statement := range strings.SplitSeq(strings.TrimSuffix(script, ";\n"), ";") {
		result := session.PgConn().ExecParams(t.Context(), statement, nil, nil, nil, nil).Read()
		if result.Err != nil {
			t.Fatalf("%s\n%s", explain(result.Err), statement)
		}
		table.Reset()
		for _, field := range result.FieldDescriptions {
			table.WriteString("| " + field.Name + " ")
		}
		table.WriteString("|\n" + strings.Repeat("|---", len(result.FieldDescriptions)) + "|\n")
		for _, row := range result.Rows {
			for _, text := range row {
				table.WriteString("| " + string(text) + " ")
			}
			table.WriteString("|\n")
		}
	}
	return table.String()
}
