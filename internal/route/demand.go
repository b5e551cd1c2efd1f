package route

import (
	"slices"
	"strings"
)

// A demand says that a row of an item matters only if a value of it is among those of some origins.
type demand struct {
	value
	number int      // of the value's column, from 1
	from   []origin // nil if the values are not known, and the demand only asks for a B-tree
	nulls  bool     // NULL is among them if it is among the keys

	correlated bool // the values come from an enclosing level, one at a time
	lookedUp   bool // and the planner will pass each on to the table, and never make a join of it
}

// An origin is a value of the rows of a scan that matter. With no scan, it is the keys themselves.
type origin struct {
	value
	scan *scan
	name string // of the column
	// extreme says that it has passed through min or max, so that it need not be of the same row as another.
	extreme bool
}

func (d demand) byKey() bool { return len(d.from) == 1 && d.from[0].scan == nil }

// demandsOn returns those from above, and those that follow from the items visited so far.
func (l *level) demandsOn(i *item) []demand {
	demands := slices.Clone(i.demands)
	for _, e := range l.edges {
		if e.to.item != i || e.from == nil {
			continue
		}
		d := demand{value: e.to.value, number: e.to.number, from: origins(e.from, true), correlated: e.from[0].item.home != l}
		for inner := l; inner != e.from[0].item.home; inner = inner.parent {
			d.lookedUp = d.lookedUp || inner.runsForEachRow()
		}
		if slices.ContainsFunc(d.from, func(o origin) bool { return o.scan != nil && (o.scan.links == nil || !o.indexable()) }) {
			d.from = nil
		}
		if d.from != nil || d.correlated {
			demands = append(demands, d)
		}
	}
	return demands
}

// origins returns where the values of some operands come from, or nil if that is not known. With nearest,
// it passes over an item whose values are in turn demanded by others.
func origins(operands []operand, nearest bool) (all []origin) {
	for _, o := range operands {
		found := o.item.origins(o.number, o.value, nearest)
		if found == nil {
			return nil
		}
		for _, f := range found {
			if f.extreme = f.extreme || o.extreme; !slices.ContainsFunc(all, f.same) {
				all = append(all, f)
			}
		}
	}
	return all
}

func (o origin) same(other origin) bool {
	return o.scan == other.scan && o.name == other.name && slices.Equal(o.calls, other.calls)
}

func (i *item) origins(number int, v value, nearest bool) []origin {
	for _, d := range i.demands {
		if nearest && i.visited && d.from != nil && d.number == number && slices.Equal(d.calls, v.calls) {
			return d.from
		}
	}
	switch {
	case i.scan != nil:
		return []origin{i.column(number, v)}
	case i.level == nil:
		return nil
	case i.level.query.get("setOperations") == nil:
		return origins(i.level.output(number, v), nearest)
	}
	var arms []operand
	for _, arm := range i.level.items {
		arms = append(arms, operand{value: v, item: arm, number: number})
	}
	return origins(arms, nearest)
}

// column returns a value of one of a table's columns.
func (i *item) column(number int, v value) origin {
	return origin{value: v, scan: i.scan, name: strings.Trim(i.entry.get("eref").get("colnames").nth(number).word, `"`)}
}
