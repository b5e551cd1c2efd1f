package tests

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// An application has a table whose schema it keeps changing. Its fields are the names and types of the moment.
type application struct {
	*history
	partitioned bool

	players                     string // qualified, as are the two types
	id, name, score, tier, lane string // columns
	tierType, laneType, gold    string
	width, maxLane              int   // of name's varchar; what the check of lane's domain allows
	spans                       []int // the thousands of keys that have a partition

	descending bool // the definition of board
	serial     int  // makes new names
	leftover   string
}

func TestHistoryOfMigrations(t *testing.T) {
	takesLong(t)
	inBothPlacements(t, func(t *testing.T, e *env) {
		random := newRand(t)
		a := &application{
			history: newHistory(e, random), partitioned: random.IntN(2) == 0,
			players: "public.players", id: "id", name: "name", score: "score", tier: "tier", lane: "lane",
			tierType: "public.tier", laneType: "public.lane", gold: "gold", width: 10, maxLane: 99, descending: true,
		}
		a.prepare()
		readers := e.target.keepAsking(unprepared,
			`board.size() > 0`, `(SELECT count(*) FROM board.rank_of(-1)) = 1`, `(SELECT count(*) FROM board.top(1)) = 1`,
			`(SELECT count(*) FROM podium) > 0`, `(SELECT count(*) FROM lanes.top(1)) = 1`)

		var deck []func()
		for range max(historyRounds(t), defaultRounds) { // fewer would leave most of the deck unplayed
			for range 3 {
				if len(deck) == 0 {
					deck = sample(random, a.migrations(), len(a.migrations()))
				}
				a.play()
				a.source.exec(a.leftover)
				a.leftover = ""
				deck[0]()
				deck = deck[1:]
				a.play()
				if random.IntN(6) == 0 {
					a.interrupt()
				}
				a.resume()
				a.settle()
			}
			for _, d := range a.definitions() {
				a.checkTree(d)
				a.compare(d)
			}
		}
		readers.stop()
		a.expectNoDrift()
		a.waitForOneVersion("board")
		a.waitForOneVersion("lanes")
	})
}

func (a *application) prepare() {
	a.execBoth(`CREATE SCHEMA elsewhere; CREATE TYPE tier AS ENUM ('bronze', 'silver', 'gold'); CREATE DOMAIN lane AS integer`)
	create := `CREATE TABLE players (id integer PRIMARY KEY, name varchar(10) NOT NULL, score integer NOT NULL, tier tier NOT NULL, lane lane NOT NULL)`
	if a.partitioned {
		create += ` PARTITION BY RANGE (id); CREATE TABLE first PARTITION OF players FOR VALUES FROM (-1) TO (1000)`
	}
	a.spans = []int{0}
	a.source.exec(create + `; INSERT INTO players VALUES (-1, 'steady', 0, 'gold', 0)`)
	a.play()
	a.deepTrees()
	for _, d := range a.definitions() {
		a.create(d)
	}
	a.resume()
	a.settle()
	a.target.exec(`CREATE VIEW podium AS SELECT rank, name FROM board.ranked WHERE rank <= 3`)
}

// definitions returns what the indexes must equal. Their ranked rows keep the first names.
func (a *application) definitions() []definition {
	board := definition{
		name: "board", table: a.players, key: "id", where: fmt.Sprintf("%s IN ('%s', 'silver')", a.tier, a.gold), orderBy: "score",
		selects: fmt.Sprintf("%s AS id, %s AS name, %s AS score", a.id, a.name, a.score),
	}
	if a.descending {
		board.orderBy += " DESC"
	}
	return []definition{board, {
		name: "lanes", table: a.players, groupBy: a.lane + " AS lane", orderBy: "total DESC NULLS LAST",
		selects: fmt.Sprintf("max(%s) AS total, count(*) FILTER (WHERE %s = '%s') AS golds", a.score, a.tier, a.gold),
	}}
}

// play writes under the names of the moment, and leaves the player -1 alone.
func (a *application) play() {
	tiers := oneOf("bronze", "silver", a.gold)
	w := a.writer(table{name: a.players, key: a.id, columns: []column{
		{a.id, "", func(r *rand.Rand, _ int) string { return itoa(1000*pick(r, a.spans...) + r.IntN(150)) }},
		{a.name, "", func(r *rand.Rand, _ int) string { return literal(strings.Repeat("n", 1+r.IntN(a.width))) }},
		{a.score, "", func(r *rand.Rand, _ int) string { return itoa(r.IntN(30)) }},
		{a.tier, "", tiers},
		{a.lane, "", func(r *rand.Rand, _ int) string { return itoa(r.IntN(a.maxLane + 1)) }},
	}})
	others := a.id + " >= 0 AND "
	for range 4 {
		a.send(0, w.insert(15), w.update(others+w.some(10), w.assignments()), "DELETE FROM "+a.players+" WHERE "+others+w.some(5))
	}
}

// settle waits for the daemon to notice a migration and to deal with it.
func (a *application) settle() {
	for _, d := range a.definitions() {
		a.await(d.name)
		a.compareRanks(d)
	}
	if shown := value[string](a.target, `SELECT min(source_table) FROM pgrank.status`); shown != a.players {
		a.t.Errorf("status shows the table %s, want %s", shown, a.players)
	}
}

func (a *application) fresh(stem string) string {
	a.serial++
	return fmt.Sprintf("%s_%d", stem, a.serial)
}

