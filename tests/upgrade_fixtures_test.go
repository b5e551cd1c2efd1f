package tests

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/pgrank/pgrank/tests/internal/replicator"
)

var releasedBinary = sync.OnceValues(func() (replicator.Binary, error) { return replicator.BuildReleased(context.Background(), scratch) })

// released returns the same installation, with the commands of the last release.
func (e *env) released() *env {
	e.t.Helper()
	old, err := releasedBinary()
	must(e.t, err)
	return &env{t: e.t, source: e.source, target: e.target, binary: old.Like(e.binary)}
}

// storedShapes are indexes of each kind that a release stores, over fillScores("players").
var storedShapes = []definition{
	scoreboard,
	{name: "nullable", table: "players", key: "id", selects: "nullif(score % 5, 0) AS bonus", where: "id % 4 > 0", partitionBy: "bonus", orderBy: "name DESC"},
	teamTotals,
	{name: "polled", table: "players", key: "id", orderBy: "score", capture: "xmin"},
}

// storeEverything makes what an upgrade has to keep.
func (e *env) storeEverything(reader string) {
	e.t.Helper()
	for _, d := range storedShapes {
		e.create(d)
	}
	e.run("cache", "create", "profiles", "--table", "players")
	e.run("index", "grant", "board", reader)
	e.run("run", "--once")
	e.target.exec(`CREATE VIEW podium AS SELECT * FROM board.top(3) UNION ALL SELECT * FROM board.ranked WHERE rank = 50; GRANT SELECT ON podium TO ` + reader)
}

// objects describes all that pgrank has made in the target, with its rights, a line for each thing. It leaves out
// _definition, whose layout says which release planned it, and names a second version as if it were the first.
func (e *env) objects() []string {
	e.t.Helper()
	const query = `
		WITH ours AS (SELECT oid FROM pg_namespace WHERE nspname = 'pgrank' OR nspname IN (SELECT name FROM pgrank.status)),
		relation AS (SELECT * FROM pg_class WHERE relnamespace IN (TABLE ours))
		SELECT ARRAY(SELECT regexp_replace(replace(replace(line, 'v2__', 'v1__'), (SELECT slot FROM pgrank.installation), 'SLOT'), '(?<=_)v2_|pg_[0-9a-f]{8}_', '', 'g') FROM (
			SELECT concat_ws(' ', pg_get_functiondef(oid), proowner::regrole, proacl) FROM pg_proc
			WHERE pronamespace IN (TABLE ours) AND proname <> '_definition'
			UNION ALL SELECT concat_ws(' ', oid::regclass, relkind, relowner::regrole, relacl, reloptions, pg_get_viewdef(oid), pg_get_indexdef(oid)) FROM relation
			UNION ALL SELECT concat_ws(' ', attrelid::regclass, attnum, attname, format_type(atttypid, atttypmod), attnotnull)
			          FROM pg_attribute WHERE attrelid IN (SELECT oid FROM relation) AND attnum > 0
			UNION ALL SELECT concat_ws(' ', conrelid::regclass, contypid::regtype, pg_get_constraintdef(oid)) FROM pg_constraint WHERE connamespace IN (TABLE ours)
			UNION ALL SELECT oid::regtype::text FROM pg_type WHERE typnamespace IN (TABLE ours)
			UNION ALL SELECT name || md5(body) FROM pgrank.templates) l (line) ORDER BY 1)`
	return value[[]string](e.target, query)
}

func (e *env) expectObjectsOf(fresh *env) {
	e.t.Helper()
	if diff := cmp.Diff(strings.Join(fresh.objects(), "\n"), strings.Join(e.objects(), "\n")); diff != "" {
		e.t.Errorf("the objects differ (-fresh +upgraded):\n%.4000s", diff)
	}
}

// keepQuerying runs queries in turn on one session until stop is called. None may fail, find nothing, or
// wait for a lock for as long as a report would hold it.
func (d *database) keepQuerying(queries ...string) (stop func()) {
	d.t.Helper()
	session := d.connect()
	_, err := session.Exec(d.t.Context(), `SET lock_timeout = '5s'`)
	must(d.t, err)
	ctx, cancel := context.WithCancel(context.Background())
	var reader sync.WaitGroup
	reader.Go(func() {
		for i := 0; i < len(queries) || ctx.Err() == nil; i++ {
			if tag, err := session.Exec(context.Background(), queries[i%len(queries)]); err != nil || tag.RowsAffected() == 0 {
				d.t.Errorf("a reader's %s gave %d rows (error: %v)", queries[i%len(queries)], tag.RowsAffected(), err)
				return
			}
			time.Sleep(10 * time.Millisecond) // leaves the CPUs to the others
		}
	})
	stop = sync.OnceFunc(func() {
		cancel()
		reader.Wait()
	})
	d.t.Cleanup(stop)
	return stop
}

// hold runs a script in a transaction that stays open until release is called, and returns its process ID.
func (d *database) hold(script string) (pid string, release func()) {
	d.t.Helper()
	session := d.connect()
	_, err := session.Exec(d.t.Context(), `BEGIN; `+script)
	must(d.t, err)
	return itoa(int(session.PgConn().PID())), func() {
		d.t.Helper()
		_, err := session.Exec(d.t.Context(), `COMMIT`)
		must(d.t, err)
	}
}

// waitUntilRenewed waits until every index that the release stored has been replaced, and every cache compared.
func (e *env) waitUntilRenewed() {
	e.t.Helper()
	e.target.waitUntil(`to_regclass('pgrank.verified') IS NOT NULL`)
	e.target.waitUntil(`NOT EXISTS (SELECT name FROM pgrank.consumers EXCEPT SELECT name FROM pgrank.verified)`)
}

// waitUntilReplacing waits until the daemon has started to replace an index that the release stored.
func (e *env) waitUntilReplacing(name string) {
	e.t.Helper()
	e.target.waitUntil(`to_regclass('pgrank.verified') IS NOT NULL`)
	e.target.waitUntil(`(pgrank.replacement_of('` + name + `')).name IS NOT NULL`)
}
