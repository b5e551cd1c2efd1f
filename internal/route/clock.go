package route

import (
	"slices"
	"strings"
)

// noteClockTest records an expression if it is a condition on the clock and on one row. The clock
// then changes the answer only through the rows for which the condition changes.
func (l *level) noteClockTest(n *node) bool {
	if l.Types[n.oid("opresulttype")].Name != "boolean" || !n.any(isClock) {
		return false
	}
	tested := origins(l.operands(l.withoutInfinity(n), nil), false)
	if whole := (origin{}); tested == nil && l.spell(n, &whole) && whole.scan != nil {
		tested = []origin{whole}
	}
	l.tests = append(l.tests, tested...)
	return tested != nil
}

// withoutInfinity takes COALESCE(a, 'infinity') > b for a > b, since no clock changes the outcome for infinity.
func (l *level) withoutInfinity(comparison *node) *node {
	arguments := slices.Clone(comparison.get("args").items())
	for i, argument := range arguments {
		if values := argument.get("args"); isCoalesce(argument) && len(values.items()) == 2 && l.isInfinity(values.nth(2)) {
			arguments[i] = values.nth(1)
		}
	}
	if !l.Operators[comparison.oid("opno")].Compares {
		return comparison
	}
	return comparison.with("args", &node{children: arguments})
}

// spell adds the SQL of an expression to the name of an origin. It fails unless the expression is NULL for any
// NULL, and all its columns are of one row of the origin's scan.
func (l *level) spell(n *node, to *origin) bool {
	if sql, ok := l.constant(n); ok {
		to.name += sql
		return true
	}
	if found := origins(l.operands(n, nil), false); len(found) == 1 && !found[0].extreme && (to.scan == nil || to.scan == found[0].scan) {
		to.name, to.scan = to.name+found[0].sql(found[0].name), found[0].scan
		return true
	}
	called, ok := l.strictCall(n)
	inRange := called.Name == "range_contains_elem" || called.Name == "elem_contained_by_range"
	if !ok && !inRange {
		return false
	}
	to.name += called.opening()
	for i, argument := range n.get("args").items() {
		if !l.spell(argument, to) {
			return false
		}
		if !inRange { // whose arguments may be of any type
			to.name += "::" + called.Arguments[i]
		}
		to.name += ", "
	}
	to.name = strings.TrimSuffix(to.name, ", ") + ")"
	return true
}

// window describes the rows for which a condition changes as the clock goes from $1 to $2.
func (a *analysis) window(test origin) (Window, []origin) {
	at := func(sql, clock string) string { return strings.ReplaceAll(sql, clockMark, clock) }
	condition := test.sql(test.name)
	w := Window{Copy: a.input(test.scan.use), Before: at(condition, "$1"), After: at(condition, "$2"), Paths: a.toKeys(test.scan)}
	if w.Whole = w.Paths == nil; len(test.calls) == 0 {
		return w, nil
	}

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
