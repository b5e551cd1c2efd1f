package tests

import (
	"context"
	"net/http"
	"testing"
)

func TestDemoServesItsBoardsWhereItSays(t *testing.T) {
	takesLong(t)
	needsLocalServer(t)
	t.Parallel()
	demo, err := binary.Start(context.Background(), "demo", "--duration", "10m")
	must(t, err)
	defer demo.Stop() // which, unlike a kill, lets it remove its server

	var addresses []string
	eventually(t, "the demo to print an address", func() bool {
		addresses = matches(demo.Output(), `open http://(127\.0\.0\.1:\d+)/ in a browser`)
		return len(addresses) > 0
	})
	served := endpoints{t, addresses[0]}
	served.waitForCard("league", `^league ready `)
	expectWords(t, visibleText(served.page("/indexes/board", http.StatusOK)), "Rows 1 to 25 of 100,000")
}
