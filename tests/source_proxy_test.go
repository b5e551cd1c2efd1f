package tests

import (
	"testing"

	"github.com/pgrank/pgrank/internal/throwaway/proxy"
)

// behindSelectiveProxy returns the way to a database through a proxy that forwards few startup parameters.
func behindSelectiveProxy(d *database) string {
	d.t.Helper()
	p, err := proxy.StartSelective(d.url)
	must(d.t, err)
	d.t.Cleanup(p.Close)
	return p.URL()
}

func TestProxyThatForwardsFewParameters(t *testing.T) {
	t.Parallel()
	e := newSplitEnv(t)
	e.source.exec(`ALTER DATABASE ` + e.source.name + ` SET DateStyle = 'SQL, DMY'`)
	e.execBoth(`CREATE TYPE medal AS ENUM ('gold', 'silver')`)
	e.source.exec(`
		CREATE TABLE races (id int PRIMARY KEY, day date NOT NULL, medal medal NOT NULL, points int NOT NULL);
		INSERT INTO races VALUES (1, '2024-01-02', 'gold', 1), (2, '2024-01-03', 'silver', 2)`)
	e.binary = e.binary.With("PGRANK_SOURCE="+behindSelectiveProxy(e.source), "PGRANK_TARGET="+behindSelectiveProxy(e.target))
	latest := definition{name: "latest", table: "races", key: "id", selects: "medal, points * 2 AS doubled", orderBy: "day DESC"}
	e.buildOnce(latest)
	e.forbidRepairs()

	e.source.exec(`INSERT INTO races VALUES (3, '2024-02-01', 'gold', 3)`)
	e.run("run", "--once")
	e.compareRanks(latest)
}
