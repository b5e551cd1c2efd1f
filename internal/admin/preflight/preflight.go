// Package preflight finds what stands in the way of following a source, each with its fix. It changes nothing.
package preflight

import (
	"cmp"
	"context"
	_ "embed" // for the query
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/failure"
	"github.com/pgrank/pgrank/sql"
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
	Fix    string `json:"fix"`   // empty if all is well
	Grant  string `json:"grant"` // a statement that gives the missing right, if that is the problem
}

// Judge returns a check that is ok if the condition holds, and otherwise has the given status and fix.
func Judge(name string, holds bool, otherwise Status, detail, fix string) Check {
	if holds {
		return Check{Name: name, Status: OK, Detail: detail}
	}
	return Check{Name: name, Status: otherwise, Detail: detail, Fix: fix}
}

// judgeRight returns a check that a grant puts right. The alternative, if there is one, follows it in the fix.
func judgeRight(name string, held bool, detail, grant, alternative string) Check {
	check := Judge(name, held, Problem, detail, "Run "+grant+either(alternative == "", ".", ", or "+alternative+"."))
	if !held {
		check.Grant = grant + ";"
	}
	return check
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

// Is gives the error its class.
func (p Problems) Is(target error) bool { return target == failure.Fail }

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

	HasPublication, OthersPublication bool
	WALLevel                          string
	MaxSlots, OtherSlots              int
	MaxSenders, OtherSenders          int
	WALKeepSize                       string
	SynchronousStandbys               string
}

func gather(ctx context.Context, conn *pgx.Conn, installed sql.Installation) (facts, error) {
	slot := cmp.Or(installed.Slot, "(none)")                            // no slot has such a name
	rows, _ := conn.Query(ctx, factsSQL, slot, installed.Publication()) // CollectOneRow reports the error
	f, err := pgx.CollectOneRow(rows, pgx.RowToStructByName[facts])
	if err != nil {
		return facts{}, fmt.Errorf("read the server's settings: %w", err)
	}
	return f, nil
}

// Target checks the database that is to hold the side tables.
func Target(ctx context.Context, target *pgx.Conn) ([]Check, error) {
	f, err := gather(ctx, target, sql.Installation{})
	if err != nil {
		return nil, err
	}
	return []Check{f.version("target"), f.writable("target"), f.creates("target", "an index's schema", false, "")}, nil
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
		return Check{Name: name, Status: Problem, Detail: "the " + role + " is a standby", Fix: "Connect to its primary."}
	case f.ReadOnly:
		return judgeRight(name, false, "transactions on the "+role+" are read-only by default",
			fmt.Sprintf("ALTER ROLE %s IN DATABASE %s SET default_transaction_read_only = off", f.Role, f.Database), "")
	}
	return Check{Name: name, Status: OK, Detail: "the " + role + " is a primary that takes writes"}
}

func (f facts) creates(role, what string, exists bool, alternative string) Check {
	may := f.MayCreate || exists
	return judgeRight(role+" create right", may,
		fmt.Sprintf("role %s %s %s in the %s database", f.Role, either(may, "may have", "may not create"), what, role),
		fmt.Sprintf("GRANT CREATE ON DATABASE %s TO %s", f.Database, f.Role), alternative)
}

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}
