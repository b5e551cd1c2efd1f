//go:build shipping

package shipping

import (
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"
)

// patience bounds every wait. Only a failing test uses it up.
const patience = 60 * time.Second

func TestMain(m *testing.M) {
	if err := os.Chdir("../.."); err != nil { // paths are from the root of the repository
		log.Fatal(err)
	}
	goleak.VerifyTestMain(m)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// publicDir is a t.TempDir that the user nobody can enter, with a path short enough for a socket.
func publicDir(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "pgrank-")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	must(t, os.Chmod(dir, 0o755))
	return dir
}

// run runs a program in dir, with more environment variables. It must succeed.
func run(t *testing.T, dir string, env []string, argv ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), env...)
	printed, err := output(cmd)
	must(t, err)
	return printed
}

// output returns a command's standard output, trimmed. An error quotes all that it printed.
func output(cmd *exec.Cmd) (string, error) {
	stdout, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s: %w\n%s%s", cmd, err, stdout, exit.Stderr)
	}
	return strings.TrimSpace(string(stdout)), err
}

// eventually repeats an attempt until it succeeds, or else returns its last error.
func eventually(attempt func() error) error {
	for start := time.Now(); ; time.Sleep(50 * time.Millisecond) {
		if err := attempt(); err == nil || time.Since(start) > patience {
			return err
		}
	}
}

func expectWords(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("no %q in:\n%s", word, text)
		}
	}
}
