package route

import "slices"

// ambiguous reports whether a node can make the answer depend on the order in which rows are read.
// In doubt, it does.
func (f *facts) ambiguous(n *node) bool {
	// Any of several equal values may stand for them all.
	for _, list := range []string{"groupClause", "groupClauses", "distinctClause", "aggdistinct"} {
		for _, clause := range n.get(list).items() {
			if !slices.Contains(exactTypes, f.Operators[clause.oid("eqop")].Operand) {
				return true
			}
		}
	}
	switch n.kind {
	case "QUERY":
		return isLimited(n) || n.flag("hasDistinctOn")
	case "VAR":
		return !f.deterministic(n.oid("varcollid"))
	case "SUBLINK":
		return n.number("subLinkType") == sublinkArray
	case "WINDOWFUNC":
		return !slices.Contains([]string{"rank", "dense_rank", "percent_rank", "cume_dist"}, f.Functions[n.oid("winfnoid")].Name)
	case "AGGREF":
		return !f.ignoresOrder(n)
	}
	return false
}

func (f *facts) ignoresOrder(aggregate *node) bool {
	result := valueType{aggregate.oid("aggtype"), aggregate.oid("aggcollid")}
	switch f.Functions[aggregate.oid("aggfnoid")].Name {
	case "count", "bool_and", "bool_or", "every":
		return true
	case "sum", "avg":
		return !slices.Contains([]string{"real", "double precision"}, f.Types[result.typ].Name)
	case "min", "max":
		return f.exact(result)
	}
	return false
}
