// Package preflight finds what stands in the way of following a source, each with its fix. It changes nothing.
package preflight

import (
	"context"
	_ "embed" // for the query
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
)

//go:embed facts.sql
var factsSQL string

const oldestVersion = 14

// Status is the outcome of a check.
type Status string

// A warning does not stop pgrank from working, and a problem does.
const (
	OK      Status = "ok"
	Warning Status = "warning"
	Problem Status = "problem"
)

// A Check is one finding.
type Check struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	Fix    string `json:"fix"` // empty if all is well
}

// Judge returns a check that is ok if the condition holds, and otherwise has the given status and fix.
func Judge(name string, holds bool, otherwise Status, detail, fix string) Check {
	if holds {
		return Check{Name: name, Status: OK, Detail: detail}
	}
	return Check{Name: name, Status: otherwise, Detail: detail, Fix: fix}
}

// Problems is an error made of checks that found one.
type Problems []Check

func (p Problems) Error() string {
	var lines []string
	for _, c := range p {
		lines = append(lines, c.Detail+".", c.Fix)
	}
	return strings.Join(lines, "\n")
}

// Require returns the checks that found a problem as [Problems], or nil if none did.
func Require(checks []Check) error {
	var problems Problems
	for _, c := range checks {
		if c.Status == Problem {
			problems = append(problems, c)
		}
	}
	if problems == nil {
		return nil
	}
	return problems
}

type facts struct {
	Version           int
	Standby, ReadOnly bool
	Role, Database    string // quoted
	MayCreate         bool

	HasPublication           bool
	WALLevel                 string
	MaxSlots, OtherSlots     int
	MaxSenders, OtherSenders int
	WALKeepSize              string
	SynchronousStandbys      string
}

func gather(ctx context.Context, conn *pgx.Conn, slot string) (facts, error) {
	if slot == "" {
		slot = "(none)" // no slot has such a name
	}
	rows, _ := conn.Query(ctx, factsSQL, slot) // CollectOneRow reports the error
	f, err := pgx.CollectOneRow(rows, pgx.RowToStructByName[facts])
	if err != nil {
		return facts{}, fmt.Errorf("read the server's settings: %w", err)
	}
	return f, nil
}

// Polling checks that the source can be polled, which takes no setting and no right but SELECT.
func Polling(ctx context.Context, source *pgx.Conn) ([]Check, error) {
	f, err := gather(ctx, source, "")
	if err != nil {
		return nil, err
	}
	return []Check{f.version("source")}, nil
}

// Target checks the database that is to hold the side tables.
func Target(ctx context.Context, target *pgx.Conn) ([]Check, error) {
	f, err := gather(ctx, target, "")
	if err != nil {
		return nil, err
	}
	return []Check{f.version("target"), f.writable("target"), f.creates("target", "an index's schema", false)}, nil
}

func (f facts) version(role string) Check {
	return Judge(role+" version", f.Version >= oldestVersion, Problem,
		fmt.Sprintf("the %s runs PostgreSQL %d", role, f.Version),
		fmt.Sprintf("Upgrade it to %d or later.", oldestVersion))
}

func (f facts) writable(role string) Check {
	name := role + " writable"
	switch {
	case f.Standby:
		return Check{name, Problem, "the " + role + " is a standby", "Connect to its primary."}
	case f.ReadOnly:
		return Check{name, Problem, "transactions on the " + role + " are read-only by default",
			fmt.Sprintf("Run ALTER ROLE %s IN DATABASE %s SET default_transaction_read_only = off.", f.Role, f.Database)}
	}
	return Check{Name: name, Status: OK, Detail: "the " + role + " is a primary that takes writes"}
}

func (f facts) creates(role, what string, exists bool) Check {
	may := f.MayCreate || exists
	return Judge(role+" create right", may, Problem,
		fmt.Sprintf("role %s %s %s in the %s database", f.Role, either(may, "may have", "may not create"), what, role),
		fmt.Sprintf("Run GRANT CREATE ON DATABASE %s TO %s.", f.Database, f.Role))
}

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}
