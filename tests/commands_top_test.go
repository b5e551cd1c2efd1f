package tests

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// These types spell out the JSON of top and rank.

type shownRow struct {
	Rank         int64              `json:"rank"`
	DenseRank    int64              `json:"dense_rank"`
	RowNumber    int64              `json:"row_number"`
	Values       map[string]*string `json:"values"`
	PreviousRank *int64             `json:"previous_rank"`
}

type topReport struct {
	Name       string  `json:"name"`
	State      string  `json:"state"`
	WaitingFor *string `json:"waiting_for"`
	Columns    []struct {
		Name string `json:"name"`
		Type string `json:"type"`
	} `json:"columns"`
	Partition map[string]*string `json:"partition"`
	Size      *int64             `json:"size"`
	Rows      []shownRow         `json:"rows"`
}

type rankReport struct {
	topReport
	Entry *shownRow `json:"entry"`
}

// awkwardClubs are partitions whose values could be taken for SQL, HTML, a URL, a flag or NULL.
var awkwardClubs = []string{"", "NULL", " padded ", "O'Neil'); DROP TABLE members; --", "-x", `<img src=x onerror="alert(1)">`, "a&from=9#/?%", "東京"}

var clubBoard = definition{name: "clubs", table: "members", key: "handle", selects: "season", partitionBy: "club", orderBy: "score DESC"}

// fillAwkwardClubs gives each awkward club two members, of whom the leader has its name as a handle. One member has no club.
func (e *env) fillAwkwardClubs() {
	e.t.Helper()
	e.source.exec(`CREATE TABLE members (handle text PRIMARY KEY, club text, season int NOT NULL DEFAULT 1, score numeric NOT NULL)`)
	e.source.exec(`
		INSERT INTO members (handle, club, score)
		SELECT club || suffix, club, score FROM unnest($1::text[]) club, (VALUES ('', 9007199254740993.10), (' 2', 1)) m (suffix, score)
		UNION ALL SELECT 'loner', NULL, 5`, awkwardClubs)
}

// expectWindow compares rows with those that the window functions give for the players.
func (e *env) expectWindow(got []shownRow, first, last int) {
	e.t.Helper()
	want := value[[]shownRow](e.source, `
		SELECT coalesce(jsonb_agg(to_jsonb(r) ORDER BY row_number), '[]')
		FROM (SELECT rank() OVER ties, dense_rank() OVER ties, row_number() OVER (ORDER BY score DESC, id),
		             jsonb_build_object('id', id::text, 'name', name, 'score', score::text) AS values
		      FROM players WINDOW ties AS (ORDER BY score DESC)) r
		WHERE row_number BETWEEN $1 AND $2`, first, last)
	if diff := cmp.Diff(want, got); diff != "" {
		e.t.Errorf("rows %d to %d (-want +got):\n%s", first, last, diff)
	}
}

func TestTopAndRankAgreeWithTheWindowFunctions(t *testing.T) {
	inBothPlacements(t, func(t *testing.T, e *env) {
		e.fillScores("players", 300)
		e.buildOnce(scoreboard)

		e.expectWindow(reported[topReport](e, 0, "top", "board").Rows, 1, 10)
		e.expectWindow(reported[topReport](e, 0, "top", " BOARD ", "-n", "7", "--from", "101").Rows, 101, 107)
		e.expectWindow(reported[topReport](e, 0, "top", `"board"`, "-n", "9223372036854775807", "--from", "298").Rows, 298, 300)
		if beyond := reported[topReport](e, 0, "top", "board", "--from", "301"); len(beyond.Rows) > 0 || *beyond.Size != 300 {
			t.Errorf("past the end there are %d rows of %d", len(beyond.Rows), *beyond.Size)
		}

		place := value[int](e.source, `SELECT n FROM (SELECT id, row_number() OVER (ORDER BY score DESC, id) n FROM players) r WHERE id = 42`)
		found := reported[rankReport](e, 0, "rank", "board", " 42 ", "--around", "2")
		e.expectWindow(found.Rows, place-2, place+2)
		e.expectWindow([]shownRow{*found.Entry}, place, place)
		e.expectWindow(reported[rankReport](e, 0, "rank", "board", "'42'").Rows, place, place)
		e.expectWindow(reported[rankReport](e, 0, "rank", "board", "42", "--around", "1000").Rows, 1, 300)
		if absent := reported[rankReport](e, 3, "rank", "board", "301"); absent.Entry != nil || len(absent.Rows) > 0 {
			t.Errorf("a key with no entry gives %+v", absent)
		}
	})
}

