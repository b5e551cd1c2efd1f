package route

import (
	"slices"
	"strings"
)

// noteClockTest records an expression if it is a condition on the clock and on one value of a row. The
// clock then changes the answer only through the rows for which the condition changes.
func (l *level) noteClockTest(n *node) bool {
	if l.Types[n.oid("opresulttype")].Name != "boolean" || !n.any(isClock) {
		return false
	}
	tested := origins(l.operands(n, nil), false)
	l.tests = append(l.tests, tested...)
	return tested != nil
}

// window describes the rows for which a condition changes as the clock goes from $1 to $2.
func (a *analysis) window(test origin) (Window, []origin) {
	at := func(sql, clock string) string { return strings.ReplaceAll(sql, clockMark, clock) }
	condition := test.sql(test.name)
	w := Window{Copy: a.input(test.scan.use), Before: at(condition, "$1"), After: at(condition, "$2"), Paths: a.toKeys(test.scan)}
	w.Whole = w.Paths == nil

	bound := test.calls[len(test.calls)-1].bound
	test.calls = test.calls[:len(test.calls)-1]
	compared := test.sql(test.name)
	if bound == "" || strings.Contains(compared, clockMark) {
		return w, nil
	}
	w.Bounded, w.From, w.To = true, at(bound, "$1"), at(bound, "$2")
	if !test.indexable() || !slices.Contains(rangeTypes, a.Types[test.result().typ].Name) {
		return w, nil
	}
	w.Ranged, w.Compared = true, compared
	return w, []origin{test}
}

// rangeTypes are those that are compared with the clock through a B-tree.
var rangeTypes = slices.Concat(integerTypes,
	[]string{"timestamp with time zone", "timestamp without time zone", "date", "numeric", "double precision"})
