package tests

import (
	"bytes"
	"os/exec"
	"testing"
)

// restoreFrom pipes pg_dump into psql. As psql does by default, it goes on after an error.
func (d *database) restoreFrom(original *database, dumpFlags ...string) {
	d.t.Helper()
	needsLocalServer(d.t)
	dump, err := exec.CommandContext(d.t.Context(), original.server.Program("pg_dump"), append(dumpFlags, original.url)...).Output()
	must(d.t, err)
	psql := exec.CommandContext(d.t.Context(), d.server.Program("psql"), "--no-psqlrc", "--quiet", d.url)
	psql.Stdin = bytes.NewReader(dump)
	output, err := psql.CombinedOutput()
	if must(d.t, err); len(dumpFlags) == 0 && bytes.Contains(output, []byte("ERROR")) {
		d.t.Errorf("a whole dump does not restore cleanly:\n%s", output)
	}
}

func TestOffsetsInitAdoptsRestoredSideTables(t *testing.T) {
	takesLong(t)
	t.Parallel()
	for name, c := range map[string]struct {
		capture   string
		apart     bool
		dumpFlags []string
	}{
		"whole database":       {"wal", false, nil},
		"without publication":  {"wal", false, []string{"--no-publications"}},
		"target alone":         {"wal", true, nil},
		"index's schema alone": {"wal", true, []string{"--schema=board"}},
		"polled":               {"xmin", false, nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			original, d := newEnv(t), scoreboard
			if d.capture = c.capture; c.apart {
				original = newSplitEnv(t)
			}
			original.deepTrees()
			original.fillScores("players", 2000)
			original.buildOnce(d)

			restored := newDatabase(t, original.target.server, "")
			restored.restoreFrom(original.target, c.dumpFlags...)
			e := newEnvIn(restored, restored)
			if c.apart {
				e = newEnvIn(original.source, restored)
			}
			e.source.exec(missedChanges)
			writes, cuts := e.countWrites("board._entry"), e.countWrites("board._bucket")

			e.run("offsets", "init", "board")
			e.expectState("board", "ready")
			e.compare(d)
			e.checkTree(d)
			if rows, buckets := writes(), cuts(); rows != missedRows || buckets > 100 {
				t.Errorf("adopting wrote %d rows and %d of some 1,000 buckets, and %d rows differed", rows, buckets, missedRows)
			}

			before := e.listOffsets()[0]
			e.source.exec(`UPDATE players SET score = -score WHERE id % 50 = 0`)
			states := e.logStates()
			e.run("run", "--once")
			e.compareRanks(d)
			states.expect("board")
			after := e.listOffsets()[0]
			if after.Capture != c.capture || *after.Position == *before.Position ||
				*after.Position != value[string](e.target, `SELECT position FROM pgrank.offsets`) {
				t.Errorf("the offset went from %s to %s, by %s", *before.Position, *after.Position, after.Capture)
			}
		})
	}
}

func TestOffsetsInitRefusesWhatIsNoIndex(t *testing.T) {
	t.Parallel()
	e := newEnv(t)
	e.expectRefusal(1, []string{"offsets", "init", "public"}, "neither a rank index", "index create")
	if offsets := e.listOffsets(); len(offsets) > 0 {
		t.Errorf("offsets list gave %+v", offsets)
	}
}
