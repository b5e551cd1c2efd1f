package tests

import (
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/tests/internal/replicator"
)

const (
	defaultRounds        = 6
	shortRounds          = 2
	transactionsPerRound = 80
)

// history writes at random to a set of tables, while a daemon comes and goes.
type history struct {
	*env
	rand     *rand.Rand
	tables   []table
	era      int
	sessions [2]*pgx.Conn
	daemon   *replicator.Process // nil while none runs
	unmade   []definition        // the indexes that are still to be created
}

func TestHistory(t *testing.T) {
	inBothPlacements(t, func(t *testing.T, e *env) { runHistory(t, e, shapes) })
}

func TestHistoryOfEvents(t *testing.T) {
	takesLong(t)
	inBothPlacements(t, func(t *testing.T, e *env) { runHistory(t, e, eventShapes) })
}

// Text follows the source database's default collation, whatever the target's is.
func TestHistoryAcrossLocales(t *testing.T) {
	takesLong(t)
	t.Parallel()
	target := newDatabase(t, secondServer, "")
	if !target.hasICU() || target.version() < 15 {
		t.Skip("a database with an ICU locale needs PostgreSQL 15, built with ICU")
	}
	source := newDatabase(t, firstServer, `TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'de'`)
	runHistory(t, newEnvIn(source, target), []table{{
		name: "words", key: "word",
		columns: []column{
			{"word", "text", spelled(4, "a", "A", "ä", "b", "B", "_")},
			{"root", "varchar(9)", words.orNull()},
			{"forms", "text[] NOT NULL", oneOf("{a}", "{B}", "{ä,B}", "{ä,a}")},
		},
		drifts: "root = reverse(root)",
		indexes: []definition{
			{name: "by_root", orderBy: "root DESC"},
			{name: "by_initial", groupBy: "left(root, 1) AS initial", selects: "min(word) AS first", where: "word > 'a'", orderBy: "first"},
			{name: "by_forms", orderBy: "forms", tieBreak: `root COLLATE "C"`},
		},
	}})
}

func historyRounds(t *testing.T) int {
	rounds := defaultRounds
	if testing.Short() {
		rounds = shortRounds
	}
	if text := os.Getenv("PGRANK_TEST_ROUNDS"); text != "" {
		var err error
		rounds, err = strconv.Atoi(text)
		must(t, err)
	}
	return rounds
}

func newHistory(e *env, random *rand.Rand) *history {
	return &history{env: e, rand: random, sessions: [2]*pgx.Conn{e.source.connect(), e.source.connect()}}
}

func runHistory(t *testing.T, e *env, tables []table) {
	h, rounds := newHistory(e, newRand(t)), historyRounds(t)
	h.tables = slices.Clone(tables)
	h.prepare()
	for h.era = range rounds {
		h.write()
		h.verify(h.era == rounds-1)
	}
}

// prepare fills the tables and builds most indexes. The others are made during the first round, so
// that their first copies have to meet the stream.
func (h *history) prepare() {
	h.createTypes()
	for _, table := range h.tables {
		h.source.exec(table.create())
		h.source.exec(h.writer(table).insert(200))
		h.unmade = append(h.unmade, table.definitions()...)
	}
	h.unmade = sample(h.rand, h.unmade, len(h.unmade))
	for late := len(h.unmade) / 4; len(h.unmade) > late; {
		h.createNext()
	}
	h.forbidRepairs()
	h.run("run", "--once")
}

func (t table) definitions() []definition {
	var definitions []definition
	for _, d := range t.indexes {
		d.table, d.key = t.name, t.key
		definitions = append(definitions, d)
	}
	return definitions
}

func (h *history) createNext() {
	shape := pick(h.rand, [2]int{2, 4}, [2]int{2, 4}, [2]int{3, 5}, [2]int{8, 4}, [2]int{2, 12})
	h.shapeTrees(shape[0], shape[1])
	h.unmade[0].capture = pick(h.rand, "wal", "wal", "wal", "wal", "xmin")
	h.create(h.unmade[0])
	h.unmade = h.unmade[1:]
}

