package tests

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pgrank/pgrank/tests/internal/replicator"
)

// scoreboard is the plain index, for tests whose subject is not the definition.
var scoreboard = scoreboardOf("board", "players")

func scoreboardOf(name, table string) definition {
	return definition{name: name, table: table, key: "id", selects: "name", orderBy: "score DESC"}
}

// fillScores creates a table for scoreboardOf, with keys from 1 and many ties.
func (e *env) fillScores(table string, rows int) {
	e.t.Helper()
	e.source.exec(fmt.Sprintf(`
		CREATE TABLE %[1]s (id bigint PRIMARY KEY, name text NOT NULL, score bigint NOT NULL);
		INSERT INTO %[1]s SELECT id, 'player ' || id, id * 37 %% 101 FROM generate_series(1, %[2]d) id`, table, rows))
}

// buildOnce creates indexes and builds them, leaving no daemon.
func (e *env) buildOnce(definitions ...definition) {
	e.t.Helper()
	for _, d := range definitions {
		e.create(d)
	}
	e.run("run", "--once")
}

// newPrivateEnv is newEnv on a server of the test's own.
func newPrivateEnv(t *testing.T, settings ...string) *env {
	t.Helper()
	source := newDatabase(t, privateServer(t, settings...), "")
	return newEnvIn(source, source)
}

func (e *env) slotName() string {
	e.t.Helper()
	return value[string](e.target, `SELECT slot FROM pgrank.installation`)
}

func (e *env) expectState(name, want string) (reason string) {
	e.t.Helper()
	state, reason := e.state(name)
	if state != want {
		e.t.Fatalf("index %s is %s (%s), want %s", name, state, reason, want)
	}
	return reason
}

// incompressible returns SQL for a text of that many bytes, which differs with the salt.
func incompressible(salt string, bytes int) string {
	return fmt.Sprintf(`(SELECT string_agg(md5(%s || '/' || part), '') FROM generate_series(1, %d) part)`, salt, bytes/32)
}

// keepScoring is an application that writes to tables made by fillScores until stop is called.
// It may insert or delete any key below 2*rows.
func (e *env) keepScoring(rows int, tables ...string) (stop func()) {
	var statements []string
	for _, table := range tables {
		for _, statement := range []string{
			`UPDATE TABLE SET score = %[2]d WHERE id = KEY`,
			`UPDATE TABLE SET score = score + %[2]d WHERE id BETWEEN KEY AND KEY + 5`,
			`INSERT INTO TABLE VALUES (KEY, 'newcomer', %[2]d) ON CONFLICT DO NOTHING`,
			`DELETE FROM TABLE WHERE id = KEY AND score <> %[2]d`,
		} {
			statements = append(statements, strings.NewReplacer("TABLE", table, "KEY", "(%[1]d * "+itoa(2*rows)+"::bigint / "+itoa(writtenKeys)+")").Replace(statement))
		}
	}
	return e.keepWriting(statements...)
}

const writtenKeys = 14_000

// keepWriting runs statements at random until stop is called. Each is a format for a number below
// writtenKeys, and one up to 100.
func (e *env) keepWriting(statements ...string) (stop func()) {
	random, stopped := newRand(e.t), make(chan struct{})
	var writer sync.WaitGroup
	writer.Go(func() {
		for pace := time.Tick(3 * time.Millisecond); ; {
			statement := fmt.Sprintf(pick(random, statements...), random.IntN(writtenKeys), random.IntN(101))
			// A cancelled statement could still commit, after stop has returned.
			if _, err := e.source.pool.Exec(context.Background(), statement); err != nil {
				e.t.Errorf("the application's write failed: %v", err)
				return
			}
			select {
			case <-pace:
			case <-stopped:
				return
			}
		}
	})
	stop = sync.OnceFunc(func() {
		close(stopped)
		writer.Wait()
	})
	e.t.Cleanup(stop)
	return stop
}

// countWrites counts the rows inserted, updated and deleted in a table of the target from now on.
func (e *env) countWrites(table string) (writes func() int) {
	e.t.Helper()
	counter := "public." + identifier("writes to "+table)
	e.target.exec(fmt.Sprintf(`
		CREATE TABLE %[1]s ();
		CREATE FUNCTION %[1]s() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER
		AS 'BEGIN INSERT INTO %[1]s DEFAULT VALUES; RETURN NULL; END';
		CREATE TRIGGER count_writes AFTER INSERT OR UPDATE OR DELETE ON %[2]s FOR EACH ROW EXECUTE FUNCTION %[1]s()`, counter, table))
	return func() int {
		e.t.Helper()
		return value[int](e.target, `SELECT count(*) FROM `+counter)
	}
}

// A stateLog holds every change of an index's state, however brief. A repair hides a fault of
// the stream, so a test of the stream must see that there was none.
type stateLog struct{ *env }

func (e *env) logStates() stateLog {
	e.t.Helper()
	e.target.exec(`
		CREATE TABLE public.state_log (n bigserial, name text, state text, reason text);
		CREATE FUNCTION public.log_state() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER
		AS 'BEGIN INSERT INTO public.state_log (name, state, reason) VALUES (NEW.name, NEW.state, NEW.error); RETURN NULL; END';
		CREATE TRIGGER log_state AFTER UPDATE ON pgrank.consumers
		FOR EACH ROW WHEN (OLD.state <> NEW.state) EXECUTE FUNCTION public.log_state()`)
	return stateLog{e}
}

func (l stateLog) of(name string) []string {
	l.t.Helper()
	return value[[]string](l.target, `SELECT ARRAY(SELECT state FROM state_log WHERE name = $1 ORDER BY n)`, name)
}

// expect checks that an index has entered exactly these states.
func (l stateLog) expect(name string, want ...string) {
	l.t.Helper()
	if got := l.of(name); !slices.Equal(got, want) {
		l.t.Fatalf("index %s went through %q, want %q: %s", name, got, want, l.target.rows(`TABLE state_log`))
	}
}

// waitForRepair waits until an index has left the state ready and come back to it.
func (l stateLog) waitForRepair(name string) {
	l.t.Helper()
	eventually(l.t, "index "+name+" to be repaired", func() bool { return slices.Contains(l.of(name), "ready") })
}

func expectWords(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%q is missing from:\n%s", word, text)
		}
	}
}

func waitForLog(t *testing.T, daemon *replicator.Process, text string) {
	t.Helper()
	eventually(t, "the daemon to log "+text, func() bool { return strings.Contains(daemon.Log(), text) })
}

// waitForSlotToPass waits until the daemon has confirmed a position to the source.
func (e *env) waitForSlotToPass(lsn string) {
	e.t.Helper()
	e.source.waitUntil(`(SELECT confirmed_flush_lsn >= $1::text::pg_lsn FROM pg_replication_slots WHERE slot_name = $2)`, lsn, e.slotName())
}
