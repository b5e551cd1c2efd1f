package tests

import (
	"fmt"
	"strings"
	"testing"
)

// numberedList joins a format's texts for 0 to n-1 with commas.
func numberedList(format string, n int) string {
	items := make([]string, n)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(items, ", ")
}

func TestDefinitionsUpToTheLimitsWork(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newPrivateEnv(t) // defining these is a long transaction
	e.fillScores("players", 30)
	long := definition{name: "long", table: "players", key: "id", orderBy: "score", where: "id NOT IN (" + numberedList("%d5", 9500) + ")"}
	wide := definition{name: "wide", table: "players", key: "id", orderBy: "x499", selects: numberedList("score + %[1]d AS x%[1]d", 500)}
	if len(long.where) < 63<<10 {
		t.Fatalf("the condition has only %d bytes", len(long.where))
	}
	e.buildOnce(long, wide)
	e.source.exec(`UPDATE players SET score = score % 7`)
	e.run("run", "--once")
	e.compareRanks(long)
	e.compareRanks(wide)
}
