package route

import "slices"

// A level is one SELECT or set operation, as one place in the query reads it. A WITH query has a level for
// each reference to it.
type level struct {
	*analysis
	parent  *level
	query   *node
	sublink *node   // that it is the subquery of, or nil
	items   []*item // those of its range table, in order, and then the subqueries of IN and of equalities
	edges   []edge
}

func (l *level) up(levels int) *level {
	for range levels {
		l = l.parent
	}
	return l
}

// visit gives links to the scans of a query, or of a sublink's. Only those of its rows that meet the demands matter.
func (a *analysis) visit(query *node, parent *level, demands []demand) *level {
	l := &level{analysis: a, parent: parent, query: query}
	if query.is("SUBLINK") {
		l.sublink, query = query, query.get("subselect")
		l.query = query
	}
	for _, entry := range query.get("rtable").items() {
		l.items = append(l.items, &item{home: l, entry: entry})
	}
	before, hasKey := len(a.scans), slices.ContainsFunc(demands, demand.byKey)
	if isLimited(query) || query.get("groupingSets") != nil {
		demands = nil
	}
	from := l.readJoin(query.get("jointree"))
	// A demand with no NULLs can make an outer join an inner one, as a condition can. One with NULLs may need that.
	l.passDown(from, demands, false)
	l.findEdges(from)
	l.findMemberships(query.get("havingQual"), nil)
	l.passDown(from, demands, true)

	for next := l.next(); next != nil; next = l.next() {
		next.demands = l.demandsOn(next)
		next.visit()
	}
	l.visitExpressions(query, false)

	if hasKey && (isLimited(query) || query.flag("hasDistinctOn") || query.flag("hasWindowFuncs")) {
		a.keysCompete = a.keysCompete || slices.ContainsFunc(a.scans[before:], func(s *scan) bool { return s.links == nil })
	}
	return l
}

func isLimited(query *node) bool {
	return query.get("limitCount") != nil || query.get("limitOffset") != nil
}

// passDown turns demands on the level's rows into demands on its items.
func (l *level) passDown(from *join, demands []demand, nulls bool) {
	for _, d := range demands {
		if d.nulls != nulls {
			continue
		}
		d.lookedUp = d.lookedUp && !l.fences()
		if l.query.get("setOperations") != nil {
			for _, arm := range l.items {
				if len(d.calls) == 0 || l.exact(d.column) {
					arm.demands = append(arm.demands, d)
				}
			}
		} else if operands := l.output(d.number, d.value); l.keepsApart(operands) {
			for _, o := range l.restrictable(from, operands, nulls) {
				if d.value, d.number = o.value, o.number; o.indexable() {
					o.item.demands = append(o.item.demands, d)
				}
			}
		}
	}
}

// output returns the operands of a value of one of the level's columns.
func (l *level) output(number int, v value) []operand {
	operands := l.operands(l.query.get("targetList").nth(number).get("expr"), nil)
	for i, o := range operands {
		var ok bool
		if operands[i].value, ok = l.compose(o.value, v); !ok {
			return nil
		}
	}
	return operands
}

// fences reports whether the planner keeps the level apart from the one that reads it.
func (l *level) fences() bool {
	return l.query.flag("hasTargetSRFs") || slices.ContainsFunc(
		[]string{"groupClause", "distinctClause", "windowClause", "sortClause", "setOperations", "cteList"},
		func(clause string) bool { return l.query.get(clause) != nil })
}

// runsForEachRow reports whether the planner, if the level is correlated, has no way to make a join of it.
func (l *level) runsForEachRow() bool {
	if l.sublink.is("SUBLINK") && l.sublink.number("subLinkType") == sublinkExists {
		return l.query.flag("hasAggs")
	}
	return l.fences() || isLimited(l.query) || l.query.flag("hasAggs") || l.sublink.number("subLinkType") > sublinkAny
}

// keepsApart reports whether rows that differ in an expression never share a group or a window's partition.
func (l *level) keepsApart(operands []operand) bool {
	var lists []*node
	if l.query.flag("hasAggs") || l.query.get("groupClause") != nil || l.query.get("havingQual") != nil {
		lists = append(lists, l.query.get("groupClause"))
	}
	if distinct := l.query.get("distinctClause"); distinct != nil {
		lists = append(lists, distinct)
	}
	for _, window := range l.query.get("windowClause").items() {
		lists = append(lists, window.get("partitionClause"))
	}
	decides := func(grouped, o operand) bool {
		inner := len(grouped.calls)
		return grouped.item == o.item && grouped.number == o.number && !grouped.extreme && inner <= len(o.calls) &&
			slices.Equal(grouped.calls, o.calls[:inner]) && (inner == len(o.calls) || l.exact(grouped.result()))
	}
	for _, list := range lists {
		if !slices.ContainsFunc(list.items(), func(clause *node) bool { return slices.EqualFunc(l.sortedBy(clause), operands, decides) }) {
			return false
		}
	}
	return true
}

func (l *level) sortedBy(clause *node) []operand {
	for _, target := range l.query.get("targetList").items() {
		if target.number("ressortgroupref") == clause.number("tleSortGroupRef") {
			return l.operands(target.get("expr"), nil)
		}
	}
	return nil
}

// next returns the item to visit next, or nil. The nearer to the key an item is, the sooner it goes. After
// those with no demand yet come the subqueries, since one that is correlated can lead on to other items.
func (l *level) next() (best *item) {
	rank := func(i *item) int {
		demands := l.demandsOn(i)
		return slices.Index([]bool{
			slices.ContainsFunc(demands, demand.byKey),
			slices.ContainsFunc(demands, func(d demand) bool { return d.from != nil }),
			i.entry.flag("lateral"), i.sublink != nil && !isScalar(i.sublink), i.sublink != nil, i.entry.number("rtekind") != rteRelation, true,
		}, true)
	}
	for _, i := range l.items {
		if !i.visited && (best == nil || rank(i) < rank(best)) {
			best = i
		}
	}
	return best
}

// visitExpressions finds the clock and the remaining subqueries, wherever in the level they are.
// Within a test of the clock, the clock is accounted for.
func (l *level) visitExpressions(n *node, inTest bool) {
	switch {
	case n == nil, n.is("COMMONTABLEEXPR"), n.is("QUERY") && n != l.query:
		return
	case inTest && isScalar(n) && l.isConstant(n):
		return
	case n.is("SUBLINK") && !slices.ContainsFunc(l.items, func(i *item) bool { return i.sublink == n }):
		l.visit(n, l, nil)
	case isClock(n):
		l.clockEscapes = l.clockEscapes || !inTest
	}
	inTest = inTest || l.noteClockTest(n)
	for _, child := range n.children {
		l.visitExpressions(child, inTest)
	}
}
