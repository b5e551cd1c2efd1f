package tests

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/pgrank/pgrank/internal/throwaway/pgtemp"
)

// The page is typed into one real shell, so its quoting, its exports and its background job are tested too.
func TestTutorial(t *testing.T) {
	takesLong(t)
	needsLocalServer(t)
	t.Parallel()
	page, err := os.ReadFile("../docs/tutorial.md")
	must(t, err)
	steps := tutorialSteps(string(page))
	if prompts := strings.Count(string(page), "\n$ "); len(steps) != prompts || prompts == 0 {
		t.Fatalf("%d of the page's %d commands were found", len(steps), prompts)
	}

	server := privateServer(t)
	observer := openDatabase(t, server, server.URL("postgres"))
	terminal := openTerminal(t, server)
	for _, step := range steps {
		if got := terminal.enter(step.command); !step.shows(got) {
			t.Fatalf("$ %s\nprinted:\n%s\nbut the tutorial shows:\n%s", step.command, got, step.output)
		}
		if strings.HasPrefix(step.command, "kill ") { // the daemon's sessions outlive it by a moment
			observer.waitUntil(`NOT EXISTS (SELECT FROM pg_stat_activity WHERE application_name LIKE 'pgrank%')`)
		}
	}
	if slots := value[int](observer, `SELECT count(*) FROM pg_replication_slots`); slots != 0 {
		t.Errorf("the tutorial leaves %d slots behind", slots)
	}
}

// A tutorialStep is a command, and the output that the page shows for it.
type tutorialStep struct{ command, output string }

// tutorialSteps reads the page's console blocks. A command goes on until its double quotes are closed.
func tutorialSteps(page string) (steps []tutorialStep) {
	for _, block := range example.FindAllStringSubmatch(page, -1) {
		for _, text := range strings.Split("\n"+block[2], "\n$ ")[1:] {
			var step tutorialStep
			for line := range strings.Lines(text) {
				if step.command == "" || strings.Count(step.command, `"`)%2 == 1 {
					step.command += line
				} else {
					step.output += line
				}
			}
			steps = append(steps, step)
		}
	}
	return steps
}

// shows reports whether output is what the page shows, word for word. An ellipsis stands for any text.
func (s tutorialStep) shows(output string) bool {
	words := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	pattern := regexp.MustCompile(` ?… ?`).ReplaceAllString(regexp.QuoteMeta(words(s.output)), ".*")
	return regexp.MustCompile("^" + pattern + "$").MatchString(words(output))
}

// A terminal is a shell in an empty directory, which reaches one server and has its programs and the replicator.
type terminal struct {
	t      *testing.T
	input  io.Writer
	output *bufio.Scanner
	stop   context.CancelFunc // kills the shell and its jobs
}

func openTerminal(t *testing.T, server *pgtemp.Server) terminal {
	t.Helper()
	address, err := url.Parse(server.URL("postgres"))
	must(t, err)
	home := t.TempDir()
	ctx, stop := context.WithCancel(t.Context())
	t.Cleanup(stop)

	shell := exec.CommandContext(ctx, "bash")
	shell.Dir = home
	shell.Env = []string{
		"PATH=" + scratch + ":" + filepath.Dir(server.Program("psql")) + ":" + os.Getenv("PATH"), "HOME=" + home, "LC_ALL=C",
		"PGHOST=" + address.Hostname(), "PGPORT=" + address.Port(), "PGUSER=" + address.User.Username(),
	}
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	shell.Cancel = func() error { return syscall.Kill(-shell.Process.Pid, syscall.SIGKILL) }
	input, err := shell.StdinPipe()
	must(t, err)
	output, err := shell.StdoutPipe()
	must(t, err)
	must(t, shell.Start())
	t.Cleanup(func() {
		_ = shell.Wait() // the end of the test's context kills it
		if t.Failed() {
			log, _ := os.ReadFile(filepath.Join(home, "daemon.log")) // there is none before the daemon starts
			t.Logf("daemon.log:\n%s", log)
		}
	})
	return terminal{t, input, bufio.NewScanner(output), stop}
}

// enter runs a command that must succeed, and returns all that it prints.
func (term terminal) enter(command string) string {
	term.t.Helper()
	const marker = "the command's exit code is "
	defer time.AfterFunc(2*patience, term.stop).Stop()
	_, err := fmt.Fprintf(term.input, "{ %s\n} </dev/null 2>&1; echo \"%s$?\"\n", command, marker)
	must(term.t, err)

	var printed strings.Builder
	for term.output.Scan() {
		code, ended := strings.CutPrefix(term.output.Text(), marker)
		switch {
		case !ended:
			printed.WriteString(term.output.Text() + "\n")
		case code == "0":
			return printed.String()
		default:
			term.t.Fatalf("$ %s\nexit code %s\n%s", command, code, printed.String())
		}
	}
	term.t.Fatalf("$ %s\ndid not end\n%s", command, printed.String())
	return ""
}
