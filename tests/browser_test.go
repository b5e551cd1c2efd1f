//go:build browser

package tests

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func TestChromiumBrowsesABoardThatRefreshesItself(t *testing.T) {
	t.Parallel()
	e := newEnv(t)
	e.fillScores("players", 100)
	e.buildOnce(scoreboard)
	daemon, served := e.startListening("--browse")
	b, want := openBrowser(served), e.rankedPlayers()

	b.visit("/")
	b.click(".card h2 a")
	b.waitForText("tbody", strings.Join(want[:25], " "))
	b.click("#next")
	b.waitForText("tbody", strings.Join(want[25:50], " "))
	b.do(chromedp.SendKeys(chromedp.CSS("#find input"), "42"+kb.Enter))
	b.waitForText("tr[aria-current]", "player 42")

	// A mark lasts only until the next refresh, so the page keeps a record of them.
	b.visit("/indexes/board")
	b.waitForText("tbody", want[0])
	b.run(`window.marks = new Set(); new MutationObserver(() => document.querySelectorAll("[data-moved]").forEach(
		(row) => marks.add(row.dataset.key + row.dataset.moved))).observe(document.body, {childList: true, subtree: true})`)
	b.do(chromedp.SendKeys(chromedp.CSS("#find input"), "77"))
	first, second := strings.Fields(want[0])[1], strings.Fields(want[1])[1]
	e.source.exec(`UPDATE players SET score = 1000 WHERE id = ` + second)
	b.waitUntil(fmt.Sprintf(`marks.has("'%s'down") && marks.has("'%s'up")`, first, second))
	b.waitUntil(`document.activeElement.value === "77"`)

	b.waitUntil(`performance.getEntriesByType("resource").every((r) => r.name.startsWith(location.origin + "/"))`)
	daemon.Stop()
	b.waitForText("#offline", "does not answer")
}

func TestChromiumHoldsStillWhilePausedOrSelected(t *testing.T) {
	t.Parallel()
	e := newEnv(t)
	e.fillScores("players", 1)
	b := openBrowser(e.browse(scoreboard))
	b.visit("/indexes/board")
	// The page sets a timer at the end of each turn, whether or not it has refreshed.
	b.run(`const original = setTimeout; window.setTimeout = (...given) => (window.turns++, original(...given))`)

	for _, c := range []struct{ hold, release, before, after string }{
		{element("#pause") + `.click()`, element("#pause") + `.click()`, "37", "1000"},
		{`getSelection().selectAllChildren(` + element("tbody") + `)`, `getSelection().empty()`, "1000", "2000"},
	} {
		b.waitForText("tbody", c.before)
		b.run(c.hold)
		e.source.exec(`UPDATE players SET score = ` + c.after)
		e.catchUp()
		b.run(`window.turns = 0`)
		b.waitUntil(`turns >= 2`)
		b.waitForText("tbody", c.before)
		b.run(c.release)
		b.waitForText("tbody", c.after)
	}
}

func TestChromiumShowsTextOnEveryScreen(t *testing.T) {
	t.Parallel()
	e := newEnv(t)
	e.fillAwkwardClubs()
	b := openBrowser(e.browse(clubBoard))
	const markup = `<img src=x onerror="alert(1)">`

	b.visit("/indexes/clubs")
	b.do(chromedp.SendKeys(chromedp.CSS("#choose input"), markup+kb.Enter))
	b.waitForText("tbody tr[data-key]", markup)
	b.waitUntil(element("#choose input") + `.value === ` + strconv.Quote(markup) + ` && document.images.length === 0`)
	partition, err := evaluate[string](b, `location.pathname + location.search`)
	must(t, err)

	const brightness = `((color) => color.match(/\d+/g).slice(0, 3).reduce((sum, part) => sum + Number(part), 0) / 3)`
	for _, screen := range []struct {
		name, scheme  string
		width, height int64
		options       []chromedp.EmulateViewportOption
	}{
		{"desktop", "light", 1100, 700, nil},
		{"phone", "dark", 360, 700, []chromedp.EmulateViewportOption{chromedp.EmulateMobile}},
	} {
		b.emulate(screen.width, screen.height, screen.scheme, screen.options...)
		for name, path := range map[string]string{"overview": "/", "partitions": "/indexes/clubs", "board": partition} {
			b.visit(path)
			b.waitUntil(element(".card, tbody"))
			b.screenshot(screen.name + "-" + name)
			b.waitUntil(fmt.Sprintf(`document.documentElement.scrollWidth <= %d`, screen.width))
			b.waitUntil(fmt.Sprintf(`(%[1]s(getComputedStyle(document.body).backgroundColor) < %[1]s(getComputedStyle(document.body).color)) === %[2]t`,
				brightness, screen.scheme == "dark"))
		}
	}
}
