package main

import (
	"context"
	_ "embed"
	"fmt"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"time"
)

//go:embed sql/application.sql
var applicationSQL string

// steadyRate is the changes a second of an application that is busy but has time to spare.
const steadyRate = 2000

var processed = regexp.MustCompile(`actually processed: (\d+)`)

// pgbench makes one random change in each transaction, from eight clients, and returns how many it
// did. With a rate of zero it goes as fast as it can.
func (l *lab) pgbench(ctx context.Context, b board, rate int, span time.Duration) (int64, error) {
	l.runs++
	args := []string{"--no-vacuum", "--protocol=prepared", "--client=8", "--file=-", fmt.Sprint("--define=rows=", b.rows),
		fmt.Sprint("--time=", int(span.Seconds())), fmt.Sprint("--random-seed=", l.seed+l.runs)}
	if rate > 0 {
		args = append(args, fmt.Sprint("--rate=", rate))
	}
	cmd := exec.CommandContext(ctx, b.source.server.Program("pgbench"), append(args, b.source.url)...)
	cmd.Stdin = strings.NewReader(b.application)
	output, err := cmd.CombinedOutput()
	match := processed.FindSubmatch(output)
	if err != nil || match == nil {
		return 0, fmt.Errorf("pgbench: %w\n%s", err, output)
	}
	done, err := strconv.ParseInt(string(match[1]), 10, 64)
	if err == nil && float64(done) < 0.95*float64(rate)*span.Seconds() {
		err = fmt.Errorf("pgbench made only %d changes in %s", done, span)
	}
	return done, err
}
