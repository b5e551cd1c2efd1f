package poll

import (
	"testing"
	"time"
)

func TestFollows(t *testing.T) {
	const (
		// An offset as it was stored before it had the server's start.
		older = `{"position":"700","LSN":5000,"AsOf":"2026-01-02T00:00:00Z","Snapshot":{"Xmin":700,"Xmax":700,"Open":[]},"Floor":null}`
		newer = `{"LSN":5000,"Snapshot":{"Xmin":700,"Xmax":700},"Started":"2026-01-01T00:00:00Z"}`
	)
	started := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	restarted := started.Add(time.Hour)

	for name, c := range map[string]struct {
		lineage, offset string
		now             Moment
		want            bool
	}{
		"restarted":                {"1/1/a/b", newer, Moment{Lineage: "1/1/a/b", LSN: 5000, atWALEnd: true, nextXID: 700, started: restarted}, true},
		"promoted":                 {"1/1/db", newer, Moment{Lineage: "1/2/db", LSN: 6000, atWALEnd: true, nextXID: 800, started: started}, false},
		"WAL went back":            {"1/1/db", older, Moment{Lineage: "1/1/db", LSN: 4000, atWALEnd: true, nextXID: 800, started: started}, false},
		"transactions went back":   {"1//db", older, Moment{Lineage: "1//db", nextXID: 699, started: started}, false},
		"another system":           {"1/1/db", older, Moment{Lineage: "2//db", nextXID: 800, started: started}, false},
		"another database":         {"1//a/b", newer, Moment{Lineage: "1//a/c", nextXID: 800, started: started}, false},
		"older offset, WAL hidden": {"1/1/db", older, Moment{Lineage: "1//db", nextXID: 800, started: restarted}, true},
		"WAL hidden":               {"1//db", newer, Moment{Lineage: "1//db", nextXID: 800, started: started}, true},
		"WAL hidden, restarted":    {"1//db", newer, Moment{Lineage: "1//db", LSN: 6000, nextXID: 800, started: restarted}, false},
		"end hidden, restarted":    {"1/1/db", newer, Moment{Lineage: "1/1/db", LSN: 6000, nextXID: 800, started: restarted}, false},
		"WAL shown after restart":  {"1//db", newer, Moment{Lineage: "1/1/db", LSN: 6000, atWALEnd: true, nextXID: 800, started: restarted}, false},
	} {
		offset, err := Decode([]byte(c.offset))
		if err != nil {
			t.Fatal(err)
		}
		if got := c.now.Follows(c.lineage, offset[0]); got != c.want {
			t.Errorf("%s: got %t, want %t", name, got, c.want)
		}
	}
}