func TestTopLinesUpWideCharactersAndEscapesControls(t *testing.T) {
	t.Parallel()
	e := newEnv(t)
	e.fillScores("players", 0)
	e.source.exec(`INSERT INTO players VALUES (1, '東京タワー', 1000), (2, $1, 90), (3, '🦊 fox', 90), (40, $2, -7)`, "Zoe\u0308", "a\x1b[2J\tb")
	e.buildOnce(scoreboard)
	const caveat = `board may be behind. It waits for a daemon: no daemon is running, so start "replicator run".`
	e.target.waitUntil(`(SELECT waiting_for LIKE 'a daemon%' FROM pgrank.status)`)

	for command, want := range map[string][]string{
		"top board": {
			"rank  id  name         score",
			"   1   1  東京タワー    1000",
			"   2   2  Zoe\u0308             90",
			"   2   3  🦊 fox          90",
			`   4  40  a\x1b[2J\tb     -7`,
			"", "Rows 1 to 4 of 4.", caveat, "",
		},
		"rank board 1 --around 1": {
			"   rank  id  name        score",
			">     1   1  東京タワー   1000",
			"      2   2  Zoe\u0308            90",
			"", "Rows 1 to 2 of 4.", caveat, "",
		},
	} {
		if diff := cmp.Diff(want, strings.Split(e.run(strings.Fields(command)...).Stdout, "\n")); diff != "" {
			t.Errorf("replicator %s (-want +got):\n%s", command, diff)
		}
	}
}

func TestTopAndRankTakeValuesAsText(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newEnv(t)
	e.fillAwkwardClubs()
	e.buildOnce(clubBoard)
	read := func(command, typed string) (r rankReport) {
		must(t, json.Unmarshal([]byte(e.run(command, "clubs", "--json", "--", typed).Stdout), &r))
		return r
	}

	for _, club := range awkwardClubs {
		spellings := []string{literal(club)}
		if club != "NULL" {
			spellings = append(spellings, club)
		}
		for _, typed := range spellings {
			page, entry := read("top", typed), read("rank", typed).Entry
			if len(page.Rows) != 2 || *page.Partition["club"] != club || !cmp.Equal(page.Rows[0], *entry) {
				t.Errorf("for %q, top gives %+v and rank gives %+v", typed, page, entry)
			} else if handle, score := *entry.Values["handle"], *entry.Values["score"]; handle != club || score != "9007199254740993.10" {
				t.Errorf("for %q, the leader is %q with %s", typed, handle, score)
			}
		}
	}
	if page := read("top", "null"); len(page.Rows) != 1 || *page.Rows[0].Values["handle"] != "loner" || page.Rows[0].Values["club"] != nil {
		t.Errorf("the partition NULL is %+v", page)
	}
}

func TestTopAndRankNameTheFix(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newEnv(t)
	e.expectRefusal(1, []string{"top", "board"}, "does not exist", "index list")
	e.fillScores("players", 3)
	e.fillAwkwardClubs()
	e.buildOnce(scoreboard, clubBoard)
	e.create(scoreboardOf("unbuilt", "players"))

	for _, c := range []struct {
		code          int
		command, says string
	}{
		{1, "top bored", "index list"},
		{1, "top unbuilt", "replicator run"},
		{2, "top board NZ", "has no partitions"},
		{2, "top board -n 0", "1 row or more"},
		{2, "top board --from 0", "The first row is 1"},
		{2, "top clubs", "('東京')"},
		{2, "top clubs a b", "1, not 2"},
		{2, "top clubs --watch", "partitioned by (club)"},
		{2, "rank board one", "type bigint for id"},
		{2, "rank board -1", "Put -- before a key"},
		{2, "rank board 1 --around -1", "0 or more"},
	} {
		e.expectRefusal(c.code, strings.Fields(c.command), c.says)
	}
	expectWords(t, e.exits(3, "rank", "board", "--", "-1").Stderr, "no entry with (id) = ('-1')")
	expectWords(t, e.run("top", "clubs", "nobody").Stdout, "no entries with (club) = ('nobody')")
	e.run("index", "rebuild", "board")
	expectWords(t, e.run("top", "board").Stdout, "player 1", "board is stale")
}

