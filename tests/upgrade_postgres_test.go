package tests

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/pgrank/pgrank/internal/throwaway/pgtemp"
)

// majorOf returns the major version of the programs in a directory.
func majorOf(t *testing.T, bin string) int {
	t.Helper()
	version, err := exec.CommandContext(t.Context(), filepath.Join(bin, "postgres"), "--version").Output()
	must(t, err)
	major, err := strconv.Atoi(regexp.MustCompile(`\d+`).FindString(string(version)))
	must(t, err)
	return major
}

// pgUpgrade stops a database's server, and returns the database as pg_upgrade leaves it: with the default
// programs, or with its own if those are of an earlier version.
func (d *database) pgUpgrade() *database {
	d.t.Helper()
	bin, err := pgtemp.Binaries()
	must(d.t, err)
	if majorOf(d.t, bin) < d.version() {
		bin = filepath.Dir(d.server.Program("postgres"))
	}
	must(d.t, d.server.Shutdown(d.t.Context(), pgtemp.Fast))
	server, err := d.server.Upgrade(d.t.Context(), bin)
	must(d.t, err)
	d.t.Cleanup(func() { must(d.t, server.Close()) })
	return openDatabase(d.t, server, server.URL(d.name))
}

// upgradeSteps returns the commands of the manual's numbered steps.
func upgradeSteps(t *testing.T) (steps [][]string) {
	t.Helper()
	page, err := os.ReadFile("../docs/upgrading-postgresql.md")
	must(t, err)
	for _, m := range regexp.MustCompile(`(?m)^   \$ (.*)`).FindAllStringSubmatch(string(page), -1) {
		steps = append(steps, shellWords(m[1]))
	}
	return steps
}

// An upgradeEnv has one of each thing that must come through pg_upgrade.
type upgradeEnv struct {
	*cacheEnv
	indexes []definition
	role    string // may read the index board
}

func newUpgradeEnv(source, target *database) upgradeEnv {
	source.t.Helper()
	polled := scoreboardOf("polled", "players")
	polled.capture = "xmin"
	e := upgradeEnv{newEnvIn(source, target).withRedis(), []definition{scoreboard, teamTotals, polled}, target.newRole("reader", "")}
	e.fillScores("players", 100)
	e.buildOnce(e.indexes...)
	e.fillCache("profiles", "players")
	e.run("index", "grant", "board", e.role)
	e.target.exec(`CREATE VIEW podium AS SELECT * FROM board.top(3)`)
	e.source.exec(`UPDATE players SET score = score + id; DELETE FROM players WHERE id % 10 = 0`) // a backlog in the slot
	return e
}

func (e upgradeEnv) movedTo(source, target *database) upgradeEnv {
	e.cacheEnv = newEnvIn(source, target).cachingIn(e.redis, e.nodes...)
	return e
}

func (e upgradeEnv) expectToFollow() {
	e.t.Helper()
	e.forbidRepairs()
	e.source.exec(`UPDATE players SET score = 1000 WHERE id = 7; INSERT INTO players VALUES (0, 'newcomer', 5)`)
	e.run("run", "--once")
	for _, d := range e.indexes {
		e.compareRanks(d)
	}
	e.expectCached("profiles", "id", "TABLE players")
	for query, d := range map[string]*database{`TABLE podium`: e.target, `SELECT * FROM board.top(1)`: e.target.as(e.role)} {
		if leader := value[int](d, `SELECT id FROM (`+query+`) top WHERE rank = 1`); leader != 7 {
			e.t.Errorf("%s has player %d first, want 7", query, leader)
		}
	}
}

func TestSourceGoesThroughPgUpgradeAsTheManualSays(t *testing.T) {
	takesLong(t)
	t.Parallel()
	source := newDatabase(t, serverFrom(t, oldBinaries(t)), "")
	e := newUpgradeEnv(source, source)

	for _, step := range upgradeSteps(t) {
		switch program, args := step[0], step[1:]; program {
		case "replicator":
			e.run(args...)
		case "redis-cli":
			var command []any
			for _, arg := range args {
				command = append(command, arg)
			}
			must(t, e.redis.Do(t.Context(), command...).Err())
			_, err := e.reader("profiles").Get(t.Context(), "7")
			must(t, err)
		case "pg_upgrade":
			before := e.target.rows(`TABLE podium`)
			upgraded := source.pgUpgrade()
			e = e.movedTo(upgraded, upgraded)
			if after := e.target.rows(`TABLE podium`); after[0].String() != before[0].String() {
				t.Errorf("the podium was %s before the upgrade, and is %s", before, after)
			}
		default:
			t.Fatalf("the manual has a step that this test cannot take: %s", strings.Join(step, " "))
		}
	}
	if e.source == source {
		t.Fatal("the manual never runs pg_upgrade")
	}
	e.expectToFollow()
}

func TestTargetGoesThroughPgUpgradeWithNoRepair(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newUpgradeEnv(newDatabase(t, firstServer, ""), newDatabase(t, serverFrom(t, oldBinaries(t)), ""))
	e.movedTo(e.source, e.target.pgUpgrade()).expectToFollow()
}
