package tests

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

type shownDetails struct {
	shownIndex
	Command      string     `json:"command"`
	Functions    []string   `json:"functions"`
	SourceTables []string   `json:"source_tables"`
	Clock        *time.Time `json:"clock"`
	Replacement  *string    `json:"replacement"`
	Costs        []struct {
		Table *string `json:"table"`
		Whole bool    `json:"whole_query"`
	} `json:"costs"`
}

func (e *env) show(name string) shownDetails {
	e.t.Helper()
	return reported[shownDetails](e, 0, "index", "show", name)
}

// arguments has a shell take a command of replicator's apart.
func (e *env) arguments(command string) []string {
	e.t.Helper()
	output, err := exec.CommandContext(e.t.Context(), "sh", "-c", `replicator() { printf '%s\0' "$@"; }; `+command).Output()
	must(e.t, err)
	return strings.Split(strings.TrimSuffix(string(output), "\x00"), "\x00")
}

// expectShownAsItIs checks that the command in index show leaves the index alone, and that its query has the index's answer.
func (e *env) expectShownAsItIs(name string) {
	e.t.Helper()
	shown := e.show(name)
	expectWords(e.t, e.run(append(e.arguments(shown.Command), "--or-replace")...).Stderr, "left alone")
	if got, want := sorted(e.target.rows("TABLE "+identifier(name)+".ranked")), sorted(e.source.rows(shown.Query)); !slices.EqualFunc(got, want, slices.Equal) {
		e.t.Errorf("%s\n got %s\nwant %s", shown.Query, got, want)
	}
}

func TestQueryFromCreateToShow(t *testing.T) {
	inBothPlacements(t, func(t *testing.T, e *env) {
		e.fillContest()
		if said := e.run(append(contestStandings.command(), "--wait")...).Stderr; strings.Contains(said, "warning") {
			t.Errorf("index create warned of something:\n%s", said)
		}
		e.compare(contestStandings)
		e.expectShownAsItIs("standings")

		shown := e.show("standings")
		tables := []string{"public.users", "public.solves", "public.tasks"}
		if !slices.Equal(shown.SourceTables, tables) || shown.Clock == nil || len(shown.Costs) != 4 || len(e.listOffsets()) != 3 {
			t.Errorf("index show gave %+v, and offsets list %+v", shown, e.listOffsets())
		}
		expectWords(t, e.run("index", "show", "standings").Stdout, "-- replicator index create standings --key id", "-- standings.rank_of(id bigint)",
			"public.tasks costs the entries that it touches", "the clock costs the entries that it touches")

		if e.target != e.source && !testing.Short() {
			needsLocalServer(t)
			e.run("link")
			e.linked().compareRanks(contestStandings)
		}
	})
}

func TestQueryFileIsReadAsPeopleSaveIt(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newEnv(t)
	e.fillContest()
	d := definition{name: "board", key: "id", outputs: "id, score", orderBy: "score DESC", sql: `SELECT id, value AS score FROM tasks WHERE 'é;' <> ''`}
	e.create(d)
	create := func(content []byte) []string {
		path := filepath.Join(t.TempDir(), "board.sql")
		must(t, os.WriteFile(path, content, 0o600))
		return []string{"index", "create", "board", "--if-not-exists", "--query-file", path, "--key", "id", "--order-by", "score DESC"}
	}

	const saved = "\ufeff-- Who's best; by value\r\nselect id,\r\n\tvalue /* so far; */ score\r\nfrom tasks where 'é;' <> '';\r\n-- the end"
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().Bytes([]byte(saved))
	must(t, err)
	e.run(create([]byte(saved))...)
	e.run(create(wide)...)

	e.expectRefusal(2, create([]byte(saved+"\r\nDROP TABLE tasks;")), "second statement")
	e.expectRefusal(2, create([]byte("SELECT '\xe9'")), "UTF-8")
	e.expectRefusal(2, create(nil), "empty")
	e.expectRefusal(2, append(d.command(), "--where", "true"), "--query cannot go with --where")
	e.expectRefusal(2, append(d.command(), "--refresh-every", "0s"), "--refresh-every")
	e.expectRefusal(2, append(d.command(), "--time-zone", "Mars/Olympus"), "Mars/Olympus", "pg_timezone_names")
	e.expectRefusal(2, []string{"index", "create", "other", "--query", d.sql, "--order-by", "score"}, "needs --key")
}

