package tests

import (
	"testing"

	"github.com/pgrank/pgrank/internal/throwaway/proxy"
)

func TestLinkThroughAProxy(t *testing.T) {
	needsLocalServer(t)
	t.Parallel()
	e := newEnvIn(newDatabase(t, firstServer, "ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0"), newDatabase(t, secondServer, ""))
	e.target.exec(`ALTER DATABASE ` + e.target.name + ` SET DateStyle = 'SQL, DMY'`)
	e.source.exec(`CREATE TABLE races (id int PRIMARY KEY, town text, day date NOT NULL); INSERT INTO races VALUES (1, 'Zürich', '2024-01-02')`)
	e.buildOnce(definition{name: "latest", table: "races", key: "id", selects: "town", orderBy: "day DESC"})

	pooler, err := proxy.Start(e.target.url, "options")
	must(t, err)
	t.Cleanup(pooler.Close)
	expectWords(t, e.exits(1, "link", "--address", pooler.URL()).Stderr, "do not reach the target", "direct address")

	e.run("link", "--address", behindSelectiveProxy(e.target))
	for _, rows := range []string{"latest.entries", "latest.rank_of(1)"} {
		if got := value[string](e.source, `SELECT concat(town, ' ', day) FROM `+rows); got != "Zürich 2024-01-02" {
			t.Errorf("%s has %q", rows, got)
		}
	}
}