// write plays one round. The daemon is stopped at least once in it, with work in hand.
func (h *history) write() {
	h.resume()
	stopAt, upheavalAt := h.rand.IntN(transactionsPerRound), h.rand.IntN(transactionsPerRound)
	for i := range transactionsPerRound {
		h.transact()
		if i == upheavalAt {
			for _, table := range sample(h.rand, h.tables, 2) {
				h.send(0, h.writer(table).upheaval())
			}
		}
		if i == upheavalAt/2 && h.era > 0 {
			h.tradeDefinitions()
		}
		switch draw := h.rand.IntN(100); {
		case i == stopAt || draw == 0:
			h.interrupt()
		case draw < 10:
			h.resume()
		case draw < 20 && h.daemon != nil:
			h.catchUp() // or else one batch could swallow the round
		case draw < 40 && len(h.unmade) > 0:
			h.createNext()
		}
	}
	for len(h.unmade) > 0 {
		h.createNext()
	}
	h.resume()
}

// tradeDefinitions has two indexes of one table replace each other's definitions.
func (h *history) tradeDefinitions() {
	t := &h.tables[h.rand.IntN(len(h.tables))]
	t.indexes = sample(h.rand, t.indexes, len(t.indexes))
	last := len(t.indexes) - 1
	t.indexes[0].name, t.indexes[last].name = t.indexes[last].name, t.indexes[0].name
	for _, d := range []definition{t.definitions()[0], t.definitions()[last]} {
		d.capture = pick(h.rand, "wal", "wal", "xmin")
		h.replace(d)
	}
}

func (h *history) transact() {
	tables := sample(h.rand, h.tables, 2)
	a, b := h.writer(tables[0]), h.writer(tables[len(tables)-1])
	switch draw := h.rand.IntN(10); {
	case draw < 4:
		h.send(0, a.statement())
	case draw < 7:
		h.send(0, "BEGIN", a.statement(), b.statement(), a.statement(), a.statement(), "COMMIT")
	case draw == 7:
		h.send(0, "BEGIN", a.statement(), pick(h.rand, b.statement(), b.upheaval()), "ROLLBACK")
	case draw == 8 || len(tables) == 1:
		h.send(0, "BEGIN", a.statement(), "SAVEPOINT s", pick(h.rand, a.statement(), a.upheaval()), "ROLLBACK TO s", a.statement(), "COMMIT")
	default: // the first to write is the last to commit
		h.send(0, "BEGIN", a.statement())
		h.send(1, "BEGIN", b.statement())
		h.send(0, a.statement())
		h.send(1, b.statement(), "COMMIT")
		h.send(0, "COMMIT")
	}
}

func (h *history) writer(t table) writer { return writer{t, h.rand, h.era} }

func (h *history) send(session int, statements ...string) {
	script := strings.Join(statements, ";\n")
	if _, err := h.sessions[session].Exec(h.t.Context(), script); err != nil {
		h.t.Fatalf("%s\n%.2000s", explain(err), script)
	}
}

func (h *history) resume() {
	if h.daemon == nil {
		h.daemon = h.start("--memory", pick(h.rand, "1MiB", "64MiB"), "--poll-every", "100ms")
	}
}

func (h *history) interrupt() {
	if h.daemon == nil {
		return
	}
	select {
	case <-h.daemon.Exited():
		h.t.Fatal("the daemon exited by itself")
	default:
		pick(h.rand, h.daemon.Stop, h.daemon.Kill)()
		h.daemon = nil
	}
}

// verify checks every index's ranks and tree. The indexes take turns at the full comparison.
func (h *history) verify(fully bool) {
	h.target.waitUntil(`NOT EXISTS (SELECT FROM pgrank.status WHERE state IN ('pending', 'building') OR replacement IN ('pending', 'building'))`)
	h.run("run", "--once") // which also finds the rows deleted from under the polled ones
	if fully {
		h.expectNoDrift()
	}
	for _, table := range h.tables {
		probes := h.writer(table).probes()
		for i, d := range table.definitions() {
			d.probes = probes
			h.checkTree(d)
			if fully || (i+h.era)%3 == 0 {
				h.compare(d)
			} else {
				h.compareRanks(d)
			}
		}
	}
}
