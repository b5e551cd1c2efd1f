package sql

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "write the rendered SQL to testdata/rendered")

// A shape is an index on the table scores.
type shape struct{ name, orderBy, partitionBy, selects, where, groupBy, capture string }

var (
	plain    = shape{name: "plain", orderBy: "score DESC"}
	nullable = shape{name: "nullable", orderBy: "bonus DESC NULLS LAST, score", partitionBy: "team", where: "active"}
	grouped  = shape{name: "grouped", orderBy: "total DESC NULLS LAST", groupBy: "team", selects: "sum(bonus) AS total, max(score) AS best"}
	polled   = shape{name: "polled", orderBy: "score DESC", capture: "column:updated_at"}
)

// query creates the index under the name board, returns the result of a query, and drops the index.
func (d shape) query(s session, query string) string {
	s.Helper()
	s.exec(`SAVEPOINT shape`)
	s.exec(`SELECT pgrank.create_index('board', 'scores', $1, $2, NULL, $3, $4, $5, nullif($6, ''))`,
		d.orderBy, d.partitionBy, d.selects, d.where, d.groupBy, d.capture)
	result := value[string](s, query)
	s.exec(`ROLLBACK TO shape`)
	return result
}

// TestRenderedSQL shows a reviewer what a change to the generator does. A file leaves out comments,
// and the statements that an earlier file has.
func TestRenderedSQL(t *testing.T) {
	const objects = `
		SELECT string_agg(pgrank.render(t.body, scope || '{"definition": "''...''"}', t.name), '' ORDER BY t.name COLLATE "C")
		FROM pgrank.indexes i, pgrank.scope(i.name, i.layout) scope, pgrank.templates t WHERE t.name ~ '^(index|public)/'`
	const groupObjects = objects + ` AND t.name ~ 'tables|groups|input|refill'` // its tree is like any other
	const queries = `
		SELECT string_agg(format(E'/* %s */\n%s', key, value), '' ORDER BY key COLLATE "C")
		FROM pgrank.indexes i, jsonb_each_text(pgrank.queries(i, i.source_table) - 'relation')`

	s := begin(t)
	shown := map[string]bool{}
	for _, c := range []struct {
		shape
		query string
	}{{plain, objects}, {nullable, objects}, {grouped, groupObjects}, {polled, queries}} {
		got := "-- Written by: go test ./sql -update\n-- Comments are left out, and so are statements that an earlier shape in shapes_test.go has.\n"
		for _, statement := range statements(c.shape.query(s, c.query)) {
			if !shown[statement] {
				got += "\n" + statement
			}
			shown[statement] = true
		}

		path := filepath.Join("testdata", "rendered", c.name+".sql")
		if *update {
			must(t, os.WriteFile(path, []byte(got), 0o644))
		}
		want, err := os.ReadFile(path)
		must(t, err)
		if diff := cmp.Diff(string(want), got); diff != "" {
			t.Errorf("%s differs (-checked in +rendered). If that is intended, run go test ./sql -update.\n%s", path, diff)
		}
	}
}

var (
	comment        = regexp.MustCompile(`--( .*|$)`)
	statementStart = regexp.MustCompile(`^(CREATE |SELECT pgrank\.define_view|/\* )`)
)

// statements splits rendered SQL, and drops its comments, blank lines and trailing spaces.
func statements(script string) (found []string) {
	for line := range strings.Lines(script) {
		line = strings.TrimRight(comment.ReplaceAllString(strings.TrimSuffix(line, "\n"), ""), " ")
		if line == "" {
			continue
		}
		if found == nil || statementStart.MatchString(line) {
			found = append(found, "")
		}
		found[len(found)-1] += line + "\n"
	}
	return found
}
