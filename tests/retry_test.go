package tests

import (
	"slices"
	"strings"
	"testing"
)

var ratios = definition{name: "ratios", table: "players", key: "id", selects: "1000 / score AS ratio", where: "id > 1000", orderBy: "ratio"}

func (e *env) failingRow(name string) []string {
	e.t.Helper()
	type details struct {
		FailingRow *struct {
			Columns []string `json:"columns"`
			Key     []string `json:"key"`
		} `json:"failing_row"`
	}
	if row := reported[details](e, 0, "index", "show", name).FailingRow; row != nil {
		return slices.Concat(row.Columns, row.Key)
	}
	return nil
}

func (e *env) waitForFailingRow(name, id string) {
	e.t.Helper()
	e.waitForState(name, "failed")
	eventually(e.t, "index show to name row "+id, func() bool { return slices.Equal(e.failingRow(name), []string{"id", id}) })
}

func TestFailedIndexRecoversOnceItsRowIsCorrected(t *testing.T) {
	t.Parallel()
	for _, capture := range []string{"wal", "xmin"} {
		t.Run(capture, func(t *testing.T) {
			if t.Parallel(); capture != "wal" {
				takesLong(t)
			}
			e, ratios := newEnv(t), ratios
			ratios.capture = capture
			e.fillScores("players", 10)
			daemon := e.follow(ratios)
			states := e.logStates()

			e.source.exec(`INSERT INTO players SELECT id, 'new', abs(id - 987654) FROM generate_series(987600, 987700) id`)
			e.waitForFailingRow("ratios", "987654")
			expectWords(t, e.run("index", "show", "ratios").Stdout, `(id) = ('987654')`)
			status := e.exits(3, "status")
			if public := status.Stdout + status.Stderr + daemon.Log() + e.expectState("ratios", "failed"); strings.Contains(public, "987654") {
				t.Errorf("the row's key is shown outside index show:\n%s", public)
			}

			e.source.exec(`UPDATE players SET score = 3 WHERE score = 0`)
			e.waitForState("ratios", "ready")
			e.catchUp()
			e.compareRanks(ratios)
			states.expect("ratios", "failed", "ready")
			if row := e.failingRow("ratios"); row != nil {
				t.Errorf("a ready index has the failing row %q", row)
			}
		})
	}
}

func TestFailedIndexCostsLittleWhileItsCauseLasts(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newEnv(t)
	e.fillScores("players", 2000) // some have no score
	daemon := e.follow(scoreboard)
	e.create(ratios)
	e.waitForFailingRow("ratios", "1010")

	// Three heartbeats show that time has passed.
	since := value[string](e.target, `SELECT now()::text`)
	e.target.waitUntil(`(SELECT current_as_of > $1::text::timestamptz + '8s' FROM pgrank.status WHERE name = 'board')`, since)
	if reads := strings.Count(daemon.Log(), `"reading the table" index=ratios`); reads > 2 {
		t.Errorf("the table was read %d times:\n%s", reads, daemon.Log())
	}
	e.source.exec(`DELETE FROM players WHERE id = 1010`)
	e.waitForFailingRow("ratios", "1111")
	e.source.exec(`DELETE FROM players WHERE score = 0`)
	e.waitForState("ratios", "ready")
	e.compareRanks(ratios)
}

// A first build makes its B-trees last, over rows that it has already committed.
func TestFirstBuildRecoversFromARowTooLongForABTree(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newEnv(t)
	e.fillScores("players", 100)
	e.source.exec(`UPDATE players SET name = ` + incompressible("'long'", 6400) + ` WHERE id = 5`)
	byName := definition{name: "by_name", table: "players", key: "id", orderBy: "name"}
	e.create(byName)
	e.start()
	e.waitForFailingRow("by_name", "5")
	e.source.exec(`UPDATE players SET name = 'short' WHERE id = 5`)
	e.waitForState("by_name", "ready")
	e.compareRanks(byName)
}

