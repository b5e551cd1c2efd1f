package tests

import (
	"testing"

	"github.com/jackc/pgx/v5"
)

// A read touches a number of pages that does not grow with the table, the depth or a tie. Pages,
// unlike times, come out the same on a busy machine.
func TestReadsTouchFewPages(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newEnv(t)
	e.source.exec(`
		CREATE TABLE players (id integer PRIMARY KEY, league integer, score integer NOT NULL, level integer);
		INSERT INTO players VALUES (0, NULL, 0, 0)`)
	definitions := []definition{
		{name: "plain", table: "players", key: "id", orderBy: "score DESC"},
		{name: "nullable", table: "players", key: "id", partitionBy: "league", orderBy: "score DESC, level DESC NULLS LAST"},
	}
	for _, d := range definitions {
		e.create(d)
	}
	e.run("run", "--once")

	// Two in three entries tie at 0. A scan costs a page for each entry, as neighbours are far apart.
	reads := map[string]int{
		`plain.rank_of(30001)`: 1, `plain.rank_of(30000)`: 1, `plain.rank_of(59999)`: 1, `plain.by_key WHERE id IN (30000, 50000)`: 2,
		`plain.percent_rank_of(59999)`: 1, `plain.cume_dist_of(1)`: 1, `plain.around(45001, 5)`: 11,
		`plain.top(10)`: 10, `plain.by_rank(30001, 30050)`: 50, `plain.by_rank(59952, NULL)`: 50, `plain.percentile(0.7)`: 1,
		`plain.by_rank(2, NULL, 'rank', 10, true)`: 10, `plain.by_rank(9000, 15000, 'dense_rank', 10)`: 10,
		`plain.by_value(0, 0, 10, true)`: 10, `plain.count_between(0, 5000)`: 1, `plain.rank_for(-1)`: 1, `plain.size()`: 1, `plain.partitions`: 1,
		`nullable.rank_of(59999)`: 1, `nullable.rank_of(30000)`: 1, `nullable.cume_dist_of(45001)`: 1, `nullable.by_rank(NULL, 30001, 30050)`: 50,
		`nullable.rank_for(NULL, 0, NULL)`: 1, `nullable.count_between(NULL, 0, NULL)`: 1, `nullable.by_value(NULL, NULL, 0, 10)`: 10,
	}
	if e.target.version() >= 15 {
		reads[`plain.ranked WHERE rank <= 10`], reads[`nullable.ranked WHERE rank <= 10`] = 10, 10
	}

	// The session makes its plans while the tables are tiny, and has to live with them.
	session := e.target.connect()
	for read := range reads {
		measureRead(t, session, read)
	}
	e.source.exec(`INSERT INTO players
		SELECT n, NULL, CASE WHEN n % 3 = 0 THEN n * 7919 % 60013 - 30000 ELSE 0 END, CASE WHEN n % 3 = 0 THEN n % 7 END
		FROM generate_series(1, 60000) n ORDER BY md5(n::text)`)
	e.run("run", "--once")

	for _, when := range []string{"before", "after"} {
		for read, wantRows := range reads {
			measureRead(t, session, read) // a new plan reads the catalog
			rows, pages := measureRead(t, session, read)
			if rows != wantRows || pages > maxPagesForARead {
				t.Errorf("%s ANALYZE, %s touched %d pages for %d rows; want at most %d for %d", when, read, pages, rows, maxPagesForARead, wantRows)
			}
		}
		e.target.exec(`ANALYZE`)
	}
}

func TestByKeyComputesOnlyTheRanksThatAreUsed(t *testing.T) {
	t.Parallel()
	e := newEnv(t)
	e.fillScores("players", 2000)
	e.buildOnce(scoreboard)
	e.target.exec(`ANALYZE`)

	for query, want := range map[string]int{
		`SELECT count(*) FROM board.by_key`:                                   0,
		`SELECT id, name FROM board.by_key WHERE score > 5 ORDER BY name`:     0,
		`SELECT * FROM board.by_key ORDER BY score DESC, id LIMIT 10`:         10,
		`SELECT rank, dense_rank, row_number FROM board.by_key WHERE id = 17`: 1,
	} {
		session := e.target.connect()
		_, err := session.Exec(t.Context(), `BEGIN; SET LOCAL track_functions = pl; `+query)
		must(t, err)
		var calls int
		must(t, session.QueryRow(t.Context(), `SELECT coalesce(pg_stat_get_xact_function_calls('board.rank_of'::regproc), 0)`).Scan(&calls))
		if calls != want {
			t.Errorf("%s computed %d ranks, want %d", query, calls, want)
		}
	}
}

// No version of a node can be cleared away meanwhile, and a read must not pass over them all.
func TestReadsStayCheapUnderAHeldSnapshot(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newEnv(t)
	e.fillScores("players", 5000)
	e.buildOnce(scoreboard)
	_, release := e.target.hold(`SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1`)
	defer release()

	session := e.target.connect()
	pages := func() (sum int) {
		for _, read := range []string{`board.rank_of(1)`, `board.top(1)`, `board.rank_for(50)`, `board.partitions`} {
			measureRead(t, session, read) // a new plan reads the catalog
			_, n := measureRead(t, session, read)
			sum += n
		}
		return sum
	}
	before := pages()
	// As a thousand batches would, this writes the first leaf and the root. It changes no total.
	e.target.exec(`
		SELECT board.v1__add(ARRAY[ROW(b.node, b.slot, 0, 0)::pgrank.delta]), board.v1__store(root)
		FROM board._bucket b JOIN board._branch root USING (id), generate_series(1, 1000) WHERE b.kind = 0`)
	if kept := value[int](e.target, `SELECT pg_relation_size('board._node') / 8192`); kept < 50 {
		t.Fatalf("the nodes take only %d pages", kept)
	}
	if after := pages(); after > before+30 {
		t.Errorf("the reads touched %d pages, and %d before the writes", after, before)
	}
}

// Enough for a few buckets of the default size.
const maxPagesForARead = 500

func measureRead(t *testing.T, session *pgx.Conn, read string) (rows, pages int) {
	t.Helper()
	var explained []struct {
		Plan struct {
			Rows float64 `json:"Actual Rows"`
			Hit  int     `json:"Shared Hit Blocks"`
			Read int     `json:"Shared Read Blocks"`
		}
	}
	must(t, session.QueryRow(t.Context(), "EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) SELECT * FROM "+read).Scan(&explained))
	plan := explained[0].Plan
	return int(plan.Rows), plan.Hit + plan.Read
}
