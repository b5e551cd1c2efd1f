package torture

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/tests/internal/replicator"
)

var (
	//go:embed sql/game.sql
	gameSQL string
	//go:embed sql/dawdle.sql
	dawdleSQL string
	//go:embed sql/play.sql
	playSQL string
	//go:embed sql/log_states.sql
	logStatesSQL string
	//go:embed sql/detours.sql
	detoursSQL string
	//go:embed sql/answers.sql
	answersSQL string
	//go:embed sql/expected.sql
	expectedSQL string
)

// A shape is a definition. Its name is the schema in game.sql that has the defining query.
type shape struct {
	name  string
	flags []string
}

var shapes = []shape{
	{"plain", []string{"--table", "players", "--select", "team % 3 AS league, points, points * (seat IS NULL)::integer AS receipts, team, md5(motto) AS digest"}},
	{"aggregated", []string{"--table", "players", "--group-by", "team AS id", "--select", "min(team) % 3 AS league, sum(points) AS points, " +
		"sum(points) FILTER (WHERE seat IS NULL) AS receipts, count(*) AS members, max(points) AS best"}},
	{"slow", []string{"--table", "players", "--select", "team % 3 AS league, dawdle(points) AS points, points * (seat IS NULL)::integer AS receipts"}},
	{"joined", []string{"--table", "joined.entries", "--key", "id", "--select", "league, points, receipts"}},
}

type index struct {
	name  string
	shape shape
}

// A roster lists the indexes: one of each shape that lasts the whole run, and then at most one that
// is there to be built.
type roster struct {
	sync.RWMutex // a reader holds it while it reads an index; the run only to change all
	all          []index
	created      int // indexes
	replaced     int // times that a lasting index has been given another definition
}

func (r *run) setUpGame(released replicator.Binary) {
	r.exec(r.source, gameSQL)
	r.exec(r.source, playSQL)
	r.exec(r.source, dawdleSQL)
	r.exec(r.target, dawdleSQL)
	r.exec(r.source, `CALL seat_players($1)`, seats)
	r.exec(r.source, `ANALYZE players`)
	r.storeByRelease(released)
	for range shapes[1:] {
		r.createIndex()
	}
	r.command("cache", "create", "profiles", "--table", "players")
	r.exec(r.target, logStatesSQL)
}

// storeByRelease has the last release build the first index. The log of states has only its replacement.
func (r *run) storeByRelease(released replicator.Binary) {
	current := r.binary
	defer func() { r.binary = current }()
	r.binary = released.Like(current)
	r.createIndex()
	r.command("run", "--once")
}

func (r *run) define(i index, flags ...string) {
	r.command(slices.Concat([]string{"index", "create", i.name, "--partition-by", "league", "--order-by", "points DESC"}, i.shape.flags, flags)...)
}

// replaceIndex gives a lasting index another definition that has the same answers, so that its readers must notice nothing.
func (r *run) replaceIndex() {
	i := r.indexes.all[r.indexes.replaced%len(shapes)]
	r.indexes.replaced++
	r.atRest(func() { r.compare([]index{i}, 50) }) // the new version would hide a lost change
	r.define(i, "--or-replace", "--tie-break", strings.Repeat("league, ", 1+r.indexes.replaced%(len(shapes)+1))+"id")
}

func (r *run) createIndex() {
	s := shapes[r.indexes.created%len(shapes)]
	r.indexes.created++
	created := index{fmt.Sprintf("%s_%d", s.name, r.indexes.created), s}
	r.define(created)

	r.indexes.Lock()
	defer r.indexes.Unlock()
	r.indexes.all = append(r.indexes.all, created)
}

// needBuild sees that some index or replacement has yet to be built. The index that makes way for a new one is
// compared first, and the cache.
func (r *run) needBuild() {
	if !r.built() {
		return
	}
	if r.indexes.replaced <= r.indexes.created-len(shapes) {
		r.replaceIndex()
		return
	}
	if extra := r.indexes.all[len(shapes):]; len(extra) > 0 {
		r.atRest(func() {
			r.compare(extra, 50)
			r.compareCache()
			r.mergeReceipts()
		})
		r.indexes.Lock()
		r.indexes.all = r.indexes.all[:len(shapes)]
		r.indexes.Unlock()
		r.command("index", "drop", extra[0].name)
	}
	r.createIndex()
}

// mergeReceipts keeps the table small, and so the builds short. That destroys evidence, so the lasting
// indexes are compared first.
func (r *run) mergeReceipts() {
	if r.holds(r.source, `SELECT count(*) > $1 FROM players WHERE seat IS NULL`, 2*seats) {
		r.compare(r.indexes.all[:len(shapes)], 50)
		r.exec(r.source, `CALL merge_receipts()`)
	}
}

const temporarySlotExists = `SELECT EXISTS (SELECT FROM pg_replication_slots WHERE temporary)`

// building reports whether a daemon is at work on an index's build. The state would say so of an abandoned one too.
func (r *run) building() bool {
	const started = `SELECT EXISTS (SELECT FROM pgrank.indexes WHERE state = 'building')`
	return r.holds(r.source, temporarySlotExists) && r.holds(r.target, started)
}

// built goes by the log of states, so no run can end unless that log works.
func (r *run) built() bool {
	return r.holds(r.target, `SELECT count(*) = $1 FROM public.state_log WHERE kind = 'index' AND state = 'ready'`, r.indexes.created+r.indexes.replaced)
}

func (r *run) awaitBuilds() { r.until("every index to be ready", r.built) }

// catchUp waits until the indexes that answer have applied all that has committed on the source.
func (r *run) catchUp() {
	mark := value[string](r, r.source, `SELECT pg_logical_emit_message(true, 'pgrank', '')::text`)
	r.until("the indexes to reach "+mark, func() bool { return r.holds(r.target, `SELECT pgrank.wait_for($1::pg_lsn, '0')`, mark) })
}

// atRest holds the writers back, and runs work once the indexes have caught up with them.
func (r *run) atRest(work func()) {
	r.load.writing.Lock()
	defer r.load.writing.Unlock()
	r.until("the short boosts to end", func() bool {
		return !r.holds(r.source, `SELECT EXISTS (SELECT FROM boosts WHERE until BETWEEN now() AND now() + '1 minute')`)
	})
	r.catchUp()
	work()
}

// compare compares indexes at rest with their defining queries: every row, a sample of each
// function's answers, and the rank that is looked up for one key in so many.
func (r *run) compare(indexes []index, oneKeyIn int) {
	ask := func(s *server, schema, query string) []string {
		answers, err := inSchema(r.ctx, s.conn, schema, query, oneKeyIn, pgx.RowTo[string])
		r.must(err)
		slices.Sort(answers)
		return answers
	}
	for _, i := range indexes {
		got, want := ask(r.target, i.name, answersSQL), ask(r.source, i.shape.name, expectedSQL)
		if !slices.Equal(got, want) {
			r.t.Fatalf("%s differs from its defining query: %d answers, want %d\nwrong:   %q\nmissing: %q",
				i.name, len(got), len(want), someNotIn(want, got), someNotIn(got, want))
		}
	}
}

// someNotIn returns the first few candidates that a sorted list lacks.
func someNotIn(sorted, candidates []string) []string {
	absent := slices.DeleteFunc(slices.Clone(candidates), func(candidate string) bool {
		_, found := slices.BinarySearch(sorted, candidate)
		return found
	})
	return absent[:min(5, len(absent))]
}
