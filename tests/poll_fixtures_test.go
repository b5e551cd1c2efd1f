package tests

import (
	"fmt"
	"testing"

	"github.com/pgrank/pgrank/tests/internal/replicator"
)

// stampedPlayers is the table of fillScores, with two columns that every write raises.
const stampedPlayers = `
	CREATE TABLE players (id bigint PRIMARY KEY, name text NOT NULL, score bigint NOT NULL,
	                      updated_at timestamptz NOT NULL DEFAULT now() - interval '1 day', version bigserial);
	INSERT INTO players SELECT id, 'player ' || id, id * 37 %% 101 FROM generate_series(1, %d) id;
	CREATE INDEX ON players (updated_at);
	CREATE INDEX ON players (version);
	CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql
	AS 'BEGIN NEW.updated_at := now(); NEW.version := nextval(''players_version_seq''); RETURN NEW; END';
	CREATE TRIGGER stamp BEFORE INSERT OR UPDATE ON players FOR EACH ROW EXECUTE FUNCTION stamp()`

// A polledEnv has a source of its own that cannot replicate, and a role there that can only read.
type polledEnv struct {
	*env
	board  definition
	reader string
}

func newPolledEnv(t *testing.T, capture string, rows int, settings ...string) polledEnv {
	t.Helper()
	server := privateServer(t, append([]string{"wal_level=replica", "autovacuum=off"}, settings...)...)
	return pollIn(newDatabase(t, server, ""), capture, rows)
}

func pollIn(source *database, capture string, rows int) polledEnv {
	source.t.Helper()
	e := polledEnv{newEnvIn(source, newDatabase(source.t, secondServer, "")), scoreboard, source.newRole("reader", "")}
	e.board.capture = capture
	source.exec(fmt.Sprintf(stampedPlayers, rows))
	source.exec(`GRANT SELECT ON players TO ` + e.reader + `; ALTER ROLE ` + e.reader + ` SET default_transaction_read_only = on`)
	e.binary = e.binary.With("PGRANK_SOURCE=" + source.as(e.reader).url)
	return e
}

func forEachPoll(t *testing.T, test func(t *testing.T, capture string)) {
	t.Parallel()
	for _, capture := range []string{"xmin", "column:updated_at", "column:version"} {
		t.Run(capture, func(t *testing.T) {
			t.Parallel()
			test(t, capture)
		})
	}
}

// startPolls starts a daemon that never reconciles, since that would hide a row that the polls lose.
func (e polledEnv) startPolls(flags ...string) *replicator.Process {
	e.t.Helper()
	return e.start(append([]string{"--reconcile-every", "0", "--poll-every", "20ms"}, flags...)...)
}

// waitForPoll waits for one that began after the call. It writes nothing on the source.
func (e polledEnv) waitForPoll() {
	e.t.Helper()
	e.target.waitUntil(`(SELECT current_as_of > $1::text::timestamptz FROM pgrank.status)`, value[string](e.source, `SELECT now()::text`))
}

// pollFor lets polls go on for a time, since it takes time for the floor of a stamp to rise.
func (e polledEnv) pollFor(interval string) {
	e.t.Helper()
	e.target.waitUntil(`(SELECT current_as_of > $1::text::timestamptz FROM pgrank.status)`,
		value[string](e.source, `SELECT (now() + $1::text::interval)::text`, interval))
}

func (e polledEnv) offset() string {
	e.t.Helper()
	return value[string](e.target, `SELECT position FROM pgrank.offsets`)
}
