package route

import (
	"slices"
	"strings"
)

// A call is a function with all its arguments constant but one, which goes between the two texts.
// It gives NULL for NULL, so a row that an outer join has made up equals nothing.
type call struct {
	before, after string
	result        valueType
	indexable     bool   // it is immutable and takes any value, so a copy can have a B-tree on it
	bound         string // for one of a B-tree's comparisons, the other side
}

// total are the immutable functions that never fail, each with the type of its first argument. A B-tree on any
// other could refuse a row that the query would have left out.
var total = []string{
	"lower text", "upper text", "btrim text", "md5 text", "left text", "textcat text", "text character",
	"numeric smallint", "numeric integer", "numeric bigint",
	"date timestamp without time zone", "date_trunc text", "timezone text", "extract text", "date_part text",
	"jsonb_object_field_text jsonb",
}

// widening are the casts between integers that change no value.
var widening = []string{"int4 smallint", "int8 smallint", "int8 integer"}

func (f function) signature() string {
	return strings.Join(append([]string{f.Name}, f.Arguments[:min(1, len(f.Arguments))]...), " ")
}

// A value is a column with some calls applied to it, innermost first.
type value struct {
	column valueType
	calls  []call
}

func (v value) result() valueType {
	if len(v.calls) == 0 {
		return v.column
	}
	return v.calls[len(v.calls)-1].result
}

func (v value) indexable() bool {
	return !slices.ContainsFunc(v.calls, func(c call) bool { return !c.indexable })
}

func (v value) sql(column string) string {
	for _, c := range v.calls {
		column = c.before + column + c.after
	}
	return column
}

// compose applies the calls of outer, whose column is the result of inner. A set operation may have converted that.
func (f *facts) compose(inner, outer value) (value, bool) {
	from, to := inner.result(), outer.column
	ok := from == to || f.comparable(from, to) && (len(outer.calls) == 0 || from.collation == to.collation)
	return value{inner.column, slices.Concat(inner.calls, outer.calls)}, ok
}

// An operand is a value of one item's column.
type operand struct {
	value
	item    *item
	number  int  // of the column, from 1
	extreme bool // it is min or max of that: the value of some row, though not of every row that counts
}

func (o operand) same(other operand) bool {
	return o.item == other.item && o.number == other.number && slices.Equal(o.calls, other.calls)
}

// operands takes an expression apart. It returns several for a COALESCE, and none if it is anything
// but calls on a column. A subquery's column, as IN compares it, belongs to the item tested.
func (l *level) operands(n *node, tested *item) []operand {
	switch {
	case n.is("VAR"):
		return l.variable(n)
	case n.is("PARAM") && n.number("paramkind") == paramSublink && tested != nil:
		return []operand{{value: value{column: valueType{n.oid("paramtype"), n.oid("paramcollid")}}, item: tested, number: n.number("paramid")}}
	case isScalar(n) && tested != nil && tested.sublink == n:
		return scalarOperands(tested)
	case n.is("RELABELTYPE"), n.is("COERCETODOMAIN"):
		return l.converted(l.operands(n.get("arg"), tested), valueType{n.oid("resulttype"), n.oid("resultcollid")})
	case n.is("FUNCEXPR") && slices.Contains(widening, l.Functions[n.oid("funcid")].signature()):
		return l.operands(n.get("args").nth(1), tested)
	case isCoalesce(n):
		var all []operand
		for _, argument := range n.get("args").items() {
			found := l.operands(argument, tested)
			if found == nil {
				return nil
			}
			all = append(all, found...)
		}
		return l.converted(all, valueType{n.oid("coalescetype"), n.oid("coalescecollid")})
	case n.is("AGGREF"):
		if name := l.Functions[n.oid("aggfnoid")].Name; name != "min" && name != "max" || n.any(isClock) { // as in its FILTER
			return nil
		}
		found := l.operands(n.get("args").nth(1).get("expr"), nil)
		for i := range found {
			found[i].extreme = true
		}
		return l.converted(found, valueType{n.oid("aggtype"), n.oid("aggcollid")})
	}
	return l.applied(n, tested)
}

// scalarOperands returns the one column of a subquery, if that is a column or an aggregate.
func scalarOperands(scalar *item) []operand {
	output := scalar.sublink.get("subselect").get("targetList").nth(1).get("expr")
	column := valueType{output.oid("vartype"), output.oid("varcollid")}
	if output.is("AGGREF") {
		column = valueType{output.oid("aggtype"), output.oid("aggcollid")}
	} else if !output.is("VAR") {
		return nil
	}
	return []operand{{value: value{column: column}, item: scalar, number: 1}}
}

// converted returns the operands if their values stay what they are under another type.
func (l *level) converted(operands []operand, to valueType) []operand {
	for _, o := range operands {
		if o.result() != to && (o.result().collation != to.collation || !l.comparable(o.result(), to)) {
			return nil
		}
	}
	return operands
}

func (l *level) variable(n *node) []operand {
	home := l.up(n.number("varlevelsup"))
	entry, number := home.query.get("rtable").nth(n.number("varno")), n.number("varattno")
	switch {
	case number < 1: // a whole row
		return nil
	case entry.number("rtekind") == rteJoin:
		return home.operands(entry.get("joinaliasvars").nth(number), nil)
	case entry.get("groupexprs") != nil: // from PostgreSQL 18 on
		return home.operands(entry.get("groupexprs").nth(number), nil)
	}
	column := valueType{n.oid("vartype"), n.oid("varcollid")}
	return []operand{{value: value{column: column}, item: home.items[n.number("varno")-1], number: number}}
}

// strictCall returns a node's function if that gives NULL for any NULL, and has a plain type for each argument.
func (f *facts) strictCall(n *node) (function, bool) {
	called, ok := f.called(n)
	pseudo := slices.ContainsFunc(called.Arguments, func(name string) bool { return strings.Contains(name, "any") || name == "record" })
	return called, ok && called.Strict && !pseudo && len(n.get("args").items()) == len(called.Arguments)
}

// applied returns the operands of a call's one argument that is not constant, with the call applied.
func (l *level) applied(n *node, tested *item) []operand {
	called, ok := l.strictCall(n)
	if !ok {
		return nil
	}
	c := call{before: called.opening(), result: valueType{n.oid("funcresulttype"), n.oid("funccollid")}}
	if n.is("OPEXPR") {
		c.result = valueType{n.oid("opresulttype"), n.oid("opcollid")}
	}
	var found []operand
	for i, argument := range n.get("args").items() {
		sql, constant := l.constant(argument)
		switch {
		case constant && found == nil:
			c.before += sql + ", "
		case constant:
			c.after += ", " + sql
		case found != nil:
			return nil
		default:
			if found, c.after = l.operands(argument, tested), "::"+called.Arguments[i]; found == nil {
				return nil
			}
		}
		if constant && l.Operators[n.oid("opno")].Compares {
			c.bound = sql
		}
	}
	if found == nil {
		return nil
	}
	c.after += ")"
	c.indexable = called.Immutable && slices.Contains(total, called.signature()) && !l.hasUnstableArgument(n)
	for i := range found {
		found[i].calls = append(slices.Clip(found[i].calls), c)
	}
	return found
}
