package tests

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/tests/internal/replicator"
)

// env is one installation: a source, a target that may be the same database, and a binary that is
// pointed at them.
type env struct {
	t              *testing.T
	source, target *database
	binary         replicator.Binary
	daemons        []*replicator.Process
}

// newEnv gives a test a fresh database that is both source and target.
func newEnv(t *testing.T) *env {
	t.Helper()
	source := newDatabase(t, firstServer, "")
	return newEnvIn(source, source)
}

// newSplitEnv gives a test a fresh source, and a fresh target on another server.
func newSplitEnv(t *testing.T) *env {
	t.Helper()
	return newEnvIn(newDatabase(t, firstServer, ""), newDatabase(t, secondServer, ""))
}

// newEnvIn uses the given databases, on a privateServer perhaps.
func newEnvIn(source, target *database) *env {
	e := &env{t: source.t, source: source, target: target, binary: binary.With("PGRANK_SOURCE=" + source.url)}
	if target != source {
		e.binary = e.binary.With("PGRANK_TARGET=" + target.url)
	}
	e.t.Cleanup(e.dropSlots)
	return e
}

// inBothPlacements runs a test with the side tables in the source, and on another server.
func inBothPlacements(t *testing.T, test func(*testing.T, *env)) {
	t.Parallel()
	for name, create := range map[string]func(*testing.T) *env{"together": newEnv, "apart": newSplitEnv} {
		t.Run(name, func(t *testing.T) {
			if t.Parallel(); name == "apart" {
				takesLong(t)
			}
			test(t, create(t))
		})
	}
}

// dropSlots frees the source's slots, of which a shared server has only so many.
func (e *env) dropSlots() {
	if e.source.server != firstServer && e.source.server != secondServer {
		return
	}
	eventually(e.t, "the slots to be released", func() bool {
		_, err := e.source.pool.Exec(context.Background(),
			`SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE database = current_database()`)
		return err == nil
	})
}

// execBoth runs a script on the source and, if it is another database, on the target.
func (e *env) execBoth(sql string) {
	e.t.Helper()
	e.source.exec(sql)
	if e.target != e.source {
		e.target.exec(sql)
	}
}

// deepTrees gives the indexes created from now on the smallest buckets and nodes.
func (e *env) deepTrees() {
	e.t.Helper()
	e.shapeTrees(2, 4)
}

func (e *env) shapeTrees(bucketSize, fanout int) {
	e.t.Helper()
	e.target.exec(fmt.Sprintf(`ALTER DATABASE %[1]s SET pgrank.bucket_size = %[2]d; ALTER DATABASE %[1]s SET pgrank.fanout = %[3]d`,
		identifier(e.target.name), bucketSize, fanout))
	e.target.pool.Reset()
}

// forbidRepairs fails the test if an index ever stops being ready, since a repair would hide
// whatever went wrong. The schema pgrank must be installed.
func (e *env) forbidRepairs() {
	e.t.Helper()
	e.target.exec(`
		CREATE TABLE public.demotions (name text, state text, error text);
		CREATE FUNCTION public.record_demotion() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER AS $$
		BEGIN
			INSERT INTO public.demotions VALUES (NEW.name, NEW.state, NEW.error);
			RETURN NULL;
		END $$;
		CREATE TRIGGER record_demotion AFTER UPDATE ON pgrank.consumers FOR EACH ROW
		WHEN (OLD.state = 'ready' AND NEW.state <> 'ready' OR NEW.state = 'failed') EXECUTE FUNCTION public.record_demotion()`)
	e.t.Cleanup(func() {
		var demotions string
		must(e.t, e.target.pool.QueryRow(context.Background(),
			`SELECT coalesce(string_agg(d::text, E'\n'), '') FROM public.demotions d`).Scan(&demotions))
		if demotions != "" {
			e.t.Errorf("indexes did not stay ready:\n%s", demotions)
		}
	})
}

// run runs a command that must succeed.
func (e *env) run(args ...string) replicator.Result {
	e.t.Helper()
	return e.exits(0, args...)
}

// exits runs a command that must end with an exit code.
func (e *env) exits(code int, args ...string) replicator.Result {
	e.t.Helper()
	ctx, cancel := context.WithTimeout(e.t.Context(), patience)
	defer cancel()
	result, err := e.binary.Run(ctx, args...)
	if err != nil || result.Code != code || raced(result) {
		e.t.Fatalf("replicator %q: exit code %d, want %d (error: %v)\n%s%s", args, result.Code, code, err, result.Stdout, result.Stderr)
	}
	return result
}

func raced(result replicator.Result) bool { return strings.Contains(result.Stderr, "DATA RACE") }

// create records an index, and does not wait for its build.
func (e *env) create(d definition, flags ...string) {
	e.t.Helper()
	e.run(append(d.command(), flags...)...)
}

// start starts a daemon. It is stopped when the test ends, and its log is shown if the test failed.
func (e *env) start(flags ...string) *replicator.Process {
	e.t.Helper()
	daemon, err := e.binary.Start(context.Background(), append([]string{"run"}, flags...)...)
	must(e.t, err)
	e.daemons = append(e.daemons, daemon)
	e.t.Cleanup(func() {
		stuck := time.AfterFunc(patience, func() { daemon.Kill() })
		result := daemon.Stop()
		if !stuck.Stop() {
			e.t.Error("the daemon ignored SIGTERM")
		}
		if raced(result) {
			e.t.Error("the daemon has a data race")
		}
		if e.t.Failed() {
			e.t.Logf("daemon %d, exit code %d:\n%s", daemon.PID(), result.Code, result.Stderr)
		}
	})
	return daemon
}

// follow creates indexes, starts a daemon, and waits until they are ready.
func (e *env) follow(definitions ...definition) *replicator.Process {
	e.t.Helper()
	for _, d := range definitions {
		e.create(d)
	}
	daemon := e.start()
	for _, d := range definitions {
		e.waitForState(d.name, "ready")
	}
	return daemon
}

// mark returns an LSN that follows all that has committed on the source.
func (e *env) mark() string {
	e.t.Helper()
	return value[string](e.source, `SELECT pg_logical_emit_message(true, 'pgrank', '')::text`)
}

// catchUp waits until the indexes that answer have applied all that has committed on the source.
func (e *env) catchUp() {
	e.t.Helper()
	if lsn := e.mark(); !value[bool](e.target, `SELECT pgrank.wait_for($1::text::pg_lsn, $2)`, lsn, patience) {
		e.t.Fatalf("the indexes did not reach %s: %s", lsn, e.target.rows(`TABLE pgrank.status`))
	}
}

// state returns an index's state and the reason for it.
func (e *env) state(name string) (state, reason string) {
	e.t.Helper()
	must(e.t, e.target.pool.QueryRow(e.t.Context(), `SELECT state, coalesce(error, '') FROM pgrank.status WHERE name = $1`,
		pgx.QueryExecModeCacheStatement, name).Scan(&state, &reason))
	return state, reason
}

// waitForState waits for an index to be in a state.
func (e *env) waitForState(name, want string) {
	e.t.Helper()
	eventually(e.t, fmt.Sprintf("index %s to be %s", name, want), func() bool {
		state, _ := e.state(name)
		return state == want
	})
}
