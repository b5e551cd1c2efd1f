package tests

import (
	"fmt"
	"testing"
)

// The smallest cases, each reached both by a first copy and through the stream.
func TestSmallTables(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newEnv(t)
	e.deepTrees()
	e.source.exec(`CREATE TABLE scores (id integer PRIMARY KEY, team text, score integer)`)
	probes := map[string][]string{"id": {"0", "1"}, "team": {"'red'", "'none'"}, "score": {"4", "5", "6"}}
	whole := definition{name: "whole", table: "scores", key: "id", orderBy: "score", probes: probes}
	teams := definition{name: "teams", table: "scores", key: "id", partitionBy: "team", orderBy: "score DESC NULLS LAST", probes: probes}
	e.follow(whole, teams)
	e.forbidRepairs()

	for i, step := range []struct {
		sql                 string
		rankForSix, entries int
	}{
		{`SELECT`, 1, 0},
		{`INSERT INTO scores VALUES (1, 'red', 5)`, 2, 1},
		{`UPDATE scores SET team = NULL, score = NULL`, 1, 1},
		{`DELETE FROM scores`, 1, 0},
		{`INSERT INTO scores VALUES (1, 'red', 5), (2, 'red', 5), (3, 'red', 5)`, 4, 3},
		{`INSERT INTO scores SELECT n, 'red', 5 FROM generate_series(4, 300) n`, 301, 300},
		{`INSERT INTO scores VALUES (0, 'red', 7), (301, 'red', 4)`, 302, 302},
		{`DELETE FROM scores WHERE id BETWEEN 1 AND 150`, 152, 152},
		{`DELETE FROM scores WHERE score = 5`, 2, 2},
		{`TRUNCATE scores`, 1, 0},
		{`INSERT INTO scores VALUES (1, 'red', 6)`, 1, 1},
	} {
		t.Log(step.sql)
		e.source.exec(step.sql)
		checked := []definition{whole, teams}
		if i == 1 || i == 4 || i == 5 {
			copied := whole
			copied.name = fmt.Sprint("copied", i)
			e.create(copied, "--wait")
			checked = append(checked, copied)
		}
		e.catchUp()
		for _, d := range checked {
			e.compare(d)
			if got := e.checkTree(d).entries; got != step.entries {
				t.Fatalf("%s has %d entries, want %d", d.name, got, step.entries)
			}
		}
		if got := value[int](e.target, `SELECT whole.rank_for(6)`); got != step.rankForSix {
			t.Fatalf("6 would rank %d, want %d", got, step.rankForSix)
		}
	}
}

// A tree stays in proportion to its entries, however they come and go.
func TestTreeGrowsAndShrinks(t *testing.T) {
	t.Parallel()
	e := newEnv(t)
	e.shapeTrees(4, 12) // narrower leaves are never joined for holding only the two ends of long ties
	e.source.exec(`CREATE TABLE queue (id integer PRIMARY KEY, priority integer NOT NULL); INSERT INTO queue VALUES (0, 0)`)
	definitions := []definition{
		{name: "distinct", table: "queue", key: "id", orderBy: "id DESC"},
		{name: "tied", table: "queue", key: "id", orderBy: "priority"},
	}
	e.follow(definitions...)
	e.forbidRepairs()

	// Each statement is applied alone: one batch for them all would be counted afresh.
	play := func(sql string, times, lowest, highest int) {
		t.Helper()
		for i := range times {
			e.source.exec(sql, i)
			e.catchUp()
		}
		for _, d := range definitions {
			e.compareRanks(d)
			got := e.checkTree(d)
			if got.height < lowest || got.height > highest || got.buckets > 2*got.entries+2 {
				t.Fatalf("after %s\n%s has %d buckets for %d entries, and height %d where %d to %d is right",
					sql, d.name, got.buckets, got.entries, got.height, lowest, highest)
			}
		}
	}
	play(`INSERT INTO queue SELECT n, n / 50 FROM generate_series($1 * 100 + 1, $1 * 100 + 100) n`, 10, 3, 4)
	// A queue: in at one end and out at the other, until nothing is left of the first entries.
	play(`WITH served AS (DELETE FROM queue WHERE id <= $1 * 75 + 75)
	      INSERT INTO queue SELECT n, n / 50 FROM generate_series($1 * 75 + 1001, $1 * 75 + 1075) n`, 16, 3, 4)
	// One transaction so large that the tree is counted afresh.
	play(`INSERT INTO queue SELECT n, n / 50 FROM generate_series($1 + 2201, 4000) n`, 1, 3, 4)
	play(`DELETE FROM queue WHERE id % 10 = $1 AND id % 100 <> 0`, 10, 1, 3)
	play(`DELETE FROM queue WHERE id / 1000 = $1`, 4, 1, 1)
}

// The checker is only worth running if it notices damage.
func TestTreeCheckNoticesDamage(t *testing.T) {
	t.Parallel()
	places := []place{
		{Kind: atStart, ID: 1, Node: 1, Tie: 1}, {Kind: isEntry, Tie: 2},
		{Kind: atValue, ID: 2, Node: 1, Tie: 3},
		{Kind: inTie, ID: 3, Node: 1, Head: 2, Tie: 3}, {Kind: isEntry, Tie: 3}, {Kind: isEntry, Tie: 3}, {Kind: isEntry, Tie: 4},
	}
	for name, damage := range map[string]func(*tree, *node){
		"none":             func(*tree, *node) {},
		"entry count":      func(_ *tree, root *node) { root.Entries[1]++ },
		"tie in its cut":   func(_ *tree, root *node) { root.Ties[1]-- },
		"order of buckets": func(_ *tree, root *node) { root.Children = []int64{1, 3, 2} },
		"parent":           func(_ *tree, root *node) { root.Parent = 9 },
		"stray node":       func(t *tree, _ *node) { t.nodes[9] = node{ID: 9} },
		"full bucket":      func(t *tree, _ *node) { t.bucketSize = 1 },
		"wide node":        func(t *tree, _ *node) { t.fanout = 2 },
	} {
		checked := tree{bucketSize: 2, fanout: 4, nodes: map[int64]node{}}
		root := node{ID: 1, Height: 1, Children: []int64{1, 2, 3}, Entries: []int64{1, 1, 4}, Ties: []int64{1, 2, 3}}
		damage(&checked, &root)
		checked.nodes[root.ID] = root
		if err := checked.check(places); (err == nil) != (name == "none") {
			t.Errorf("damage: %s; the check says: %v", name, err)
		}
	}
}
