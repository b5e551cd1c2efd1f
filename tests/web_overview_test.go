package tests

import (
	"html"
	"net/http"
	"regexp"
	"strings"
	"testing"
)

var htmlTag = regexp.MustCompile(`<[^>]*>`)

// visibleText returns what a person reads in some HTML, with one space between the parts.
func visibleText(source string) string {
	return html.UnescapeString(strings.Join(strings.Fields(htmlTag.ReplaceAllString(source, " ")), " "))
}

// waitForCard waits until the text of one index or cache on the overview matches a pattern.
func (p endpoints) waitForCard(name, pattern string) {
	p.t.Helper()
	var text string
	defer func() {
		if p.t.Failed() {
			p.t.Logf("the last card was: %s", text)
		}
	}()
	eventually(p.t, "the card of "+name+" to match "+pattern, func() bool {
		_, body := p.get("/")
		for _, card := range regexp.MustCompile(`(?s)<section.*?</section>`).FindAllString(body, -1) {
			if strings.HasPrefix(visibleText(card), name+" ") {
				text = visibleText(card)
			}
		}
		return regexp.MustCompile(pattern).MatchString(text)
	})
}

func TestOverviewShowsIndexesAndCachesButNoRows(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newEnv(t).withRedis()
	e.fillScores("players", 1200)
	e.source.exec(`UPDATE players SET name = 'confidential'`)
	e.create(scoreboard)
	e.create(definition{name: "broken", table: "players", key: "id", selects: "name::int AS number", orderBy: "score"})
	e.run("cache", "create", "profiles", "--table", "players")
	_, served := e.startListening()

	served.waitForCard("board", `^board ready index on public.players Entries 1,200 On disk [\d.]+ [KM]iB .*Lag \d`)
	served.waitForCard("profiles", `^profiles ready cache on public.players Rows 1,200 `)
	served.waitForCard("broken", `^broken failed .*replicator status says what is wrong`)
	_, reason := e.state("broken")
	expectWords(t, reason, "confidential")

	for path, want := range map[string]int{"/": http.StatusOK, "/indexes/board": http.StatusNotFound, "/indexes/board?key=1": http.StatusNotFound} {
		body := served.page(path, want)
		if expectWords(t, body, "--browse"); strings.Contains(body, "confidential") {
			t.Errorf("%s shows a row's value:\n%s", path, body)
		}
	}
}

func TestOverviewFollowsABuildItsWaitsAndItsChanges(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newEnvIn(newDatabase(t, privateServer(t), ""), newDatabase(t, privateServer(t), ""))
	e.fillScores("players", 20_000)
	e.source.exec(`ANALYZE players`)
	e.create(scoreboard)
	link := e.intercept("PGRANK_TARGET", e.target)
	gate := e.gateWrite("board._entry", "INSERT", 15_000)
	_, served := e.startListening("--browse", "--memory", "1MiB")

	served.waitForCard("board", `^board building .*Waits for a lock on the target, held by .*Read [1-9][\d,]+ of about 20,000 rows`)
	served.waitFor("/indexes/board", http.StatusServiceUnavailable, "not built yet")
	gate.open()
	served.waitForCard("board", `^board ready index on public.players Entries 20,000 .*Changes a second 0 `)

	e.source.exec(`UPDATE players SET score = score + 1 WHERE id <= 1000`)
	served.waitForCard("board", `Changes a second \S+ peak [1-9]`)

	link.Close()
	served.waitFor("/", http.StatusServiceUnavailable, "does not answer")
	served.waitFor("/indexes/board", http.StatusServiceUnavailable, "does not answer")
}