func TestTopNeedsOnlyAGrant(t *testing.T) {
	t.Parallel()
	e := newEnv(t)
	e.fillScores("players", 20)
	e.buildOnce(scoreboard, scoreboardOf("private", "players"))
	role := e.target.newRole("viewer", "")
	e.run("index", "grant", "board", role)
	viewer := "--source=" + e.target.as(role).url

	e.expectWindow(reported[topReport](e, 0, "top", "board", viewer).Rows, 1, 10)
	expectWords(t, e.run("rank", "board", "7", viewer).Stdout, "player 7")
	e.expectRefusal(1, []string{"top", "private", viewer}, "index grant", role)
}

func TestShellCompletesPartitions(t *testing.T) {
	t.Parallel()
	e := newEnv(t)
	e.source.exec(`
		CREATE TABLE runs (id int PRIMARY KEY, track text, year int NOT NULL, seconds int NOT NULL);
		INSERT INTO runs VALUES (1, 'hill', 2023, 9), (2, 'hill', 2024, 9), (3, 'lake', 2025, 9), (4, NULL, 2026, 9), (5, E'a\nb', 2026, 9)`)
	e.buildOnce(definition{name: "laps", table: "runs", key: "id", partitionBy: "track, year", orderBy: "seconds"})

	for typed, want := range map[string]string{
		"top": "laps", "rank": "laps", "top laps": "hill lake NULL", "top laps hill": "2023 2024", "top laps hill 2023": "", "rank laps": "", "top none": "",
	} {
		offered, _, _ := strings.Cut(e.run(append(strings.Fields("__complete "+typed), "")...).Stdout, ":")
		if got := strings.Join(strings.Fields(offered), " "); got != want {
			t.Errorf("after %q the shell is offered %q, want %q", typed, got, want)
		}
	}
}

func TestWatchMarksWhoMoved(t *testing.T) {
	t.Parallel()
	e := newEnv(t)
	e.fillScores("players", 0)
	e.source.exec(`INSERT INTO players VALUES (1, 'ann', 40), (2, 'bob', 30), (3, 'cy', 20), (4, 'di', 10), (5, 'ed', 0)`)
	e.follow(scoreboard)
	top, err := e.binary.Start(t.Context(), "top", "board", "-n", "4", "--watch")
	must(t, err)
	rank, err := e.binary.Start(t.Context(), "rank", "board", "3", "--watch", "--json")
	must(t, err)
	waitForOutput := func(output func() string, pattern string) {
		eventually(t, fmt.Sprintf("the watch to print %q", pattern), func() bool { return regexp.MustCompile(pattern).MatchString(output()) })
	}
	waitForOutput(top.Output, `Rows 1 to 4 of 5`)
	waitForOutput(rank.Output, `"previous_rank": null`)

	e.source.exec(`UPDATE players SET score = CASE id WHEN 3 THEN 50 ELSE 15 END WHERE id IN (3, 5)`)
	waitForOutput(top.Output, `1 +↑2 +3 +cy +50\n +2 +↓1 +1 +ann +40\n +3 +↓1 +2 +bob +30\n +4 +new +5 +ed +15\n`)
	waitForOutput(rank.Output, `"rank": 1,[^}]*},\s*"previous_rank": 3`)
	if codes := []int{top.Stop().Code, rank.Stop().Code}; codes[0] != 0 || codes[1] != 0 {
		t.Errorf("the interrupted watches exit with %v", codes)
	}
}
