package tests

import (
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"
)

// tree is an index's counted tree, as the side tables have it.
type tree struct {
	bucketSize, fanout int
	nodes              map[int64]node
	// What the check found.
	entries, buckets, height int
}

const widestLeaf = 64

type node struct {
	ID                      int64
	Parent                  int64 // 0 for a root
	Height                  int
	Children, Entries, Ties []int64
}

// place is an entry or a bucket's cut, where it falls in the index's order.
type place struct {
	Kind           int // of the cut, or isEntry
	ID, Node, Head int64
	Partition, Tie int64 // numbers that are equal where the values are
}

const (
	atStart = iota
	atValue
	inTie
	isEntry
)

// bucket is a cut with the counts that it ought to have.
type bucket struct {
	place
	entries, ties int64
}

// checkTree recounts an index's whole tree from its entries. The index must be at rest.
func (e *env) checkTree(d definition) tree {
	e.t.Helper()
	t, err := e.recountTree(d)
	if err != nil {
		e.t.Fatalf("the tree of %s (bucket size %d, fanout %d, PGRANK_TEST_SEED=%d): %v", d.name, t.bucketSize, t.fanout, seed, err)
	}
	return t
}

func (e *env) recountTree(d definition) (tree, error) {
	e.t.Helper()
	t := tree{nodes: map[int64]node{}}
	must(e.t, e.target.pool.QueryRow(e.t.Context(),
		`SELECT layout -> 'bucket_size', layout -> 'fanout' FROM pgrank.in_service($1)`, d.name).Scan(&t.bucketSize, &t.fanout))
	for _, n := range structs[node](e.target, `SELECT id, coalesce(parent, 0), height, children, entries, ties FROM `+e.own(d.name)+`branch`) {
		if _, twice := t.nodes[n.ID]; twice {
			return t, fmt.Errorf("node %d is there twice", n.ID)
		}
		t.nodes[n.ID] = n
	}
	const misplaced = `
		SELECT count(*) FROM (SELECT slot, row_number() OVER (PARTITION BY node ORDER BY slot) FROM %[1]sbucket
		                      UNION ALL
		                      SELECT slot, row_number() OVER (PARTITION BY parent ORDER BY slot) FROM %[1]snode WHERE parent IS NOT NULL) c
		WHERE slot IS DISTINCT FROM row_number`
	if n := value[int](e.target, fmt.Sprintf(misplaced, e.own(d.name))); n > 0 {
		return t, fmt.Errorf("%d children are not in the slots from 1 on", n)
	}
	err := t.check(e.places(d))
	return t, err
}

// places has the target sort the entries and the cuts together.
func (e *env) places(d definition) []place {
	e.t.Helper()
	terms := func(part string) string {
		return value[string](e.target, `
			SELECT coalesce(string_agg(concat_ws(' ', c ->> 'column', 'COLLATE ' || nullif(t ->> 'collation', c ->> 'collation'),
			                                     CASE WHEN (t -> 'descending')::boolean THEN 'DESC' END,
			                                     CASE WHEN (t -> 'nulls_first')::boolean THEN 'NULLS FIRST' ELSE 'NULLS LAST' END),
			                           ', ' ORDER BY n), '')
			FROM pgrank.in_service($1) i, jsonb_array_elements(i.layout -> $2::text) WITH ORDINALITY l (t, n), jsonb_array_elements(i.layout -> 'columns') c
			WHERE c -> 'column' = t -> 'column'`, d.name, part)
	}
	partition, order, tie := terms("partition_by"), terms("order_by"), list(terms("tie_break"), terms("key"))
	columns := list(slices.Compact(slices.Sorted(slices.Values(namesOf(list(partition, order, tie)))))...)
	return structs[place](e.target, fmt.Sprintf(`
		SELECT kind, id, node, coalesce(head, 0), dense_rank() OVER (%[3]s), dense_rank() OVER (ORDER BY %[4]s)
		FROM (SELECT kind, id, node, head, %[2]s FROM %[1]sbucket UNION ALL SELECT 3, 0, 0, 0, %[2]s FROM %[1]sentry WHERE ordered) p
		ORDER BY %[4]s, kind > 1, %[5]s, kind`,
		e.own(d.name), columns, clause("ORDER BY ", partition), list(partition, "kind > 0", order), tie))
}

func structs[T any](d *database, sql string) []T {
	d.t.Helper()
	rows, err := d.pool.Query(d.t.Context(), sql)
	must(d.t, err)
	all, err := pgx.CollectRows(rows, pgx.RowToStructByPos[T])
	must(d.t, err)
	return all
}

