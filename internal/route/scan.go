package route

import (
	"slices"
	"strconv"
	"strings"
)

// A scan is one reading of a use of a table. A use in a WITH query has one for each reference to that.
type scan struct {
	number   int    // from 1, with each after those that it is linked to
	use      int    // from 1
	links    []link // a row matters only if one of them reaches it; nil if any row may matter
	lookedUp bool   // the query itself finds its rows through a B-tree, for one value at a time
}

// A link reaches the rows whose own values equal those of a row that matters in the parent, or with no parent a key.
type link struct {
	parent      *scan
	own, theirs []origin
	nulls       bool
}

// link ties the scan of a table to the key by the best of the demands on it, or else asks for a B-tree to look its rows up by.
func (a *analysis) link(i *item) {
	s := i.scan
	a.scans = append(a.scans, s)
	s.number = len(a.scans)
	best := -1
	var lookup []origin
	for _, d := range i.demands {
		own := i.column(d.number, d.value)
		if d.correlated {
			lookup = append(lookup, own)
		}
		var links []link
		for _, from := range d.from {
			links = append(links, link{from.scan, []origin{own}, []origin{from}, d.nulls})
		}
		if len(links) == 1 && links[0].parent != nil {
			a.widen(&links[0], i)
		}
		if merit := a.merit(links); links != nil && merit >= best {
			best, s.links, s.lookedUp = merit, links, d.lookedUp
		}
	}
	if s.pathCount() > mostPaths {
		s.links = nil
	}
	if lookup != nil && (s.links == nil || slices.ContainsFunc(lookup, a.mayBeLong)) {
		a.lookups = append(a.lookups, lookup)
	}
}

// widen adds the other equalities between the same two tables. One operator has to serve them all, and
// the parent's values have to be those of one row, which two of min and max need not be.
func (a *analysis) widen(l *link, i *item) {
	for _, d := range i.demands {
		own := i.column(d.number, d.value)
		if count(slices.Concat(l.theirs, d.from), func(o origin) bool { return o.extreme }) > 1 {
			continue
		}
		if len(d.from) == 1 && d.from[0].scan == l.parent && a.equals(own) == a.equals(l.own[0]) && !slices.ContainsFunc(l.own, own.same) {
			l.own, l.theirs = append(l.own, own), append(l.theirs, d.from[0])
		}
	}
}

// merit is higher for links that are likely to reach fewer rows.
func (a *analysis) merit(links []link) int {
	switch {
	case len(links) != 1:
		return 0
	case links[0].parent == nil && !links[0].nulls:
		return 4
	case links[0].parent == nil:
		return 3
	case a.identifies(links[0].own):
		return 2
	case a.identifies(links[0].theirs):
		return 1
	}
	return 0
}

// identifies reports whether some values of one scan include its table's identity.
func (a *analysis) identifies(values []origin) bool {
	return !slices.ContainsFunc(a.identity(values[0].scan.use), func(column string) bool { return !slices.Contains(texts(values), column) })
}

func (a *analysis) equals(o origin) string { return a.Types[o.result().typ].Equals }

func texts(values []origin) (sql []string) {
	for _, v := range values {
		sql = append(sql, v.sql(v.name))
	}
	return sql
}

// match returns the step that finds rows by some of their values.
func (a *analysis) match(values []origin, gives string) Step {
	step := Step{Copy: a.input(values[0].scan.use), Gives: gives, Matches: strings.Join(a.hashed(texts(values), values), ", "), Equals: "="}
	if !a.byHash(values) {
		step.Equals = a.equals(values[0])
	}
	return step
}

// giving returns the SQL of values that are to be compared with others, under the collations of those.
func (a *analysis) giving(values, others []origin) string {
	sql := texts(values)
	for i, other := range others {
		if collation := other.result().collation; collation != values[i].result().collation {
			sql[i] += " COLLATE " + a.Collations[collation].Name
		}
	}
	return strings.Join(a.hashed(sql, others), ", ")
}

// toKeys returns the paths from some rows of a scan to the keys that they can affect.
func (a *analysis) toKeys(s *scan) (paths []Path) {
	for _, l := range s.links {
		if l.parent == nil {
			paths = append(paths, Path{Gives: texts(l.own)[0], Steps: []Step{}})
			continue
		}
		for _, onward := range a.toKeys(l.parent) {
			steps := slices.Concat(onward.Steps, []Step{a.match(l.theirs, onward.Gives)})
			paths = append(paths, Path{Steps: steps, Gives: a.giving(l.own, l.theirs)})
		}
	}
	return paths
}

// describe returns how to find the rows of a scan that matter to some keys.
func (a *analysis) describe(s *scan) Scan {
	described := Scan{Number: s.number, Overlapping: len(s.links) > 1}
	for _, l := range s.links {
		found := Link{Step: a.match(l.own, ""), FromKeys: l.parent == nil, Nulls: l.nulls}
		if l.parent != nil {
			var names []string
			for n := range l.own {
				names = append(names, "v"+strconv.Itoa(n+1))
			}
			found.Parent, found.Gives, found.Values = l.parent.number, a.giving(l.theirs, l.own), strings.Join(names, ", ")
		} else if a.byHash(l.own) {
			found.Hashed, found.Hash = true, a.hash(l.own[0])
		}
		described.Links = append(described.Links, found)
	}
	return described
}

// pathCount is how many paths a scan has, or a little more than mostPaths.
func (s *scan) pathCount() (count int) {
	for _, l := range s.links {
		if l.parent == nil {
			count++
		} else if count <= mostPaths {
			count += l.parent.pathCount()
		}
	}
	return count
}

// mostPaths bounds the SQL for one scan. Each union on the way to the key multiplies its paths.
const mostPaths = 64
