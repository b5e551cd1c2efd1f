package tests

import (
	"fmt"
	"math"
	"slices"
)

var kinds = []string{"row_number", "rank", "dense_rank"}

// compareByKey checks the functions that take a key, for the first and last entries and n others.
func (o *oracle) compareByKey(n int) {
	o.t.Helper()
	if len(o.all) == 0 {
		return
	}
	for _, e := range append(sample(o.rand, o.all, n), o.all[0], o.all[len(o.all)-1]) {
		key := o.values(e, o.keyNames()).String()
		o.expect([]entry{e}, o.call("rank_of", key))
		o.expectValue(e.percentRank, o.call("percent_rank_of", key))
		o.expectValue(e.cumeDist, o.call("cume_dist_of", key))
		reach, at := pick(o.rand, 0, 1, 2, 5, 17), e.ranks["row_number"]
		o.expect(between(o.partitions[e.partition], "row_number", at-reach, at+reach), o.call("around", key, itoa(reach)))
	}
}

func (o *oracle) compareAbsentKeys() {
	o.t.Helper()
	for range 3 {
		key := o.probe(o.keyNames())
		if o.holds(o.keyNames(), key) {
			continue
		}
		o.expect(nil, o.call("rank_of", key...))
		o.expect(nil, o.call("around", key.String(), "3"))
		o.expectValue("NULL", o.call("percent_rank_of", key...))
		o.expectValue("NULL", o.call("cume_dist_of", key...))
	}
}

// compareByPlace checks the functions that take ranks, within and beyond a partition's ends.
func (o *oracle) compareByPlace(partition []entry) {
	o.t.Helper()
	p, size := o.partitionOf(partition), len(partition)
	o.expectValue(literal(itoa(size)), o.call("size", p))
	for _, n := range []int{pick(o.rand, -1, 0), 1, o.rand.IntN(min(size, 50) + 2)} {
		o.expect(between(partition, "row_number", 1, n), o.call("top", p, itoa(n)))
	}
	o.expect(partition, o.call("by_rank", p, "NULL", "NULL"))

	for _, kind := range kinds {
		for range 5 {
			first := o.rand.IntN(partition[size-1].ranks[kind]+4) - 1
			first = pick(o.rand, first, first, first, pick(o.rand, partition...).ranks[kind], math.MinInt64)
			last := pick(o.rand, max(first, 0), max(first, 0)+o.rand.IntN(20)-1, o.rand.IntN(size+2), math.MaxInt64)
			want, cut := o.cut(between(partition, kind, first, last))
			o.expect(want, o.call("by_rank", p, o.bound(first), o.bound(last), literal(kind), cut))
		}
	}

	fractions := []float64{0, 1, 0.5, o.rand.Float64(), float64(o.rand.IntN(size+1)) / float64(size)}
	for _, fraction := range fractions {
		place := value[int](o.source, `SELECT percentile_disc($1::float8) WITHIN GROUP (ORDER BY n) FROM generate_series(1, $2::int) n`, fraction, size)
		o.expect(partition[place-1:place], o.call("percentile", p, literal(fmt.Sprint(fraction))))
	}
}

// compareByValue checks the functions that take a range of the first order column.
func (o *oracle) compareByValue(partition []entry) {
	o.t.Helper()
	p, term := o.partitionOf(partition), items(o.orderBy)[0]
	name := nameOf(term)
	// coalesce strips a domain, which may have no operators, and gives a literal the column's type.
	lead := "coalesce(" + name + ", NULL)" + itemCollate.FindString(term)
	for range 5 {
		low, high := o.probe([]string{name})[0], o.probe([]string{name})[0]
		if o.rand.IntN(5) == 0 {
			high = low
		}
		condition := "num_nulls(" + name + ") = 0"
		if low != "NULL" {
			condition += " AND " + lead + " >= coalesce(" + low + ", " + name + ")"
		}
		if high != "NULL" {
			condition += " AND " + lead + " <= coalesce(" + high + ", " + name + ")"
		}
		inRange := map[string]bool{}
		for _, key := range o.source.rows("SELECT " + list(o.keyNames()...) + " FROM " + o.entries() + " WHERE " + condition) {
			inRange[key.String()] = true
		}
		key := o.keyNames()
		found := filter(partition, func(e entry) bool { return inRange[o.values(e, key).String()] })
		o.expectValue(literal(itoa(len(found))), o.call("count_between", p, low, high))
		want, cut := o.cut(found)
		o.expect(want, o.call("by_value", p, low, high, cut))
	}
}

