package preflight

import (
	"context"
	_ "embed" // for the query
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/logical"
	"github.com/pgrank/pgrank/sql"
)

//go:embed table.sql
var tableSQL string

type rights struct {
	OID                uint32
	Name, Schema, Role string // quoted
	Owner              string // likewise; empty for a superuser, whose role nobody should be granted

	Reaches, Reads, Owns, SeesAll bool
}

// Table checks the rights that following a table takes. Its name is as a user would type it.
func Table(ctx context.Context, source *pgx.Conn, installed sql.Installation, name string, polled bool) ([]Check, error) {
	rows, _ := source.Query(ctx, tableSQL, name) // CollectOneRow reports the error
	r, err := pgx.CollectOneRow(rows, pgx.RowToStructByName[rights])
	if errors.Is(err, pgx.ErrNoRows) || database.Refused(err) {
		return []Check{Judge("table "+name, false, Problem, "table "+name+" does not exist on the source",
			"Qualify it with its schema, and put a name that has capitals or spaces in double quotes.")}, nil
	} else if err != nil {
		return nil, fmt.Errorf("read the rights on table %s: %w", name, err)
	}

	checks := []Check{
		r.judge("use the schema of", r.Reaches, "GRANT USAGE ON SCHEMA "+r.Schema+" TO "+r.Role, ""),
		r.judge("read", r.Reads, "GRANT SELECT ON "+r.Name+" TO "+r.Role, ""),
		r.judge("see every row of", r.SeesAll, "ALTER ROLE "+r.Role+" BYPASSRLS", ""),
	}
	switch {
	case polled:
		return checks, nil
	case installed.GivenPublication == "":
		grant := either(r.Owner == "", "ALTER TABLE "+r.Name+" OWNER", "GRANT "+r.Owner) + " TO " + r.Role
		return append(checks, r.judge("publish", r.Owns, grant, orAdministrator)), nil
	}
	covered, err := cover(ctx, source, installed.GivenPublication, r.OID)
	return append(checks, covered), err
}

func (r rights) judge(verb string, held bool, grant, alternative string) Check {
	return judgeRight("right to "+verb+" "+r.Name, held, "role "+r.Role+either(held, " may ", " may not ")+verb+" "+r.Name, grant, alternative)
}

// cover checks that an administrator's publication sends every change of a table.
func cover(ctx context.Context, source *pgx.Conn, publication string, table uint32) (Check, error) {
	err := logical.Publication(publication).Covers(ctx, source, table)
	gap, uncovered := errors.AsType[*logical.CoverError](err)
	switch {
	case !uncovered:
		return Check{Name: "published", Status: OK, Detail: "the publication sends every change of the table"}, err
	case gap.SQL == "":
		return Judge("published", false, Problem, gap.Cause, gap.Advice+"."), nil
	}
	return judgeRight("published", false, gap.Cause, gap.SQL, ""), nil
}
