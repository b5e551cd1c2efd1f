package route

import (
	"slices"
	"strconv"
	"strings"
)

// An item is something that a level takes rows from.
type item struct {
	home    *level
	entry   *node // in the range table
	sublink *node // otherwise

	visited bool
	demands []demand
	scan    *scan  // if it is a table
	level   *level // if it is a subquery
}

func (i *item) visit() {
	l, fenced := i.home, slices.Clone(i.demands)
	for n := range fenced {
		fenced[n].lookedUp = false
	}
	switch kind := i.entry.number("rtekind"); {
	case i.sublink != nil:
		i.level = l.visit(i.sublink, l, fenced)
	case kind == rteRelation:
		// The templates give each copy the alias "pgrank use N".
		use, _ := strconv.Atoi(strings.TrimPrefix(i.entry.get("eref").text("aliasname"), `pgrank\ use\ `))
		i.scan = &scan{use: use}
		l.link(i)
	case kind == rteSubquery:
		i.level = l.visit(i.entry.get("subquery"), l, i.demands)
	case kind == rteCTE && !i.entry.flag("self_reference"):
		l.visitCTE(i, fenced)
	}
	i.visited = true
}

// mostReferences keeps WITH queries that each read the one before twice from taking for ever.
const mostReferences = 200

func (l *level) visitCTE(i *item, demands []demand) {
	if l.references++; l.references > mostReferences {
		return
	}
	home := l.up(i.entry.number("ctelevelsup"))
	for _, cte := range home.query.get("cteList").items() {
		if cte.text("ctename") != i.entry.text("ctename") {
			continue
		}
		if cte.flag("cterecursive") {
			l.visit(cte.get("ctequery"), home, nil)
		} else {
			i.level = l.visit(cte.get("ctequery"), home, demands)
		}
	}
}