func (t *tree) check(places []place) error {
	for len(places) > 0 {
		end := slices.IndexFunc(places, func(p place) bool { return p.Partition != places[0].Partition })
		if end < 0 {
			end = len(places)
		}
		buckets, err := recount(places[:end])
		if err != nil {
			return err
		}
		root := t.nodes[buckets[0].ID]
		t.buckets, t.height = t.buckets+len(buckets), max(t.height, root.Height)
		entries, _, err := t.walk(buckets[0].ID, 0, root.Height, &buckets)
		switch {
		case err != nil:
			return err
		case len(buckets) > 0:
			return fmt.Errorf("no node has bucket %d", buckets[0].ID)
		case entries == 0:
			return fmt.Errorf("an empty partition has tree %d", root.ID)
		}
		t.entries, places = t.entries+int(entries), places[end:]
	}
	for id := range t.nodes {
		return fmt.Errorf("node %d is in no partition's tree", id)
	}
	return nil
}

// recount deals one partition's entries into its buckets.
func recount(places []place) ([]bucket, error) {
	var buckets []bucket
	var head int      // the latest bucket whose cut is not inside a tie
	var lastTie int64 // that of the latest entry
	for i, p := range places {
		switch {
		case (p.Kind == atStart) != (i == 0):
			return nil, fmt.Errorf("place %d of a partition is %+v", i+1, p)
		case p.Kind == isEntry:
			current := &buckets[len(buckets)-1]
			current.entries++
			if p.Tie != lastTie && current.Kind == inTie && current.Tie == p.Tie {
				buckets[head].ties++
			} else if p.Tie != lastTie {
				current.ties++
			}
			lastTie = p.Tie
			continue
		case p.Kind == inTie && (buckets[head].ID != p.Head || buckets[head].Tie != p.Tie):
			return nil, fmt.Errorf("the tie of cut %+v does not start at its head, but after %+v", p, buckets[head].place)
		case p.Kind != inTie && p.Head != 0:
			return nil, fmt.Errorf("cut %+v has a head", p)
		case p.Kind == atValue && buckets[head].Tie == p.Tie:
			return nil, fmt.Errorf("cuts %d and %d are the same", buckets[head].ID, p.ID)
		case p.Kind != inTie:
			head = len(buckets)
		}
		buckets = append(buckets, bucket{place: p})
	}
	return buckets, nil
}

// walk checks a subtree against the next buckets in order, uses both up, and returns its totals.
func (t *tree) walk(id, parent int64, height int, buckets *[]bucket) (entries, ties int64, err error) {
	n, found := t.nodes[id]
	delete(t.nodes, id)
	widest := t.fanout
	if height == 1 {
		widest = min(widest, widestLeaf)
	}
	width, narrowest := len(n.Children), max(widest/4, 2)
	if parent == 0 {
		narrowest = min(height, 2)
	}
	switch {
	case !found:
		return 0, 0, fmt.Errorf("node %d is missing, or has two parents", id)
	case n.Parent != parent || n.Height != height || height < 1:
		return 0, 0, fmt.Errorf("node %+v should have parent %d and height %d", n, parent, height)
	case width < narrowest || width > widest || len(n.Entries) != width || len(n.Ties) != width:
		return 0, 0, fmt.Errorf("node %+v has the wrong width", n)
	}
	for i, child := range n.Children {
		var below bucket
		if height > 1 {
			below.entries, below.ties, err = t.walk(child, id, height-1, buckets)
		} else {
			below, err = t.take(child, id, buckets)
		}
		if err != nil {
			return 0, 0, err
		}
		entries, ties = entries+below.entries, ties+below.ties
		if n.Entries[i] != entries || n.Ties[i] != ties {
			return 0, 0, fmt.Errorf("node %+v should count %d entries and %d ties through child %d", n, entries, ties, child)
		}
	}
	return entries, ties, nil
}

func (t *tree) take(id, parent int64, buckets *[]bucket) (bucket, error) {
	if len(*buckets) == 0 {
		return bucket{}, fmt.Errorf("node %d has bucket %d, which is not in its partition", parent, id)
	}
	b := (*buckets)[0]
	*buckets = (*buckets)[1:]
	if b.ID != id || b.Node != parent {
		return b, fmt.Errorf("node %d has bucket %d where the order has %+v", parent, id, b.place)
	}
	if b.entries > 2*int64(t.bucketSize) {
		return b, fmt.Errorf("bucket %d holds %d entries", id, b.entries)
	}
	return b, nil
}
