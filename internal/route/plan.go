package route

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/failure"
)

// Plan works out the routes of one version of an index on a query. It changes nothing, but cannot run in a
// read-only transaction.
func Plan(ctx context.Context, target *pgx.Conn, id string) (Routes, error) {
	var f facts
	if err := target.QueryRow(ctx, factsSQL, id).Scan(&f); err != nil {
		return Routes{}, fmt.Errorf("parse the query: %w", err)
	}
	body, err := parseTree(f.Tree)
	if err != nil {
		return Routes{}, failure.Fail.Wrap(err)
	}
	return f.plan(body.nth(1).nth(1)), nil
}

// An analysis follows equalities from one column of the key.
type analysis struct {
	*facts
	scans        []*scan
	lookups      [][]origin // that correlated subqueries find rows by, and the B-tree of no link serves
	tests        []origin   // conditions on the clock
	clockEscapes bool       // it is used outside those
	references   int        // to WITH queries, so far
	// keysCompete says that a subquery picks or numbers the rows of all keys together. It would run whole for any
	// key, and two runs might settle a tie differently.
	keysCompete bool
}

// plan tries each column of the key, and takes the one that the most tables lead to. Among equals, it prefers
// one that is likely to have few entries for each value.
func (f *facts) plan(query *node) (best Routes) {
	var bestMerit []int
	for n, key := range f.Layout.Key {
		a := &analysis{facts: f}
		number, _ := strconv.Atoi(strings.TrimPrefix(key.Column, "c"))
		column := query.get("targetList").nth(number).get("expr")
		keys := origin{value: value{column: valueType{column.oid("vartype"), column.oid("varcollid")}}}
		var demands []demand
		if f.comparable(keys.column, keys.column) {
			demands = []demand{{value: keys.value, number: number, from: []origin{keys}, nulls: true}}
		}
		if a.visit(query, nil, demands); a.references > mostReferences {
			return Routes{Inputs: make([]Input, len(f.Layout.Inputs)), WholeClock: f.Layout.Clock, Recomputes: true, Ambiguous: true}
		}

		routes := a.routes()
		routed := count(routes.Inputs, func(i Input) bool { return i.Paths != nil }) + count(routes.Windows, func(w Window) bool { return !w.Whole })
		if routed > 0 {
			routes.Key, routes.Equals = n+1, a.equals(keys)
		}
		merit := []int{
			routed,
			-count(f.Layout.PartitionBy, func(t term) bool { return t == key }),
			min(1, count(a.scans, func(s *scan) bool {
				return len(s.links) == 1 && s.links[0].parent == nil && a.identifies(s.links[0].own)
			})),
		}
		if slices.Compare(merit, bestMerit) > 0 {
			best, bestMerit = routes, merit
		}
	}
	best.Ambiguous = query.any(f.ambiguous)
	return best
}

func count[T any](items []T, test func(T) bool) (n int) {
	for _, item := range items {
		if test(item) {
			n++
		}
	}
	return n
}

func (a *analysis) routes() Routes {
	r := Routes{Inputs: make([]Input, len(a.Layout.Inputs)), Uses: make([]Use, len(a.Layout.Uses)), WholeClock: a.clockEscapes}
	var wanted [][]origin
	for _, s := range a.scans {
		for _, l := range s.links {
			if wanted = append(wanted, l.own); l.parent != nil {
				wanted = append(wanted, l.theirs)
			}
		}
		if a.keysCompete {
			s.links = nil
		} else if s.links != nil {
			r.Scans = append(r.Scans, a.describe(s))
		}
	}
	for n := range r.Uses {
		r.Uses[n] = narrow(a.scansOf(func(s *scan) bool { return s.use == n+1 }))
	}
	for n := range r.Inputs {
		r.Inputs[n].Paths = a.paths(a.scansOf(func(s *scan) bool { return a.input(s.use) == n+1 }))
		r.Recomputes = r.Recomputes || r.Inputs[n].Paths == nil
	}
	for _, test := range a.tests {
		if a.clockEscapes {
			break
		}
		w, index := a.window(test)
		if r.Windows = append(r.Windows, w); index != nil {
			wanted = append(wanted, index)
		}
		r.Recomputes = r.Recomputes || w.Whole
	}
	r.Recomputes = r.Recomputes || r.WholeClock
	a.addIndexes(r.Inputs, wanted)
	return r
}

func narrow(scans []*scan) (use Use) {
	if count(scans, func(s *scan) bool { return s.links == nil }) > 0 || count(scans, func(s *scan) bool { return !s.lookedUp }) == 0 {
		return use
	}
	for _, s := range scans {
		use.Scans = append(use.Scans, s.number)
	}
	return use
}

func (a *analysis) scansOf(test func(*scan) bool) []*scan {
	return slices.DeleteFunc(slices.Clone(a.scans), func(s *scan) bool { return !test(s) })
}

// paths returns the distinct ones from some scans to the keys, or nil unless every scan has some.
func (a *analysis) paths(scans []*scan) (all []Path) {
	for _, s := range scans {
		if s.links == nil {
			return nil
		}
		for _, p := range a.toKeys(s) {
			if !slices.ContainsFunc(all, func(q Path) bool { return p.Gives == q.Gives && slices.Equal(p.Steps, q.Steps) }) {
				all = append(all, p)
			}
		}
	}
	return all
}
