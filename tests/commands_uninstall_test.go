package tests

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// leaveRoomForLocks fills the server's table of locks until the test ends, but for so many.
func (d *database) leaveRoomForLocks(room int) {
	d.t.Helper()
	_, err := d.connect().Exec(d.t.Context(), fmt.Sprintf(`
		DO $$
		BEGIN
			PERFORM pg_advisory_lock(generate_series(1, 1000000));
		EXCEPTION WHEN out_of_memory THEN
			PERFORM pg_advisory_unlock(generate_series(1, %d));
		END $$`, room))
	must(d.t, err)
}

func TestUninstallNeedsTheLocksOfOneIndexOnly(t *testing.T) {
	takesLong(t)
	needsLocalServer(t)
	t.Parallel()
	const indexes, outOfMemory = 10, "53200"
	small := []string{"max_locks_per_transaction=10", "max_connections=20", "autovacuum=off"}
	e := newEnvIn(newDatabase(t, privateServer(t, small...), ""), newDatabase(t, privateServer(t, small...), ""))
	e.fillScores("players", 1)
	before := e.footprint()
	var schemas []string
	for i := range indexes {
		schemas = append(schemas, "board"+itoa(i))
		e.create(scoreboardOf(schemas[i], "players"))
	}
	e.run("link")
	e.source.leaveRoomForLocks(100)
	e.target.leaveRoomForLocks(750) // the schema pgrank takes more than an index does

	for _, d := range []*database{e.source, e.target} {
		d.refuses(outOfMemory, `DROP SCHEMA `+strings.Join(schemas, ", ")+` CASCADE`)
		d.exec(`CREATE VIEW podium AS SELECT * FROM ` + schemas[indexes-1] + `.top(3)`)
		e.expectRefusal(1, []string{"uninstall", "--yes"}, "podium")
		d.exec(`DROP VIEW podium`)
	}
	e.run("uninstall", "--yes")
	e.expectFootprint(before)
}

func TestUninstallChangesNothingIfTheCatalogIsInUse(t *testing.T) {
	t.Parallel()
	e := newEnv(t)
	e.fillScores("players", 1)
	e.buildOnce(scoreboard, teamTotals)
	for object, script := range map[string]string{
		"VIEW board":       `CREATE VIEW board AS TABLE pgrank.status`, // named as an index is
		"TABLE deltas":     `CREATE TABLE deltas (delta pgrank.delta)`,
		"TABLE totals":     `CREATE TABLE totals (total bigint DEFAULT pgrank.total('{}'::bigint[]))`,
		"FUNCTION initial": `CREATE FUNCTION initial() RETURNS bigint RETURN pgrank.total('{}'::bigint[])`,
	} {
		e.target.exec(script)
		e.expectRefusal(1, []string{"uninstall", "--yes"}, "depend on the schema pgrank", strings.Fields(object)[1])
		e.target.exec(`DROP ` + object)
	}
	e.run("uninstall", "--yes")
}

func TestDroppingTheLastStreamedIndexInSQLWarnsOfTheSlot(t *testing.T) {
	takesLong(t)
	inBothPlacements(t, func(t *testing.T, e *env) {
		var warnings []string
		config := e.target.pool.Config().ConnConfig
		config.OnNotice = func(_ *pgconn.PgConn, n *pgconn.Notice) {
			warnings = append(warnings, n.Severity+": "+n.Message+"\n"+n.Hint)
		}
		migration, err := pgx.ConnectConfig(t.Context(), config)
		must(t, err)
		defer migration.Close(context.Background())
		expectWarnings := func(want int, when string, dropped ...string) {
			t.Helper()
			warnings = nil
			tx, err := migration.Begin(t.Context())
			must(t, err)
			_, err = tx.Exec(t.Context(), `SELECT pgrank.drop_index(unnest($1::text[]))`, dropped)
			must(t, err)
			must(t, tx.Rollback(t.Context()))
			if len(warnings) != want {
				t.Fatalf("%s, dropping %q warned %q", when, dropped, warnings)
			}
		}

		e.fillScores("players", 1)
		polled := scoreboardOf("polled", "players")
		polled.capture = "xmin"
		e.create(scoreboard)
		expectWarnings(0, "with no slot", "board")

		e.buildOnce(scoreboardOf("other", "players"), polled)
		e.target.waitUntil(`NOT EXISTS (SELECT FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'pgrank')`)
		expectWarnings(0, "with a streamed index left", "board", "polled")
		expectWarnings(1, "with no daemon", "board", "other", "polled")
		expectWords(t, warnings[0], "WARNING", e.slotName(), "retains WAL", "replicator slot drop --yes")

		waitForLog(t, e.start(), "running") // which the migration's session, still open, does not prevent
		e.catchUp()
		expectWarnings(0, "with a daemon", "board", "other")
	})
}