func (a *application) migrate(script string) {
	a.t.Log(script)
	a.source.exec(script)
}

func (a *application) alterTable(action string) { a.migrate("ALTER TABLE " + a.players + " " + action) }

// alterType changes a type in each database, one after the other.
func (a *application) alterType(script string) {
	a.t.Log(script)
	a.execBoth(script)
}

// relocate returns the end of a statement that renames an object or moves it to another schema, and updates its name.
func (a *application) relocate(qualified *string) string {
	old, action := *qualified, ""
	schema, name, _ := strings.Cut(old, ".")
	if schema == "public" && a.rand.IntN(2) == 0 {
		schema, action = "elsewhere", "SET SCHEMA elsewhere"
	} else {
		name = a.fresh("renamed")
		action = "RENAME TO " + name
	}
	*qualified = schema + "." + name
	return old + " " + action
}

func (a *application) migrations() []func() {
	rename := func(column *string) func() {
		return func() {
			old := *column
			*column = a.fresh("column")
			a.alterTable("RENAME " + old + " TO " + *column)
		}
	}
	all := []func(){
		rename(&a.id), rename(&a.score), rename(pick(a.rand, &a.name, &a.tier, &a.lane)),
		func() {
			a.width += 10
			a.alterTable(fmt.Sprintf("ALTER %s TYPE varchar(%d)", a.name, a.width))
		},
		func() {
			a.alterTable(fmt.Sprintf("ALTER %s TYPE %s USING %[1]s + 1", a.score, pick(a.rand, "bigint", "numeric(12, 2)", "integer")))
		},
		func() { a.alterTable("ALTER " + a.score + " DROP NOT NULL") },
		func() {
			a.alterTable("ALTER " + a.score + " SET DEFAULT 7; GRANT SELECT (" + a.score + ") ON " + a.players + " TO PUBLIC")
		},
		func() { a.alterType("ALTER TYPE " + a.relocate(&a.tierType)) },
		func() { a.alterType("ALTER DOMAIN " + a.relocate(&a.laneType)) },
		func() {
			old := a.gold
			a.gold = a.fresh("label")
			a.alterType(fmt.Sprintf("ALTER TYPE %s RENAME VALUE '%s' TO '%s'", a.tierType, old, a.gold))
		},
		func() {
			old := a.players
			alter := "ALTER TABLE " + a.relocate(&a.players)
			a.migrate(alter + "; CREATE VIEW " + old + " AS TABLE " + a.players)
			a.leftover = "DROP VIEW " + old
		},
		func() {
			a.maxLane /= 2
			check := fmt.Sprintf("ALTER DOMAIN %s ADD CHECK (VALUE <= %d)", a.laneType, a.maxLane)
			a.migrate(fmt.Sprintf("UPDATE %s SET %s = 0 WHERE %[2]s > %d; %s", a.players, a.lane, a.maxLane, check))
			if a.target != a.source {
				a.target.exec(check)
			}
		},
		a.swapEnum,
		func() {
			a.descending = !a.descending
			if a.id != "id" { // a new definition names the key as the table does
				a.alterTable("RENAME " + a.id + " TO id")
				a.id = "id"
			}
			a.t.Log("replacing board")
			a.replace(a.definitions()[0])
		},
	}
	if a.partitioned {
		return append(all, a.addPartition, a.addPartition, a.removePartition)
	}
	return append(all, func() { a.alterTable("ALTER " + a.id + " TYPE bigint") })
}

// swapEnum gives the enum, which only conditions use, another order.
func (a *application) swapEnum() {
	schema, _, _ := strings.Cut(a.tierType, ".")
	labels := sample(a.rand, []string{"'bronze'", "'silver'", literal(a.gold)}, 3)
	swap := fmt.Sprintf("ALTER TYPE %s RENAME TO outgoing; CREATE TYPE %[1]s AS ENUM (%s);", a.tierType, list(labels...))
	drop := "DROP TYPE " + schema + ".outgoing"
	a.migrate(swap + fmt.Sprintf("ALTER TABLE %s ALTER %s TYPE %s USING %[2]s::text::%[3]s;", a.players, a.tier, a.tierType) + drop)
	if a.target != a.source {
		a.target.exec(swap + drop)
	}
}

func (a *application) addPartition() {
	span := a.serial + 1
	name, bounds := a.fresh("span"), fmt.Sprintf("FOR VALUES FROM (%d) TO (%d)", 1000*span, 1000*span+1000)
	a.spans = append(a.spans, span)
	a.migrate(pick(a.rand,
		fmt.Sprintf("CREATE TABLE %s PARTITION OF %s %s", name, a.players, bounds),
		fmt.Sprintf("CREATE TABLE %[1]s (LIKE %[2]s); INSERT INTO %[1]s VALUES (%[4]d, 'new', 9, 'silver', 0); ALTER TABLE %[2]s ATTACH PARTITION %[1]s %[3]s",
			name, a.players, bounds, 1000*span)))
}

func (a *application) removePartition() {
	if len(a.spans) == 1 {
		a.addPartition()
		a.play()
	}
	name := fmt.Sprintf("span_%d", a.spans[1])
	a.spans = slices.Delete(a.spans, 1, 2)
	a.migrate(pick(a.rand, "", "ALTER TABLE "+a.players+" DETACH PARTITION "+name+";") + "DROP TABLE " + name)
}
