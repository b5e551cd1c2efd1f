package tests

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestStatusShowsStateLagAndRetainedWAL(t *testing.T) {
	t.Parallel()
	e := newSplitEnv(t)
	e.fillScores("players", 1000)
	before := e.footprint()
	if got := reported[statusReport](e, 0, "status"); len(got.Indexes) != 0 || got.Slot != nil {
		t.Errorf("before any index, status gave %+v", got)
	}
	e.problems(0)
	e.expectFootprint(before)

	e.buildOnce(scoreboard)
	e.waitForIdleSlot()
	e.source.exec(`UPDATE players SET score = score + 1`)
	const written = 50_000 // bytes of WAL, at least
	got := reported[statusReport](e, 0, "status")
	if len(got.Indexes) != 1 || got.Slot == nil {
		t.Fatalf("status gave %+v", got)
	}
	if i := got.Indexes[0]; i.State != "ready" || i.Position == nil || i.CurrentAsOf == nil || i.Error != nil || i.LagBytes == nil || *i.LagBytes < written {
		t.Errorf("status gave the index as %+v", i)
	}
	if s := got.Slot; s.Name != e.slotName() || s.Active || s.Lost || s.RetainedBytes < written {
		t.Errorf("status gave the slot as %+v", s)
	}
	expectWords(t, e.run("status").Stdout, "board", "ready", e.slotName())

	e.run("index", "rebuild", "board")
	if got := reported[statusReport](e, 3, "status"); got.Indexes[0].State != "stale" {
		t.Errorf("after index rebuild, status gave %+v", got)
	}

	daemon := e.start("--log-format", "json")
	e.waitForState("board", "ready")
	e.catchUp()
	if got := reported[statusReport](e, 0, "status"); !got.Slot.Active {
		t.Errorf("with a daemon running, status gave the slot as %+v", got.Slot)
	}
	result := daemon.Stop()
	if result.Code != 0 || result.Stdout != "" || result.Stderr == "" {
		t.Errorf("the daemon left %+v, want exit code 0 and only a log", result)
	}
	for line := range strings.Lines(result.Stderr) {
		if !json.Valid([]byte(line)) {
			t.Errorf("a line of the log is not JSON: %s", line)
		}
	}
}

func TestSlotCommandsFreeWALAndLeaveIndexesStale(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newEnv(t)
	e.fillScores("players", 100)
	e.source.exec(`SELECT pg_create_logical_replication_slot('pgrank_of_' || current_database(), 'pgoutput')`)
	ours := func() []slotReport { return filter(e.listSlots(), func(s slotReport) bool { return s.Ours }) }

	e.create(scoreboard)
	e.run("slot", "create")
	e.run("slot", "create")
	if got := ours(); len(got) != 1 || got[0].Name != e.slotName() || got[0].Plugin != "pgoutput" || got[0].Active {
		t.Fatalf("slot list marks %+v as ours", got)
	}
	expectWords(t, e.run("slot", "list").Stdout, e.slotName(), "pgrank_of_"+e.source.name)

	daemon := e.start()
	e.waitForState("board", "ready")
	e.source.waitUntil(`NOT EXISTS (SELECT FROM pg_replication_slots WHERE database = current_database() AND temporary)`)
	for _, command := range [][]string{{"slot", "drop"}, {"slot", "advance"}, {"uninstall"}} {
		e.expectRefusal(1, append(command, "--yes"), "daemon")
	}
	daemon.Stop()
	e.expectState("board", "ready")

	for _, verb := range []string{"advance", "drop"} {
		lastGood := e.ask(scoreboard)
		e.source.exec(`UPDATE players SET score = (score * 7 + id) % 101`)
		missed := value[string](e.source, `SELECT pg_current_wal_flush_lsn()::text`)
		e.expectRefusal(2, []string{"slot", verb}, "--yes")
		e.expectState("board", "ready")

		for range 2 {
			e.run("slot", verb, "--yes")
		}
		if verb == "advance" {
			e.waitForSlotToPass(missed)
		} else if got := ours(); len(got) != 0 {
			t.Errorf("slot drop left %+v", got)
		}
		expectWords(t, e.exits(3, "status").Stdout, "stale")
		lastGood.compareRanked()

		e.run("run", "--once")
		e.compareRanks(scoreboard)
	}
	if got := filter(e.listSlots(), func(s slotReport) bool { return s.Name == "pgrank_of_"+e.source.name }); len(got) != 1 {
		t.Error("a slot that is not ours was dropped")
	}
}

func TestUninstallRemovesAllOfOursAndNothingElse(t *testing.T) {
	takesLong(t)
	inBothPlacements(t, func(_ *testing.T, e *env) {
		e.fillScores("players", 20)
		e.source.exec(`CREATE PUBLICATION pgrank_lookalike FOR TABLE players`)
		e.source.exec(`SELECT pg_create_logical_replication_slot('pgrank_of_' || current_database(), 'pgoutput')`)
		before := e.footprint()
		e.buildOnce(scoreboard, scoreboardOf("Other Board", "players"))
		e.waitForIdleSlot()

		e.expectRefusal(2, []string{"uninstall"}, "--yes")
		e.target.exec(`CREATE VIEW podium AS SELECT * FROM board.top(3)`)
		e.expectRefusal(1, []string{"uninstall", "--yes"}, "podium")
		e.target.exec(`DROP VIEW podium`)

		for range 2 {
			e.run("uninstall", "--yes")
			e.expectFootprint(before)
		}
		e.buildOnce(scoreboard)
		e.compareRanks(scoreboard)
	})
}

func TestSourceComesFromFlagThenEnvironment(t *testing.T) {
	t.Parallel()
	e := newEnv(t)
	e.fillScores("players", 1)
	e.create(scoreboard)
	right, wrong, config := e.source.url, e.source.server.URL("absent"), e.source.pool.Config().ConnConfig
	libpq := []string{"PGHOST=" + config.Host, "PGPORT=" + itoa(int(config.Port)), "PGUSER=" + config.User}

	for _, c := range []struct{ variables, flags []string }{
		{[]string{"PGRANK_SOURCE=" + wrong}, []string{"--source", right}},
		{[]string{"PGRANK_SOURCE=" + right, "DATABASE_URL=" + wrong}, nil},
		{[]string{"DATABASE_URL=" + right, "PGDATABASE=absent"}, nil},
		{[]string{"PGDATABASE=" + config.Database}, nil},
	} {
		e.binary = binary.With(libpq...).With(c.variables...)
		expectWords(t, e.run(append([]string{"index", "list"}, c.flags...)...).Stdout, "board")
	}
	expectWords(t, e.exits(1, "index", "list", "--source", wrong).Stderr, "absent")
}

func TestVersionNeedsNoDatabase(t *testing.T) {
	t.Parallel()
	e := &env{t: t, binary: binary}
	version := reported[struct {
		Version string `json:"version"`
	}](e, 0, "version").Version
	if version == "" {
		t.Error("the version is empty")
	}
	expectWords(t, e.run("version").Stdout, version)
}