// compareRankFor has the source rank one more entry.
func (o *oracle) compareRankFor() {
	o.t.Helper()
	given := namesOf(list(o.partitionBy, o.orderBy))
	distinct := slices.Compact(slices.Sorted(slices.Values(given)))
	for range 12 {
		values := o.probe(distinct)
		want := o.source.rows(fmt.Sprintf(`
			SELECT rank FROM (
				SELECT rank() OVER %s, is_probe FROM (SELECT %s, false AS is_probe FROM %s UNION ALL SELECT %s, true) e
			) e WHERE is_probe`, o.window(), list(distinct...), o.entries(), values))
		var args []string
		for _, name := range given {
			args = append(args, values[slices.Index(distinct, name)])
		}
		o.expectValue(want[0][0], o.call("rank_for", args...))
	}
}

func (o *oracle) compareAbsentPartitions() {
	o.t.Helper()
	names := namesOf(o.partitionBy)
	for range 3 {
		p := o.probe(names)
		if o.holds(names, p) {
			continue
		}
		o.expectValue("'0'", o.call("size", p...))
		o.expectValue("'0'", o.call("count_between", p.String(), "NULL, NULL"))
		o.expect(nil, o.call("top", p.String(), "3"))
		o.expect(nil, o.call("by_rank", p.String(), "NULL, 3", literal(pick(o.rand, kinds...))))
		o.expect(nil, o.call("by_value", p.String(), "NULL, NULL"))
		o.expect(nil, o.call("percentile", p.String(), "0.5"))
	}
}

// probe returns a value for each column: NULL, one of the definition's probes, or some entry's.
// Neighbouring columns mostly draw on the same entry, so that the later ones have ties to break.
func (o *oracle) probe(names []string) row {
	values := slices.Repeat(row{"NULL"}, len(names))
	if len(o.all) > 0 {
		values = o.values(pick(o.rand, o.all...), names)
	}
	for i, name := range names {
		switch given, draw := o.probes[name[1:len(name)-1]], o.rand.IntN(8); {
		case draw == 0:
			values[i] = "NULL"
		case draw <= 2 && len(given) > 0:
			values[i] = pick(o.rand, given...)
		case draw <= 3 && len(o.all) > 0:
			values[i] = o.values(pick(o.rand, o.all...), names)[i]
		}
	}
	return values
}

// holds reports whether some entry has these values.
func (o *oracle) holds(names []string, values row) bool {
	o.t.Helper()
	return len(o.source.rows("SELECT "+list(names...)+" FROM "+o.entries()+" INTERSECT SELECT "+values.String())) > 0
}

func (o *oracle) partitionOf(partition []entry) string {
	return o.values(pick(o.rand, partition...), namesOf(o.partitionBy)).String()
}

// bound writes a rank. The most extreme ones are as good as an open end.
func (o *oracle) bound(rank int) string {
	if (rank == math.MinInt64 || rank == math.MaxInt64) && o.rand.IntN(2) == 0 {
		return "NULL"
	}
	return literal(itoa(rank))
}

// cut draws the arguments max_rows and reverse, and applies them to a range.
func (o *oracle) cut(entries []entry) ([]entry, string) {
	var args []string
	if o.rand.IntN(3) == 0 {
		entries, args = slices.Clone(entries), append(args, "reverse => true")
		slices.Reverse(entries)
	}
	if n := o.rand.IntN(12); o.rand.IntN(3) == 0 {
		entries, args = entries[:min(n, len(entries))], append(args, "max_rows => "+itoa(n))
	}
	return entries, list(args...)
}

func between(entries []entry, kind string, first, last int) []entry {
	return filter(entries, func(e entry) bool { return first <= e.ranks[kind] && e.ranks[kind] <= last })
}
