package tests

import (
	"encoding/json"
	"strings"
	"testing"
)

// controls clears a terminal, and has one character of each other kind that must be escaped.
const (
	controls        = "\x1b[2J\r\x7f\u009b\u202e"
	escapedControls = `\x1b[2J\r\x7f\u009b\u202e`
)

func expectNoControls(t *testing.T, text string) {
	t.Helper()
	if strings.ContainsAny(text, "\x1b\r\x7f\u009b\u202e") {
		t.Errorf("a control character is printed as it is: %q", text)
	}
}

// printed runs a command that must print no control character, and returns both of its outputs.
func (e *env) printed(code int, args ...string) string {
	e.t.Helper()
	result := e.exits(code, args...)
	expectNoControls(e.t, result.Stdout+result.Stderr)
	return result.Stdout + result.Stderr
}

func TestValueThatFailsAnIndexIsEscaped(t *testing.T) {
	t.Parallel()
	e := newEnv(t)
	e.fillScores("players", 1)
	e.source.exec(`UPDATE players SET name = $1`, controls+"\nreplicator: forged")
	e.create(definition{name: "board", table: "players", selects: "name::integer AS number", orderBy: "score"})

	for _, c := range []struct {
		code    int
		command string
	}{{3, "run --once"}, {3, "status"}, {0, "index show board"}} {
		text := e.printed(c.code, strings.Fields(c.command)...)
		if expectWords(t, text, escapedControls); strings.Contains(text, "\nreplicator: forged") {
			t.Errorf("the value starts a line of %s:\n%s", c.command, text)
		}
	}
	watch, err := e.binary.Start(t.Context(), "status", "--watch")
	must(t, err)
	waitForLog(t, watch, "forged")
	expectWords(t, watch.Stop().Stderr, escapedControls)

	var shown struct{ Error string }
	must(t, json.Unmarshal([]byte(e.printed(0, "index", "show", "board", "--json")), &shown))
	expectWords(t, shown.Error, controls)
}

func TestNamesAndCachedValuesAreEscaped(t *testing.T) {
	takesLong(t)
	t.Parallel()
	const name, escapedName = "a" + controls + "\nb", "a" + escapedControls + `\nb`
	e := newEnv(t).withRedis()
	e.fillScores("players", 1)
	e.source.exec(`UPDATE players SET name = $1`, name)
	e.create(definition{name: name, table: "players", where: "name <> " + literal(controls), orderBy: "score"})
	e.run("cache", "create", "profiles", "--table", "players")

	expectWords(t, e.printed(0, "run", "--once"), escapedName)
	expectWords(t, e.printed(0, "index", "list"), escapedName)
	expectWords(t, e.printed(0, "__complete", "index", "show", ""), escapedName)
	expectWords(t, e.printed(0, "index", "show", name), "'"+escapedControls+"'")
	expectWords(t, e.printed(1, "index", "show", name+"c"), escapedName+"c") // in a server's message
	expectWords(t, e.printed(2, "status", "--\x9b\x1b"), `--\x9b\x1b`)

	e.run("index", "rebuild", name)
	expectWords(t, e.printed(0, "run", "--once", "--log-format", "json"), `"a\u001b[2J\r\u007f\u009b\u202e\nb"`)
	e.printed(0, "cache", "pattern", "profiles")
	var cached struct{ Name string }
	if must(t, json.Unmarshal([]byte(e.printed(0, "cache", "get", "profiles", "1")), &cached)); cached.Name != name {
		t.Errorf("cache get gave the name as %q, want %q", cached.Name, name)
	}
}

func TestWarningIsEscaped(t *testing.T) {
	t.Parallel()
	e := newEnv(t)
	column := identifier(controls + "\nforged")
	e.source.exec(`CREATE TABLE players (id integer PRIMARY KEY, ` + column + ` integer)`)
	nullable := definition{name: "board", table: "players", orderBy: column + " DESC"}
	expectWords(t, e.printed(0, nullable.command()...), `warning: column "`+escapedControls+`\nforged"`)
}
