package route

import "slices"

// A join is a node of a FROM clause: an item, or sides with a condition. A list of tables with its
// WHERE is an inner join of many sides.
type join struct {
	item      *item
	sides     []*join
	condition *node
	// keeps says for each side whether its rows stay if they match nothing, and can then matter.
	keeps []bool
}

func (l *level) readJoin(n *node) *join {
	if n.is("RANGETBLREF") {
		return &join{item: l.items[n.number("rtindex")-1]}
	}
	j := &join{condition: n.get("quals")}
	sides := n.get("fromlist").items()
	j.keeps = make([]bool, len(sides))
	if kind := n.number("jointype"); n.is("JOINEXPR") {
		sides = []*node{n.get("larg"), n.get("rarg")}
		j.keeps = []bool{kind != joinInner && kind != joinRight, kind != joinInner && kind != joinLeft}
	}
	for _, side := range sides {
		j.sides = append(j.sides, l.readJoin(side))
	}
	return j
}

func (j *join) has(o operand) bool {
	return j.item == o.item || slices.ContainsFunc(j.sides, func(side *join) bool { return side.has(o) })
}

func (j *join) within(operands []operand) []operand {
	return slices.DeleteFunc(slices.Clone(operands), func(o operand) bool { return !j.has(o) })
}

// restrictable takes an expression of which only some values matter in the rows of a join. It returns
// those of its operands of which only the same values matter in their own items.
//
// If NULL is not among those values, the rows that an outer join makes up for the operands' side cannot
// matter, and the join is noted as one that no longer keeps them. If it is, such a row could be any.
func (l *level) restrictable(j *join, operands []operand, nulls bool) []operand {
	if len(operands) == 0 || len(j.within(operands)) < len(operands) || slices.ContainsFunc(operands, func(o operand) bool { return o.extreme }) {
		return nil
	} else if j.item != nil {
		if len(operands) > 1 {
			return nil
		}
		return operands
	}
	for i, side := range j.sides {
		if len(side.within(operands)) < len(operands) {
			continue
		} else if len(j.sides) == 2 && j.keeps[1-i] {
			if nulls {
				return nil
			}
			j.keeps[1-i] = false
		}
		return l.restrictable(side, operands, nulls)
	}
	// A COALESCE of both sides is as good as each of them, if the join makes them equal.
	if len(j.sides) != 2 {
		return nil
	}
	left, right := j.sides[0].within(operands), j.sides[1].within(operands)
	for _, condition := range conjuncts(j.condition) {
		a, b := l.equated(condition, nil)
		if sameOperands(a, left) && sameOperands(b, right) || sameOperands(a, right) && sameOperands(b, left) {
			return slices.Concat(l.restrictable(j.sides[0], left, nulls), l.restrictable(j.sides[1], right, nulls))
		}
	}
	return nil
}

func sameOperands(a, b []operand) bool { return slices.EqualFunc(a, b, operand.same) }

// equated returns the two sides of an equality that B-trees can follow, or nothing.
func (l *level) equated(condition *node, tested *item) (left, right []operand) {
	if !condition.is("OPEXPR") || !l.deterministic(condition.oid("inputcollid")) {
		return nil, nil
	}
	left, right = l.operands(condition.get("args").nth(1), tested), l.operands(condition.get("args").nth(2), tested)
	if left == nil || right == nil {
		return nil, nil
	}
	for _, o := range slices.Concat(left, right) {
		family := l.Types[o.result().typ].Family
		if !o.indexable() || !l.comparable(o.result(), left[0].result()) || !slices.Contains(l.Operators[condition.oid("opno")].EqualityOf, family) {
			return nil, nil
		}
	}
	return left, right
}

// An edge says that an item's row matters only if its operand equals one of some others, in rows that matter.
type edge struct {
	to   operand
	from []operand
}

// findEdges reads the conditions of a join and of those within it. The outer ones go first, since they
// can turn an outer join into an inner one.
func (l *level) findEdges(j *join) {
	// A condition says nothing about a side whose rows are kept whether or not they meet it.
	follow := func(to, from []operand) {
		for i, side := range j.sides {
			if j.keeps[i] {
				continue
			}
			for _, o := range l.restrictable(side, to, false) {
				l.edges = append(l.edges, edge{o, from})
			}
		}
	}
	for _, condition := range conjuncts(j.condition) {
		if condition.is("NULLTEST") && condition.number("nulltesttype") == nullTestNotNull {
			follow(l.operands(condition.get("arg"), nil), nil)
		}
		left, right := l.equated(condition, nil)
		follow(left, right)
		follow(right, left)
		l.findMemberships(condition, follow)
		l.findScalar(condition, follow)
	}
	for _, side := range j.sides {
		l.findEdges(side)
	}
}

// findScalar makes an item of a subquery that gives one side of an equality, as in id = (SELECT max(id) ...).
// Like a LATERAL subquery, it can lead on to the other side.
func (l *level) findScalar(condition *node, required func(to, from []operand)) {
	for _, side := range condition.get("args").items() {
		if !isScalar(side) {
			continue
		}
		scalar := &item{home: l, sublink: side}
		other, given := l.equated(condition, scalar)
		if side == condition.get("args").nth(1) {
			other, given = given, other
		}
		if given != nil {
			l.items = append(l.items, scalar)
			required(other, given)
		}
	}
}

// findMemberships makes an item of the subquery of each IN that has only to be true or not. Under NOT, a
// NULL anywhere in the subquery would count as well. If the condition is just the IN, required hears of
// each operand that has to be in the subquery.
func (l *level) findMemberships(condition *node, required func(to, from []operand)) {
	if condition.is("BOOLEXPR") && condition.text("boolop") != "not" {
		for _, part := range condition.get("args").items() {
			l.findMemberships(part, nil)
		}
	}
	if !condition.is("SUBLINK") || condition.number("subLinkType") != sublinkAny {
		return
	}
	tested := &item{home: l, sublink: condition}
	l.items = append(l.items, tested)
	for _, comparison := range conjuncts(condition.get("testexpr")) {
		if outer, inner := l.equated(comparison, tested); len(inner) == 1 && inner[0].item == tested {
			l.edges = append(l.edges, edge{inner[0], outer})
			if required != nil {
				required(outer, inner)
			}
		}
	}
}
