package tests

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/pgrank/pgrank/internal/throwaway/pgtemp"
)

// createDocumentedUsers runs the manual's ACL SETUSER lines on every node, and returns each user's password.
func (e *cacheEnv) createDocumentedUsers() map[string]string {
	e.t.Helper()
	page, err := os.ReadFile("../docs/caches.md")
	must(e.t, err)
	passwords := make(map[string]string)
	for _, m := range regexp.MustCompile(`(?m)^ACL SETUSER (\S+) on >(\S+) .*`).FindAllStringSubmatch(string(page), -1) {
		passwords[m[1]] = m[2]
		var command []any
		for word := range strings.FieldsSeq(m[0]) {
			command = append(command, word)
		}
		for _, node := range e.nodes {
			must(e.t, connectRedis(e.t, node).Do(e.t.Context(), command...).Err())
		}
	}
	return passwords
}

func TestCacheLivesWithTheDocumentedRights(t *testing.T) {
	takesLong(t)
	onServerAndCluster(t, func(t *testing.T, e *cacheEnv) {
		passwords, database := e.createDocumentedUsers(), 0
		if len(e.nodes) == 1 {
			database = 3
		}
		as := func(user string) string {
			return fmt.Sprintf("redis://%s:%s@%s/%d?read_timeout=%s", user, passwords[user], e.nodes[0].Address, database, patience)
		}
		e.binary = e.binary.With("PGRANK_REDIS=" + as("pgrank"))
		e.redis = redis.NewUniversalClient(&redis.UniversalOptions{
			Addrs: []string{e.nodes[0].Address}, IsClusterMode: len(e.nodes) > 1, DB: database,
			Username: "pgrank-reader", Password: passwords["pgrank-reader"], ReadTimeout: patience,
		})
		t.Cleanup(func() { e.redis.Close() })

		e.fillScores("players", 50)
		e.fillCache("players", "players")
		for _, change := range []string{
			`DELETE FROM players WHERE id < 5; UPDATE players SET id = -id WHERE id < 10;
			 INSERT INTO players SELECT id, 'newcomer', 0 FROM generate_series(100, 600) id`, // which splits buckets
			`TRUNCATE players; INSERT INTO players VALUES (1, 'Ana', 1)`,
		} {
			e.source.exec(change)
			e.run("run", "--once")
			e.expectCached("players", "id", "TABLE players")
		}
		e.run("cache", "rebuild", "players")
		e.run("run", "--once")
		e.run("reconcile", "players")
		expectWords(t, e.run("cache", "get", "players", "1", "--redis", as("pgrank-reader")).Stdout, "Ana")
		e.run("cache", "stats", "players", "--redis", as("pgrank-reader"))
		e.run("cache", "drop", "players")

		// The daemon gets over some refusals, which only Redis's log then shows.
		for _, node := range e.nodes {
			admin := connectRedis(t, node)
			denials, err := admin.ACLLog(t.Context(), 100).Result()
			must(t, err)
			for _, denied := range denials {
				if !strings.HasPrefix(denied.Object, "client") { // the library only introduces itself
					t.Errorf("%s was denied %s", denied.Username, denied.Object)
				}
			}
			if left := admin.InfoMap(t.Context(), "keyspace").Val()["Keyspace"]; len(left) > 0 {
				t.Errorf("Redis still has keys: %v", left)
			}
		}
		if err := e.redis.HSet(t.Context(), "pgrank:players", "generation", "forged").Err(); !redis.IsPermissionError(err) {
			t.Errorf("a reader's write gave %v, want it denied", err)
		}
	})
}

func TestClusterWithADatabaseNumberIsRefused(t *testing.T) {
	t.Parallel()
	bus, err := pgtemp.FreePort()
	must(t, err)
	node := startRedis(t, "--cluster-enabled", "yes", "--cluster-port", itoa(bus))
	e := &env{t: t, binary: binary}
	for number, words := range map[string][]string{
		"/3":    {"database 3", "cluster", "Take the number out"},
		"?db=3": {"database 3", "cluster", "Take the number out"},
		"?db=0": {"cluster", "db", "redis://user:password@host:port"},
	} {
		expectWords(t, e.exits(1, "cache", "stats", "players", "--redis", "redis://"+node.Address+number).Stderr, words...)
	}
}
