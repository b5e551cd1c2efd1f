//go:build shipping

package shipping

import (
	"fmt"
	"strings"
	"testing"
)

func (s *stack) query(sql string) string {
	s.t.Helper()
	return s.exec("postgres", "psql", "-U", "postgres", "game", "--no-psqlrc", "--no-align", "--tuples-only", "-c", sql)
}

// expectRanks compares the whole index, which must hold the sample, with the window function.
func (s *stack) expectRanks() {
	s.t.Helper()
	const compare = `
		SELECT count(*), count(*) FILTER (WHERE got.rank IS DISTINCT FROM want.rank)
		FROM board.by_rank(1, NULL) got
		FULL JOIN (SELECT id, rank() OVER (ORDER BY score DESC) FROM players) want USING (id)`
	if got := s.query(compare); got != "100000|0" {
		s.t.Fatalf("got %s for the players and the wrong ranks, want 100000|0", got)
	}
}

// lead gives a player the highest score, and expects the index to follow.
func (s *stack) lead(id, score int) {
	s.t.Helper()
	s.query(fmt.Sprintf(`UPDATE players SET score = %d WHERE id = %d`, score, id))
	s.query(`CALL pgrank.sync('1min')`)
	if got, want := s.query(`SELECT rank, name, score FROM board.top(1)`), fmt.Sprintf("1|player-%d|%d", id, score); got != want {
		s.t.Fatalf("the leader is %s, want %s", got, want)
	}
}

func (s *stack) awaitCached(id, score int) {
	s.t.Helper()
	must(s.t, eventually(func() error {
		row, err := s.containers["replicator"].exec("replicator", "cache", "get", "profiles", fmt.Sprint(id))
		if err == nil && !strings.Contains(row, fmt.Sprint(score)) {
			return fmt.Errorf("the cache has %s, want the score %d", row, score)
		}
		return err
	}))
}

func TestComposeAsPlainProcesses(t *testing.T) {
	s := newStack(t, "POSTGRES_PASSWORD=not for a URL: @/#%")
	s.up("")
	s.expectRanks() // as soon as the replicator is healthy
	s.lead(4242, 1_000_001)
	expectWords(t, s.exec("replicator", "wget", "-q", "-O", "-", "http://127.0.0.1:9187/metrics"), `"board"`)
	expectWords(t, s.containers["replicator"].log(), "page=http://localhost:9187/")
	must(t, s.containers["replicator"].await(s.local("replicator", "wget", "-q", "-O", "/dev/null", "http://127.0.0.1:9187/indexes/board?key=4242")...))

	s.up("redis")
	expectWords(t, s.exec("replicator", "replicator", "cache", "get", "profiles", "4242"), "player-4242", "1000001")
	s.down()

	// The volume has the definitions already, and Redis has lost the rows.
	s.up("redis")
	s.awaitCached(4242, 1_000_001)
	s.lead(7, 1_000_002)
	s.awaitCached(7, 1_000_002)
	s.expectRanks()
	s.down()
}
