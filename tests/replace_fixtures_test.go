package tests

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
)

// own returns what the names of the side tables in service start with, schema and all.
func (e *env) own(name string) string {
	e.t.Helper()
	return value[string](e.target, `SELECT pgrank.own(name, layout) FROM pgrank.in_service($1)`, name)
}

func (e *env) versionOf(name string) int {
	e.t.Helper()
	return value[int](e.target, `SELECT pgrank.version_number(layout) FROM pgrank.in_service($1)`, name)
}

// replace asks for a definition in place of an index's own, and does not wait.
func (e *env) replace(d definition) {
	e.t.Helper()
	e.create(d, "--or-replace")
}

// await waits until an index is ready, has no replacement, and has applied all that has committed on the source.
func (e *env) await(name string) {
	e.t.Helper()
	if !value[bool](e.target, `SELECT pgrank.wait_for($1::text::pg_lsn, $2, ARRAY[$3])`, e.mark(), patience, name) {
		e.t.Fatalf("index %s did not catch up: %s", name, e.target.rows(`TABLE pgrank.status`))
	}
}

// waitForOneVersion waits until nothing is left of an index's other versions, in the catalog or in its schema.
func (e *env) waitForOneVersion(name string) {
	e.t.Helper()
	e.target.waitUntil(`
		(SELECT count(*) FROM pgrank.indexes WHERE pgrank.public_name(name) = $1) = 1
		AND (SELECT count(DISTINCT pgrank.owning_version(name)) FROM pgrank.objects($1)) = 1`, name)
}

// A reading is some sessions that ask an index questions with hardly a pause.
type reading struct {
	longest atomic.Int64 // the time that any answer took
	stop    func()
}

// slowest returns the longest time that an answer has taken since the last call.
func (r *reading) slowest() time.Duration { return time.Duration(r.longest.Swap(0)) }

// keepAsking has a session run the conditions in turn, in each of the modes. Every one must always hold.
func (d *database) keepAsking(modes []pgx.QueryExecMode, conditions ...string) *reading {
	d.t.Helper()
	var r reading
	var stopped atomic.Bool
	var sessions sync.WaitGroup
	for _, mode := range modes {
		session := d.connect()
		sessions.Go(func() {
			for i := 0; i < len(conditions) || !stopped.Load(); i++ {
				var holds bool
				condition, began := conditions[i%len(conditions)], time.Now()
				if err := session.QueryRow(context.Background(), "SELECT ("+condition+") IS TRUE", mode).Scan(&holds); err != nil {
					d.t.Errorf("a reader's %s: %s", condition, explain(err))
					return
				} else if !holds {
					d.t.Errorf("a reader found this untrue: %s", condition)
					return
				}
				r.longest.Store(max(r.longest.Load(), int64(time.Since(began))))
				if i%len(conditions) == 0 {
					time.Sleep(2 * time.Since(began)) // leaves a little of the processors to the other tests
				}
			}
		})
	}
	r.stop = sync.OnceFunc(func() {
		stopped.Store(true)
		sessions.Wait()
	})
	d.t.Cleanup(r.stop)
	return &r
}

// The ways in which clients send a query.
var (
	unprepared = []pgx.QueryExecMode{pgx.QueryExecModeSimpleProtocol}
	eitherWay  = []pgx.QueryExecMode{pgx.QueryExecModeSimpleProtocol, pgx.QueryExecModeCacheStatement}
)

// inSession runs a script on a session, and returns the first value of its last statement, or the SQLSTATE of its error.
func inSession(session *pgx.Conn, script string) string {
	results, err := session.PgConn().Exec(context.Background(), script).ReadAll()
	if err != nil {
		return sqlstateOf(err)
	} else if rows := results[len(results)-1].Rows; len(rows) > 0 {
		return string(rows[0][0])
	}
	return ""
}

func (e *env) expectInSession(session *pgx.Conn, script, want string) {
	e.t.Helper()
	if got := inSession(session, script); got != want {
		e.t.Errorf("%s gave %q, want %q", script, got, want)
	}
}
