package tests

import (
	"os"
	"strings"
	"testing"
)

func TestDemoOffATerminalEndsByItselfAndLeavesNothing(t *testing.T) {
	takesLong(t)
	needsLocalServer(t)
	t.Parallel()
	// Under root the server runs as nobody, who cannot enter a t.TempDir.
	dir, err := os.MkdirTemp("", "pgrank-demo-")
	must(t, err)
	defer os.RemoveAll(dir)
	must(t, os.Chmod(dir, 0o755))

	// The demo must not touch the database that the environment names.
	e := newEnv(t)
	e.binary = e.binary.With("TMPDIR="+dir, "PGRANK_TARGET="+e.source.url)
	before := e.footprint()

	output := e.run("demo", "--duration", "1s").Stdout
	expectWords(t, output, "board.top(10)", "board.around(4242, 5)", "JOIN members", "league.top(3)", "lag", "psql 'postgres://postgres@127.0.0.1:",
		"ranks equal the window function's", "count(*)")
	if strings.Contains(output, "\x1b") {
		t.Errorf("the output has escape codes:\n%q", output)
	}
	left, err := os.ReadDir(dir)
	must(t, err)
	if len(left) > 0 {
		t.Errorf("the demo left %v behind", left)
	}
	e.expectFootprint(before)
}