func TestFailedIndexAndCacheRecoverOnceTheirTableIsBack(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newEnv(t).withRedis()
	e.fillScores("players", 10)
	e.fillCache("profiles", "players")
	e.follow(scoreboard)

	e.source.exec(`DROP TABLE players`)
	e.waitForState("board", "failed")
	e.waitForState("profiles", "failed")
	e.fillScores("players", 30)
	e.waitForState("board", "ready")
	e.waitForState("profiles", "ready")
	e.source.exec(`UPDATE players SET score = -score`)
	e.catchUp()
	e.compareRanks(scoreboard)
	e.expectCached("profiles", "id", "TABLE players")
}

// sabotage makes every write to a table of the target raise an error, until it is undone.
func (e *env) sabotage(table, sqlstate string) (undo func()) {
	e.t.Helper()
	e.target.exec(`
		CREATE TABLE public.sabotage AS SELECT;
		CREATE FUNCTION public.sabotage() RETURNS trigger LANGUAGE plpgsql AS $$
		BEGIN
			IF EXISTS (SELECT FROM public.sabotage) THEN
				RAISE SQLSTATE '` + sqlstate + `';
			END IF;
			RETURN NULL;
		END $$;
		CREATE TRIGGER sabotage AFTER INSERT OR UPDATE OR DELETE ON ` + table + ` EXECUTE FUNCTION public.sabotage()`)
	return func() { e.target.exec(`DELETE FROM public.sabotage`) }
}

func TestFailedIndexRecoversFromAPassingInternalError(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newEnv(t)
	e.fillScores("players", 10)
	daemon := e.follow(scoreboard)

	undo := e.sabotage("board._entry", "XX000")
	e.source.exec(`UPDATE players SET score = -score`)
	eventually(t, "a second try to fail", func() bool {
		return strings.Count(daemon.Log(), "reading the table") >= 2 &&
			value[bool](e.source, `SELECT count(*) = 1 FROM pg_replication_slots WHERE database = current_database()`)
	})
	if row := e.failingRow("board"); row != nil {
		t.Errorf("row %q is blamed for an error that any row would get", row)
	}
	undo()
	e.waitForState("board", "ready")
	e.compareRanks(scoreboard)
}

func TestDaemonOutlastsTheTruncationOfEveryTable(t *testing.T) {
	takesLong(t)
	inBothPlacements(t, func(t *testing.T, plain *env) {
		e := plain.withRedis()
		e.fillScores("players", 50)
		e.fillCache("profiles", "players")
		e.follow(scoreboard, teamTotals)
		slot := e.slotName()

		const truncate = `DO $$ BEGIN EXECUTE (SELECT 'TRUNCATE ' || string_agg(oid::regclass::text, ', ') FROM pg_class WHERE relkind = 'r' AND oid >= 16384); END $$`
		for _, d := range []*database{e.source, e.target} {
			eventually(t, "the truncation to meet no deadlock", func() bool {
				_, err := d.pool.Exec(t.Context(), truncate)
				return err == nil
			})
		}
		e.source.exec(`INSERT INTO players SELECT id, 'new', id % 3 FROM generate_series(1, 20) id`)
		for _, d := range []definition{scoreboard, teamTotals} {
			e.waitForState(d.name, "ready")
			e.catchUp()
			e.compareRanks(d)
		}
		if slots := value[[]string](e.source, `SELECT ARRAY(SELECT slot_name::text FROM pg_replication_slots WHERE database = current_database() AND NOT temporary)`); !slices.Equal(slots, []string{slot}) || e.slotName() != slot {
			t.Errorf("the source has the slots %q and the catalog %s, want only %s", slots, e.slotName(), slot)
		}
		e.expectUnavailable("profiles", "1")
	})
}

func TestErrorThatQuotesTheKeyHidesIt(t *testing.T) {
	t.Parallel()
	e := newEnv(t)
	e.source.exec(`CREATE TABLE codes (id text PRIMARY KEY); INSERT INTO codes VALUES ('7'), ('ann@example.com')`)
	e.create(definition{name: "numbers", table: "codes", selects: "id::integer AS n", orderBy: "n"})
	if printed := e.exits(3, "run", "--once").Stderr; strings.Contains(printed, "ann@") {
		t.Errorf("the key is in:\n%s", printed)
	}
	expectWords(t, e.expectState("numbers", "failed"), `integer: "<key>"`)
	e.waitForFailingRow("numbers", "ann@example.com")
}
