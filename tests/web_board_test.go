package tests

import (
	"html"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// page returns a page once it has the status. A busy machine can make it time out first.
func (p endpoints) page(path string, status int) (body string) {
	p.t.Helper()
	code := http.StatusServiceUnavailable
	eventually(p.t, path+" to be served", func() bool {
		code, body = p.get(path)
		return code != http.StatusServiceUnavailable
	})
	if code != status {
		p.t.Fatalf("%s has the status %d, want %d:\n%s", path, code, status, body)
	}
	return body
}

// send makes a request with a method and a Host header. Any goroutine can call it.
func (p endpoints) send(method, host, path string) (code int, body string, _ error) {
	request, err := http.NewRequestWithContext(p.t.Context(), method, "http://"+p.address+path, nil)
	if err != nil {
		return 0, "", err
	}
	request.Host, request.Close = host, true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, "", err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return response.StatusCode, string(text), err
}

// matches returns what the group of a pattern matches in some HTML, each time.
func matches(body, pattern string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(body, -1) {
		found = append(found, match[1])
	}
	return found
}

func boardRows(body string) (rows []string) {
	for _, row := range matches(body, `(?s)(<tr data-key.*?</tr>)`) {
		rows = append(rows, visibleText(row))
	}
	return rows
}

// linkedPaths returns where some of a board's links lead.
func linkedPaths(body, before string) (paths []string) {
	for _, link := range matches(body, before+` href="\.\.([^"]*)"`) {
		paths = append(paths, html.UnescapeString(link))
	}
	return paths
}

// rankedPlayers returns the rows that a board of the players must show, in order.
func (e *env) rankedPlayers() []string {
	e.t.Helper()
	return value[[]string](e.source,
		`SELECT ARRAY(SELECT concat_ws(' ', rank() OVER (ORDER BY score DESC), id, name, score) FROM players ORDER BY score DESC, id)`)
}

// browse builds indexes, and starts a daemon that shows them.
func (e *env) browse(definitions ...definition) endpoints {
	e.t.Helper()
	e.buildOnce(definitions...)
	_, served := e.startListening("--browse")
	return served
}

func TestBrowsePagesThroughABoardAndFindsAKey(t *testing.T) {
	inBothPlacements(t, func(t *testing.T, e *env) {
		e.fillScores("players", 130)
		served, want := e.browse(scoreboard), e.rankedPlayers()
		expectWords(t, served.page("/", http.StatusOK), `href="./indexes/board"`)

		var all []string
		for next := []string{"/indexes/board"}; len(next) > 0; {
			body := served.page(next[0], http.StatusOK)
			all, next = append(all, boardRows(body)...), linkedPaths(body, `id="next"`)
		}
		if diff := cmp.Diff(want, all); diff != "" {
			t.Errorf("the pages (-want +got):\n%s", diff)
		}

		place := slices.IndexFunc(want, func(row string) bool { return strings.Contains(row, "player 42 ") })
		found := served.page("/indexes/Board?key=+42+", http.StatusOK)
		marked := boardRows(matches(found, `(?s)(<tr [^>]*aria-current.*?</tr>)`)[0])
		if !slices.Equal(boardRows(found), want[place-5:place+6]) || marked[0] != want[place] {
			t.Errorf("the look-up shows %q and marks %q, want the rows around %q", boardRows(found), marked, want[place])
		}
		last := linkedPaths(found, `id="last"`)[0]
		if got := boardRows(served.page(last, http.StatusOK)); !slices.Equal(got, want[125:]) {
			t.Errorf("the last page shows %q", got)
		}

		for _, c := range []struct {
			path string
			code int
			says string
		}{
			{"board?from=1,000", http.StatusOK, "The last is row 130"},
			{"board?from=0", http.StatusBadRequest, "The first row is 1"},
			{"board?key=one", http.StatusBadRequest, "type bigint for id"},
			{"board?key=%00", http.StatusBadRequest, "type bigint for id"},
			{"board?partition=NZ", http.StatusBadRequest, "has no partitions"},
			{"board?key=131", http.StatusNotFound, "no entry with (id) = ('131')"},
			{"bored", http.StatusNotFound, "does not exist"},
			{"%ff", http.StatusNotFound, "does not exist"},
		} {
			expectWords(t, visibleText(served.page("/indexes/"+c.path, c.code)), c.says)
		}
	})
}

func TestBrowseKeepsValuesAsText(t *testing.T) {
	t.Parallel()
	e := newEnv(t)
	e.fillAwkwardClubs()
	served := e.browse(clubBoard)

	var leaders []string
	listing := served.page("/indexes/clubs", http.StatusOK)
	pages := listing
	for _, path := range linkedPaths(listing, "<td><a") {
		body := served.page(path, http.StatusOK)
		leaders, pages = append(leaders, html.UnescapeString(matches(body, `data-key="([^"]*)"`)[0])), pages+body
	}
	want := []string{"'loner'"}
	for _, club := range awkwardClubs {
		found := served.page("/indexes/clubs?key="+url.QueryEscape(literal(club)), http.StatusOK)
		expectWords(t, visibleText(found), "9007199254740993.10", "Rows 1 to 2 of 2")
		want, pages = append(want, literal(club)), pages+found+served.page("/indexes/clubs?key=no"+url.QueryEscape(club), http.StatusNotFound)
	}
	if slices.Sort(want); !slices.Equal(slices.Sorted(slices.Values(leaders)), want) {
		t.Errorf("the partitions' links lead to %q, want %q", leaders, want)
	}
	if expectWords(t, pages, "&lt;img"); strings.Contains(pages, "<img") {
		t.Error("a value became an element")
	}
}

func TestBrowseIsOnlyForThisMachineUnlessTold(t *testing.T) {
	t.Parallel()
	e := newEnv(t)
	e.fillScores("players", 3)
	e.buildOnce(scoreboard)
	for flags, says := range map[string]string{
		"--browse":                                      "--listen localhost:9187",
		"--browse --listen :0":                          "--browse-host",
		"--browse --listen 0.0.0.0:0":                   "no login",
		"--listen 127.0.0.1:0 --browse-host a.test":     "without --browse",
		"--listen 127.0.0.1:0 --browse --browse-host=*": "not the name of one host",
	} {
		e.expectRefusal(2, append([]string{"run", "--once"}, strings.Fields(flags)...), says)
	}

	_, served := e.startListening("--browse", "--browse-host", " HTTPS://Ranks.test/ ")
	for host, allowed := range map[string]bool{
		"localhost:1": true, "LOCALHOST.": true, "[::1]:80": true, "ranks.test:8443": true,
		"other.test": false, "localhost.other.test": false, "127.0.0.1.other.test": false, "ranks.test.other.test": false,
	} {
		var code int
		var body string
		eventually(t, "an answer for "+host, func() bool {
			var err error
			code, body, err = served.send(http.MethodGet, host, "/indexes/board")
			must(t, err)
			return code != http.StatusServiceUnavailable
		})
		if strings.Contains(body, "player 1") != allowed || (code == http.StatusForbidden) == allowed {
			t.Errorf("under the host %s the board has the status %d:\n%s", host, code, body)
		}
	}
	for _, c := range []struct {
		method, host, path string
		want               int
	}{
		{http.MethodGet, "other.test", "/", http.StatusForbidden},
		{http.MethodGet, "other.test", "/healthz", http.StatusOK}, // a probe or a scraper uses any name
		{http.MethodPost, "localhost", "/indexes/board", http.StatusMethodNotAllowed},
	} {
		if code, _, err := served.send(c.method, c.host, c.path); err != nil || code != c.want {
			t.Errorf("%+v has the status %d (error: %v)", c, code, err)
		}
	}
}

func TestBrowseBoundsWhatItReads(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newPrivateEnv(t)
	e.fillScores("players", 300)
	e.source.exec(`UPDATE players SET name = repeat('é', 100000) WHERE id = 1`)
	served := e.browse(definition{name: "board", table: "players", key: "id", selects: "name", partitionBy: "id", orderBy: "score"})

	listing := served.page("/indexes/board", http.StatusOK)
	if expectWords(t, listing, "only some of the partitions"); len(linkedPaths(listing, "<td><a")) != 200 {
		t.Errorf("%d partitions are listed, want 200", len(linkedPaths(listing, "<td><a")))
	}
	expectWords(t, served.page("/indexes/board?partition=1", http.StatusOK), ">"+strings.Repeat("é", 250)+"…<")

	// Every reader of the board now waits, as it would for a slow query.
	blocker := e.target.connect()
	_, err := blocker.Exec(t.Context(), `BEGIN; LOCK board._bucket`)
	must(t, err)
	most := 0
	eventually(t, "a visitor's query to be seen", func() bool {
		most = e.queriesOfACrowd(served)
		return most > 0
	})
	if most > 2 {
		t.Errorf("ten visitors ran %d queries at once, want at most two", most)
	}
	must(t, blocker.Close(t.Context()))
	served.page("/indexes/board", http.StatusOK)
}

// queriesOfACrowd has ten visitors ask for partitions that are locked. It returns the most queries that it saw at once.
func (e *env) queriesOfACrowd(served endpoints) (most int) {
	const waiting = `SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND query LIKE '%.partitions LIMIT%'`

	var visitors sync.WaitGroup
	defer visitors.Wait()
	var answered atomic.Int32
	for range 10 {
		visitors.Go(func() {
			defer answered.Add(1)
			code, body, err := served.send(http.MethodGet, "localhost", "/indexes/board")
			if code != http.StatusServiceUnavailable || !strings.Contains(body, "will try again") {
				e.t.Errorf("a page that must wait has the status %d (error: %v):\n%s", code, err, body)
			}
		})
	}
	eventually(e.t, "every visitor to be answered", func() bool {
		most = max(most, value[int](e.target, waiting))
		return answered.Load() == 10
	})
	return most
}