// Each of these needs more than the row that changes, but for the one with another key.
func TestTableWithClockSubqueryHavingOrAnotherKey(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newEnv(t)
	e.fillContest()
	e.source.exec(`CREATE VIEW active AS SELECT country, max(id) AS last FROM users WHERE NOT banned GROUP BY country`)
	window := definition{
		name: "Window's", table: "solves", key: "id", orderBy: "at DESC", selects: `concat(user_id, '!', task_id, '\$') AS label`,
		where: "at > now() - interval '10 days' AND NOT EXISTS (SELECT FROM users u WHERE u.id = user_id AND banned)",
	}
	regulars := definition{name: "regulars", table: "solves", groupBy: "user_id", selects: "count(*) AS n", having: "count(*) > 7", orderBy: "n DESC"}
	named := definition{name: "named", table: "users", key: "name", orderBy: "level DESC"}
	view := definition{name: "view", table: "active", key: "country", orderBy: "last"}
	e.create(window)
	e.create(regulars)
	e.expectRefusal(2, append(named.command(), "--key", "country"), "no unique constraint", "ADD UNIQUE (country)")
	e.create(named, "--key", "name")
	e.expectRefusal(2, view.command(), "--key")
	e.create(view, "--key", "country")
	e.run("run", "--once")

	e.source.exec(`UPDATE users SET banned = id % 3 = 0, name = name || '+'; DELETE FROM solves WHERE id % 4 = 0`)
	e.run("run", "--once")
	for _, d := range []definition{window, regulars, named, view} {
		e.compareRanks(d)
		e.expectShownAsItIs(d.name)
		expectWords(t, e.show(d.name).Command, "--table public."+d.table)
	}
}

func TestTimeZoneDecidesCastsAndLiterals(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newEnv(t)
	e.source.exec(gamesTable)
	typed := definition{name: "daily", table: "games", groupBy: "played::date AS day", selects: "sum(points) AS points", where: "played >= '2026-01-05'", orderBy: "points"}
	expectWords(t, e.run(typed.command()...).Stderr, "UTC", "--time-zone")
	if said := e.run(append(typed.command(), "--or-replace", "--wait", "--time-zone", "asia/tokyo")...).Stderr; strings.Contains(said, "UTC") {
		t.Errorf("index create still speaks of UTC:\n%s", said)
	}
	e.source.exec(`UPDATE games SET played = played + interval '5 hours' WHERE id % 2 = 0`)
	e.run("run", "--once")

	spelt := typed
	spelt.groupBy, spelt.where = "(played AT TIME ZONE 'Asia/Tokyo')::date AS day", "played >= '2026-01-05 00:00+09'"
	e.compareRanks(spelt)
	expectWords(t, e.run("index", "show", "daily").Stdout, "--time-zone Asia/Tokyo", "SET TIME ZONE 'Asia/Tokyo'")
}

func TestOrReplaceSaysWhatItDoes(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newEnv(t)
	e.fillContest()
	first := definition{name: "board", table: "tasks", key: "id", orderBy: "value DESC", where: `'it''s "$0"' <> value::text`}
	expectWords(t, e.run(append(first.command(), "--or-replace", "--wait")...).Stderr, "is created")
	e.expectShownAsItIs("board")
	e.expectRefusal(2, append(first.command(), "--or-replace", "--if-not-exists"), "cannot go with")

	// Two solves have one user, so this fails.
	broken := definition{name: "board", key: "id", orderBy: "value DESC", sql: `SELECT user_id AS id, value FROM solves, tasks ORDER BY 1 LIMIT 9`}
	expectWords(t, e.exits(1, append(broken.command(), "--or-replace", "--wait")...).Stderr,
		"recomputes the whole query", "--refresh-every", "is being replaced", "has failed", "one key")
	expectWords(t, e.run("index", "show", "board").Stdout, "-- replacement: failed: ")
	expectWords(t, e.run("index", "list").Stdout, "ready (replacement: failed)")
	e.compareRanks(first)

	e.create(first, "--or-replace")
	if replacement := e.show("board").Replacement; replacement != nil {
		t.Errorf("the replacement is still %s", *replacement)
	}
}

func TestQueryIsCreatedAndRefreshedInATransaction(t *testing.T) {
	t.Parallel()
	e := newEnv(t)
	e.fillContest()
	e.source.exec(e.run("sql").Stdout)
	e.source.exec(`SELECT pgrank.create_index('standings', query => ` + literal(contestStandings.sql) + `, key => 'id',
		                                      order_by => 'score DESC', partition_by => 'country', refresh_every => '1 minute');
		ALTER TABLE tasks RENAME value TO worth; ALTER TABLE tasks RENAME TO problems;
		UPDATE users SET banned = NOT banned WHERE id < 5;
		SELECT pgrank.refresh('standings')`)
	renamed := contestStandings
	renamed.sql = strings.NewReplacer("t.value", "t.worth", "tasks", "problems").Replace(renamed.sql)
	e.compareRanks(renamed)
	expectWords(t, e.show("standings").Command, "--refresh-every 60s", "public.problems t", "t.worth")
}
