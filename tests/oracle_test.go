package tests

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

// oracle holds PostgreSQL's own answer to a defining query, and compares an index with it. Values
// are only ever ordered by the source, and are compared as text, so that -0 is not 0.
type oracle struct {
	*env
	definition
	rand       *rand.Rand
	names      []string  // of the entry columns
	all        []entry   // by partition, then by row number
	partitions [][]entry // the same, cut up
}

type entry struct {
	ranked                row
	ranks                 map[string]int // by kind
	percentRank, cumeDist string
	partition             int
}

// compare checks every function and view of an index. The source must be at rest, and the index
// must have caught up with it.
func (e *env) compare(d definition) {
	e.t.Helper()
	o := e.ask(d)
	o.compareRanked()
	o.compareViews()
	o.comparePartitionsView()
	o.compareByKey(12)
	o.compareAbsentKeys()
	for _, partition := range sample(o.rand, o.partitions, 3) {
		o.compareByPlace(partition)
		o.compareByValue(partition)
	}
	o.compareRankFor()
	o.compareAbsentPartitions()
}

// compareRanks is a cheap compare: the view ranked, and the functions of a few keys.
func (e *env) compareRanks(d definition) {
	e.t.Helper()
	o := e.ask(d)
	o.compareRanked()
	o.compareByKey(8)
}

// ask runs the defining query on the source.
func (e *env) ask(d definition) *oracle {
	e.t.Helper()
	o := &oracle{env: e, definition: d, names: d.columns()}
	width := 3 + len(o.names)
	query := d.query("percent_rank() OVER w", "cume_dist() OVER w") + " ORDER BY " + list(d.partitionBy, "3")
	for _, r := range e.source.rows(query) {
		ranks := map[string]int{"rank": atoi(r[0]), "dense_rank": atoi(r[1]), "row_number": atoi(r[2])}
		if ranks["row_number"] == 1 {
			o.partitions = append(o.partitions, nil)
		}
		last := len(o.partitions) - 1
		found := entry{ranked: r[:width], ranks: ranks, percentRank: r[width], cumeDist: r[width+1], partition: last}
		o.all, o.partitions[last] = append(o.all, found), append(o.partitions[last], found)
	}
	o.rand = rand.New(rand.NewPCG(seed, uint64(len(o.all))))
	return o
}

func (o *oracle) compareRanked() {
	o.t.Helper()
	o.expectInAnyOrder(o.all, "TABLE "+o.schema()+".ranked")
}

func (o *oracle) compareViews() {
	o.t.Helper()
	o.expectInAnyOrder(o.all, "SELECT "+list("rank, dense_rank, row_number", list(o.names...))+" FROM "+o.schema()+".by_key")
	for _, kind := range kinds {
		bound := 1 + o.rand.IntN(12)
		o.expectInAnyOrder(filter(o.all, func(e entry) bool { return e.ranks[kind] <= bound }),
			fmt.Sprintf("SELECT * FROM %s.ranked WHERE %s <= %d", o.schema(), kind, bound))
	}
	var want []row
	for _, e := range o.all {
		want = append(want, e.ranked[3:])
	}
	query := "TABLE " + o.schema() + ".entries"
	o.same(query, sorted(o.target.rows(query)), sorted(want))
}

// comparePartitionsView leaves it to the source to match partitions, as equal ones may print differently.
func (o *oracle) comparePartitionsView() {
	o.t.Helper()
	got := o.target.rows("TABLE " + o.schema() + ".partitions")
	sizes := "SELECT " + list(o.partitionBy, "count(*)") + " FROM " + o.entries() + clause(" GROUP BY ", o.partitionBy) + " HAVING count(*) > 0"
	unmatched := sizes
	for _, r := range sample(o.rand, got, 200) {
		unmatched += " EXCEPT SELECT " + r.String()
	}
	if len(got) != len(o.partitions) || len(o.source.rows(unmatched)) != max(len(got)-200, 0) {
		o.t.Fatalf("%s.partitions (PGRANK_TEST_SEED=%d)\n got %s\nwant %s", o.schema(), seed, sorted(got), sorted(o.source.rows(sizes)))
	}
}

// values returns some of an entry's columns.
func (o *oracle) values(e entry, names []string) row {
	var values row
	for _, name := range names {
		values = append(values, e.ranked[3+slices.Index(o.names, name)])
	}
	return values
}

// call returns the query that calls one of the index's functions.
func (o *oracle) call(function string, args ...string) string {
	return "SELECT * FROM " + o.schema() + "." + function + "(" + list(args...) + ")"
}

func (o *oracle) expect(want []entry, query string) {
	o.t.Helper()
	o.same(query, o.target.rows(query), rankedRows(want))
}

func (o *oracle) expectInAnyOrder(want []entry, query string) {
	o.t.Helper()
	o.same(query, sorted(o.target.rows(query)), sorted(rankedRows(want)))
}

func (o *oracle) expectValue(want, query string) {
	o.t.Helper()
	o.same(query, o.target.rows(query), []row{{want}})
}

func (o *oracle) same(query string, got, want []row) {
	o.t.Helper()
	at := 0
	for at < min(len(got), len(want)) && slices.Equal(got[at], want[at]) {
		at++
	}
	if at < max(len(got), len(want)) {
		o.t.Fatalf("%.500s (PGRANK_TEST_SEED=%d)\ngot %d rows, want %d; from row %d on:\n got %.200s\nwant %.200s\nindex: %q",
			query, seed, len(got), len(want), at+1, got[at:min(at+3, len(got))], want[at:min(at+3, len(want))], o.command())
	}
}

func rankedRows(entries []entry) []row {
	rows := make([]row, len(entries))
	for i, e := range entries {
		rows[i] = e.ranked
	}
	return rows
}

func sorted(rows []row) []row {
	slices.SortFunc(rows, slices.Compare)
	return rows
}

func filter[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(v T) bool { return !keep(v) })
}

// sample returns up to n of the values, in random order.
func sample[T any](r *rand.Rand, values []T, n int) []T {
	var picked []T
	for _, i := range r.Perm(len(values))[:min(n, len(values))] {
		picked = append(picked, values[i])
	}
	return picked
}

func pick[T any](r *rand.Rand, values ...T) T { return values[r.IntN(len(values))] }

func itoa(n int) string { return strconv.Itoa(n) }

// atoi reads the literal of an integer that a server printed.
func atoi(text string) int {
	n, err := strconv.Atoi(strings.Trim(text, "'"))
	if err != nil {
		panic(err)
	}
	return n
}
