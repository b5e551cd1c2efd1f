package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"golang.org/x/term"

	"github.com/pgrank/pgrank/internal/cli/printable"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/rank"
)

// Whatever may quote a name, a value or a server is written to one of these, or is a [report]. The
// files themselves are only for text that is all ours, and for our own control of the terminal.
var (
	stderr     = printable.Text(os.Stderr)
	jsonStdout = printable.JSON(os.Stdout)
	jsonStderr = printable.JSON(os.Stderr)
)

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// explain is [database.Explain], in which no server's words can start a line.
func explain(err error) string {
	cause, fix := database.CauseAndFix(err)
	for _, message := range serverMessages(err) {
		cause = strings.ReplaceAll(cause, message, printable.Line(message))
	}
	return strings.TrimSpace(cause + "\n" + printable.Line(fix))
}

// serverMessages returns those of every server's error that err wraps or joins.
func serverMessages(err error) (messages []string) {
	switch err := err.(type) { //nolint:errorlint // this is the unwrapping
	case *pgconn.PgError:
		return []string{err.Message}
	case interface{ Unwrap() error }:
		return serverMessages(err.Unwrap())
	case interface{ Unwrap() []error }:
		for _, joined := range err.Unwrap() {
			messages = append(messages, serverMessages(joined)...)
		}
	}
	return messages
}

// printNotice prints a notice and then, on a line of its own, its hint.
func printNotice(n rank.Notice) {
	text := printable.Line(n.Message)
	if n.Warning {
		text = "warning: " + text
	}
	if n.Hint != "" {
		text += "\n" + printable.Line(n.Hint)
	}
	fmt.Fprintln(stderr, text)
}
