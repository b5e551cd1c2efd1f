package tests

import (
	"encoding/json"
	"io"
	"math"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/pgrank/pgrank/tests/internal/replicator"
)

// endpoints are those of one daemon.
type endpoints struct {
	t       *testing.T
	address string
}

// startListening starts a daemon on a port that the system picks.
func (e *env) startListening(flags ...string) (*replicator.Process, endpoints) {
	e.t.Helper()
	daemon := e.start(append(flags, "--listen", "127.0.0.1:0", "--log-format", "json")...)
	waitForLog(e.t, daemon, "\n")
	var first struct{ Address string }
	must(e.t, json.NewDecoder(strings.NewReader(daemon.Log())).Decode(&first))
	return daemon, endpoints{e.t, first.Address}
}

func (p endpoints) get(path string) (code int, body string) {
	p.t.Helper()
	request, err := http.NewRequestWithContext(p.t.Context(), http.MethodGet, "http://"+p.address+path, nil)
	must(p.t, err)
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	must(p.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(p.t, err)
	return response.StatusCode, string(text)
}

func (p endpoints) waitFor(path string, code int, words string) {
	p.t.Helper()
	eventually(p.t, path+" to say "+words, func() bool {
		got, body := p.get(path)
		return got == code && strings.Contains(body, words)
	})
}

// metric returns the value of a series, or -1 if there is none.
func (p endpoints) metric(series string) float64 {
	p.t.Helper()
	_, body := p.get("/metrics")
	for line := range strings.Lines(body) {
		if text, found := strings.CutPrefix(line, series+" "); found {
			value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
			must(p.t, err)
			return value
		}
	}
	return -1
}

func TestMetricsAndHealthChecks(t *testing.T) {
	t.Parallel()
	takesLong(t)
	const board = `{kind="index",name="board"}`
	e := newEnvIn(newDatabase(t, privateServer(t), ""), newDatabase(t, secondServer, ""))
	e.fillScores("players", 100)
	e.create(scoreboard)
	link := e.intercept("PGRANK_TARGET", e.target)
	gate := e.gateWrite("board._entry", "INSERT", 1)
	daemon, served := e.startListening("--reconcile-every", "1s")
	served.waitFor("/readyz", http.StatusServiceUnavailable, `index "board" is building`)
	gate.open()
	served.waitFor("/readyz", http.StatusOK, "ok")

	e.source.exec(`UPDATE players SET score = 1 WHERE id <= 10; UPDATE players SET score = -1 WHERE id <= 10`)
	e.catchUp()
	served.waitFor("/metrics", http.StatusOK, "pgrank_batch_duration_seconds_count 1\n")
	for series, want := range map[string]float64{
		"pgrank_up": 1, "pgrank_changes_read_total" + board: 20, "pgrank_changes_written_total" + board: 10,
		"pgrank_builds_total" + board: 1, "pgrank_drift_total" + board: 0,
		`pgrank_state{kind="index",name="board",state="ready"}`: 1, `pgrank_state{kind="index",name="board",state="failed"}`: 0,
	} {
		if got := served.metric(series); got != want {
			t.Errorf("%s is %g, want %g", series, got, want)
		}
	}
	_, body := served.get("/metrics")
	for _, file := range []string{"../deploy/alerts.yml", "../docs/monitoring.md"} {
		text, err := os.ReadFile(file)
		must(t, err)
		for _, name := range regexp.MustCompile(`pgrank_\w+`).FindAllString(string(text), -1) {
			expectWords(t, body, "# TYPE "+name+" ")
		}
	}

	e.target.exec(`UPDATE board._entry SET c2 = 'forged' WHERE c1 = 50`)
	served.waitFor("/metrics", http.StatusOK, "pgrank_drift_total"+board+" 1\n")
	served.waitFor("/metrics", http.StatusOK, "pgrank_builds_total"+board+" 2\n")

	link.Stall()
	served.waitFor("/readyz", http.StatusServiceUnavailable, "does not answer")
	served.waitFor("/healthz", http.StatusOK, "ok")
	link.Close()
	if up := served.metric("pgrank_up"); up != 0 {
		t.Errorf("pgrank_up is %g with the target away", up)
	}
	daemon.Stop()
	for line := range strings.Lines(daemon.Log()) {
		if !json.Valid([]byte(line)) {
			t.Errorf("the log has %q", line)
		}
	}
}

func TestStandbyReportsTheLagOfAStuckDaemon(t *testing.T) {
	t.Parallel()
	takesLong(t)
	const board, written = `{kind="index",name="board"}`, 1 << 20
	e := newPrivateEnv(t)
	e.fillScores("players", 100)
	e.follow(scoreboard)
	_, standby := e.startListening()
	e.expectRefusal(2, []string{"run", "--listen", standby.address}, "--listen")

	gate := e.gateWrite("board._entry", "UPDATE", 1)
	e.source.exec(`UPDATE players SET score = -1 WHERE id = 1`)
	gate.waitForArrival()
	e.source.exec(`SELECT pg_logical_emit_message(true, 'filler', repeat('x', $1))`, written)
	age := value[float64](e.source, `SELECT extract(epoch FROM now() - current_as_of) FROM pgrank.status`)
	for series, least := range map[string]float64{"pgrank_lag_bytes" + board: written, "pgrank_retained_wal_bytes": written, "pgrank_lag_seconds" + board: age} {
		if got := standby.metric(series); got < least {
			t.Errorf("%s is %g, want at least %g", series, got, least)
		}
	}
	gate.open()
	eventually(t, "the lag to pass", func() bool { return standby.metric("pgrank_lag_bytes"+board) < written })

	e.source.exec(`ALTER SYSTEM SET synchronous_standby_names = '*'`) // under which neither daemon streams
	e.source.exec(`SELECT pg_reload_conf()`)
	standby.waitFor("/readyz", http.StatusServiceUnavailable, "no daemon is reading the slot")
}

// captured returns what the group of a pattern matches in a file.
func captured(t *testing.T, file, pattern string) string {
	t.Helper()
	text, err := os.ReadFile(file)
	must(t, err)
	match := regexp.MustCompile(pattern).FindSubmatch(text)
	if match == nil {
		t.Fatalf("%s has nothing like %s", file, pattern)
	}
	return string(match[1])
}

func TestWALAlertFiresBeforeTheSlotIsLost(t *testing.T) {
	t.Parallel()
	const limit = "pgrank_retained_wal_limit_bytes"
	divisor, err := strconv.ParseFloat(captured(t, "../deploy/alerts.yml", `expr: pgrank_retained_wal_bytes > clamp_max\(`+limit+` / (\S+),`), 64)
	must(t, err)
	e := newPrivateEnv(t)
	e.fillScores("players", 1)
	e.buildOnce(scoreboard)
	_, served := e.startListening()
	if got := served.metric(limit); !math.IsInf(got, 1) {
		t.Errorf("with no limit, %s is %g", limit, got)
	}

	for _, setting := range []string{captured(t, "../docker-compose.yml", `max_slot_wal_keep_size=(\w+)`), "100MB"} {
		e.source.exec(`ALTER SYSTEM SET max_slot_wal_keep_size = ` + literal(setting))
		e.source.exec(`SELECT pg_reload_conf()`)
		e.source.waitUntil(`current_setting('max_slot_wal_keep_size') = $1`, setting)
		lostAt := value[float64](e.source, `SELECT pg_size_bytes($1)`, setting)
		eventually(t, limit+" to be "+setting, func() bool { return served.metric(limit) == lostAt })
		if retained, firesAt := served.metric("pgrank_retained_wal_bytes"), lostAt/divisor; firesAt <= retained || firesAt >= lostAt {
			t.Errorf("under %s the alert fires at %g bytes, and a healthy slot retains %g", setting, firesAt, retained)
		}
	}
}

func TestStatusWatchOutlastsAProblem(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newEnv(t)
	e.fillScores("players", 10)
	e.buildOnce(scoreboard)
	e.run("index", "rebuild", "board")
	watch, err := e.binary.Start(t.Context(), "status", "--watch")
	must(t, err)
	waitForLog(t, watch, `index "board" is stale`)
	e.run("run", "--once")
	eventually(t, "the watch to show the repair", func() bool { return strings.Contains(watch.Output(), "ready") })
	if result := watch.Stop(); result.Code != 0 {
		t.Errorf("an interrupted watch exits with %d", result.Code)
	}
}
