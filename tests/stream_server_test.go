package tests

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/pgrank/pgrank/internal/throwaway/pgtemp"
)

func TestIdleDaemonWritesLittleYetFreesWAL(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newPrivateEnv(t)
	e.fillScores("players", 10)
	e.follow(scoreboard)
	neighbour := newDatabase(t, e.source.server, "")
	e.catchUp()

	began, writes := time.Now(), e.countWrites("pgrank.positions")
	asOf := value[time.Time](e.source, `SELECT clock_timestamp()`)
	neighbour.exec(`CREATE TABLE noise AS SELECT generate_series(1, 20000) n`)
	e.source.exec(`CREATE TABLE unfollowed AS SELECT generate_series(1, 20000) n`)
	lsn := value[string](neighbour, `SELECT pg_current_wal_flush_lsn()::text`)

	// No mark is sent: only keepalives can tell the daemon how far the WAL has gone.
	e.waitForSlotToPass(lsn)
	if !value[bool](e.target, `SELECT position::pg_lsn >= $1::text::pg_lsn FROM pgrank.status`, lsn) {
		t.Error("the slot was told of a position that is not stored")
	}
	e.target.waitUntil(`(SELECT current_as_of > $1 FROM pgrank.status)`, asOf.Add(2*time.Second))
	if got, elapsed := writes(), time.Since(began); got > 2+int(elapsed.Seconds()) {
		t.Errorf("the position was written %d times in %s", got, elapsed)
	}
}

// restartServer stops a database's server, which must not wait for the daemon, and starts it again.
func restartServer(d *database, mode pgtemp.Mode) {
	d.t.Helper()
	// Less than wal_sender_timeout, after which the server would give up by itself.
	ctx, cancel := context.WithTimeout(d.t.Context(), 15*time.Second)
	defer cancel()
	must(d.t, d.server.Shutdown(ctx, mode))
	must(d.t, d.server.Resume(d.t.Context()))
	d.pool.Reset()
}

func TestDaemonOutlivesServerRestarts(t *testing.T) {
	t.Parallel()
	takesLong(t)
	const change = `UPDATE players SET score = (score * 7 + id) % 101; INSERT INTO players SELECT max(id) + 1, 'new', 50 FROM players`

	// A fast shutdown waits for the daemon to confirm all that was sent, and by then the
	// daemon cannot store it.
	t.Run("together", func(t *testing.T) {
		t.Parallel()
		e := newPrivateEnv(t)
		e.fillScores("players", 2000)
		e.follow(scoreboard)
		states := e.logStates()
		for _, mode := range []pgtemp.Mode{pgtemp.Fast, pgtemp.Immediate} {
			e.source.exec(change)
			restartServer(e.source, mode)
			e.source.exec(change)
			e.catchUp()
			e.compareRanks(scoreboard)
		}
		states.expect("board")
	})

	t.Run("apart", func(t *testing.T) {
		t.Parallel()
		e := newEnvIn(newDatabase(t, privateServer(t), ""), newDatabase(t, privateServer(t), ""))
		e.fillScores("players", 2000)
		e.follow(scoreboard)
		states := e.logStates()
		for _, crashing := range []*database{e.source, e.target} {
			e.source.exec(change)
			restartServer(crashing, pgtemp.Immediate)
			e.source.exec(change)
			e.catchUp()
			e.compareRanks(scoreboard)
		}
		states.expect("board")
	})
}

// The daemon's role is no superuser, and its defaults differ between the two servers.
func TestSettingsOfRoleAndDatabaseChangeNothing(t *testing.T) {
	t.Parallel()
	e := newSplitEnv(t)
	role := "awkward_" + e.source.name
	e.execBoth(`CREATE ROLE ` + role + ` LOGIN REPLICATION`)
	for d, formats := range map[*database][]string{
		e.source: {`DateStyle = 'SQL, DMY'`, `TimeZone = 'Asia/Kolkata'`, `IntervalStyle = sql_standard`, `bytea_output = escape`},
		e.target: {`DateStyle = 'Postgres, MDY'`, `TimeZone = 'America/St_Johns'`, `IntervalStyle = iso_8601`},
	} {
		d.exec(fmt.Sprintf(`GRANT CREATE ON DATABASE %s TO %s`, d.name, role))
		for _, setting := range formats {
			d.exec(fmt.Sprintf(`ALTER DATABASE %s SET %s`, d.name, setting))
		}
		for _, setting := range []string{
			`statement_timeout = 1`, `lock_timeout = 1`, `idle_session_timeout = 1`, `idle_in_transaction_session_timeout = 1`,
			`extra_float_digits = -10`, `default_transaction_isolation = serializable`, `search_path = nowhere`,
			`client_encoding = LATIN1`, `standard_conforming_strings = off`, `array_nulls = off`, `synchronous_commit = off`,
		} {
			d.exec(fmt.Sprintf(`ALTER ROLE %s SET %s`, role, setting))
		}
	}
	e.binary = e.binary.With("PGRANK_SOURCE="+e.source.as(role).url, "PGRANK_TARGET="+e.target.as(role).url)

	const insert = `
		INSERT INTO laps
		SELECT timestamptz '2024-01-02 03:04:05.678+00' + n * interval '25 hours', date '2024-02-01' + n % 12,
		       n * interval '-1 day -2 hours', 1 / (3 + n * 1e-13::float8), ('\x5c00ff' || md5(n::text))::bytea, ARRAY['\ 世界', NULL, 'NULL']
		FROM generate_series($1::int, $1 + 39) n`
	e.source.exec(`
		CREATE TABLE laps (at timestamptz PRIMARY KEY, day date, gap interval, speed float8 NOT NULL, trace bytea, tags text[]);
		ALTER TABLE laps OWNER TO ` + role)
	e.source.exec(insert, 0)
	laps := definition{name: "fastest", table: "public.laps", key: "at", selects: "gap, trace, tags", partitionBy: "day", orderBy: "speed DESC"}
	e.follow(laps)
	states := e.logStates()

	e.source.exec(insert, 40)
	e.source.exec(`UPDATE laps SET speed = speed / 7 WHERE day < '2024-02-05'; DELETE FROM laps WHERE day = '2024-02-11'`)
	e.catchUp()
	e.compareRanks(laps)
	states.expect("fastest")

	// A repair compares the two servers' text, which must agree.
	writes := e.countWrites("fastest._entry")
	e.run("index", "rebuild", "fastest")
	states.waitForRepair("fastest")
	if got := writes(); got != 0 {
		t.Errorf("repairing a sound index wrote %d rows", got)
	}
	e.run("status")
}

func TestSideTablesBearAPublicationOfAllTables(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newEnv(t)
	e.fillScores("players", 100)
	e.source.exec(`CREATE PUBLICATION everything FOR ALL TABLES`)
	teams := definition{name: "teams", table: "players", groupBy: "id % 5 AS team", selects: "sum(score) AS score", orderBy: "score"}
	e.buildOnce(scoreboard, teams)

	e.source.exec(`UPDATE players SET score = -score; DELETE FROM players WHERE id % 5 = 0`)
	e.run("run", "--once")
	e.compareRanks(scoreboard)
	e.compareRanks(teams)
}
