package tests

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/redis/go-redis/v9"

	"github.com/pgrank/pgrank/cache"
	"github.com/pgrank/pgrank/tests/internal/redistemp"
)

// cacheEnv is an env with a Redis of its own.
type cacheEnv struct {
	*env
	nodes   []*redistemp.Server
	redis   redis.UniversalClient
	readers map[string]*cache.Reader // kept for the whole test, as an application would
}

func startRedis(t *testing.T, flags ...string) *redistemp.Server {
	t.Helper()
	server, err := redistemp.Start(context.Background(), flags...)
	must(t, err)
	t.Cleanup(func() { must(t, server.Close()) })
	return server
}

func connectRedis(t *testing.T, server *redistemp.Server) *redis.Client {
	client := redis.NewClient(&redis.Options{Addr: server.Address, ReadTimeout: patience})
	t.Cleanup(func() { client.Close() })
	return client
}

func (e *env) withRedis() *cacheEnv {
	e.t.Helper()
	server := startRedis(e.t)
	return e.cachingIn(connectRedis(e.t, server), server)
}

func (e *env) withCluster() *cacheEnv {
	e.t.Helper()
	nodes, err := redistemp.StartCluster(context.Background(), 3)
	for _, node := range nodes {
		e.t.Cleanup(func() { must(e.t, node.Close()) })
	}
	must(e.t, err)
	client := redis.NewClusterClient(&redis.ClusterOptions{Addrs: []string{nodes[2].Address}, ReadTimeout: patience})
	e.t.Cleanup(func() { client.Close() })
	return e.cachingIn(client, nodes...)
}

// cachingIn has the daemon wait long for Redis, which shares the CPUs with every other test.
func (e *env) cachingIn(client redis.UniversalClient, nodes ...*redistemp.Server) *cacheEnv {
	e.binary = e.binary.With(fmt.Sprintf("PGRANK_REDIS=redis://%s?read_timeout=%s", nodes[0].Address, patience))
	return &cacheEnv{e, nodes, client, make(map[string]*cache.Reader)}
}

// onServerAndCluster runs a test with one Redis, and with three nodes.
func onServerAndCluster(t *testing.T, test func(*testing.T, *cacheEnv)) {
	t.Parallel()
	for name, add := range map[string]func(*env) *cacheEnv{"server": (*env).withRedis, "cluster": (*env).withCluster} {
		t.Run(name, func(t *testing.T) {
			if t.Parallel(); name == "cluster" {
				takesLong(t)
			}
			test(t, add(newEnv(t)))
		})
	}
}

func (e *cacheEnv) reader(name string) *cache.Reader {
	if e.readers[name] == nil {
		e.readers[name] = cache.NewReader(e.redis, name)
	}
	return e.readers[name]
}

// fillCache creates a cache and fills it, leaving no daemon.
func (e *cacheEnv) fillCache(name, table string, flags ...string) {
	e.t.Helper()
	e.run(append([]string{"cache", "create", name, "--table", table, "--wait"}, flags...)...)
}

// expectCached holds a cache against to_jsonb of a query's rows. The key is a SQL list over those.
func (e *cacheEnv) expectCached(name, key, query string) {
	e.t.Helper()
	ctx := e.t.Context()
	result, _ := e.source.pool.Query(ctx, fmt.Sprintf(`SELECT ARRAY[%s]::text[] FROM (%s) t`, key, query))
	keys, err := pgx.CollectRows(result, pgx.RowTo[[]string])
	must(e.t, err)
	var wanted []cache.Key
	for _, key := range keys {
		wanted = append(wanted, key)
	}
	rows, err := e.reader(name).GetMany(ctx, wanted)
	must(e.t, err)
	cached, err := json.Marshal(rows)
	must(e.t, err)

	differing := value[[]string](e.source, fmt.Sprintf(`
		WITH cached AS (SELECT jsonb_array_elements($1::text::jsonb)), stored AS (SELECT to_jsonb(t) FROM (%s) t)
		SELECT ARRAY(SELECT left(side || r::text, 300) FROM (
			SELECT 'only in the cache: ', * FROM (TABLE cached EXCEPT ALL TABLE stored) d
			UNION ALL
			SELECT 'only in the table: ', * FROM (TABLE stored EXCEPT ALL TABLE cached) d) d (side, r) LIMIT 6)`, query), string(cached))
	stats, err := e.reader(name).Stats(ctx)
	must(e.t, err)
	if len(differing) > 0 || stats.Rows != int64(len(keys)) {
		e.t.Fatalf("cache %s has %d rows, want %d (PGRANK_TEST_SEED=%d): %q", name, stats.Rows, len(keys), seed, differing)
	}
}

func (e *cacheEnv) expectUnavailable(name string, key ...string) {
	e.t.Helper()
	if _, err := e.reader(name).Get(e.t.Context(), key...); !errors.Is(err, cache.ErrUnavailable) {
		e.t.Fatalf("reading %q of cache %s gave %v, want it unavailable", key, name, err)
	}
}

// redisKeys lists those that match a pattern, on every node.
func (e *cacheEnv) redisKeys(pattern string) (keys []string) {
	e.t.Helper()
	for _, node := range e.nodes {
		found, err := connectRedis(e.t, node).Keys(e.t.Context(), pattern).Result()
		must(e.t, err)
		keys = append(keys, found...)
	}
	return keys
}

// bucketOf finds the key of the hash that has a row.
func (e *cacheEnv) bucketOf(name, field string) string {
	e.t.Helper()
	for _, key := range e.redisKeys("pgrank:" + name + ":*:*") {
		if e.redis.HExists(e.t.Context(), key, field).Val() {
			return key
		}
	}
	e.t.Fatalf("no bucket of cache %s has %q", name, field)
	return ""
}

// keepReading calls check on the rows under the keys, over and over, until stop is called. Stop returns
// how often they were available.
func (e *cacheEnv) keepReading(name string, keys []cache.Key, check func([]cache.Row) error) (stop func() int) {
	reader, reads := e.reader(name), 0
	ctx, cancel := context.WithCancel(context.Background())
	var group sync.WaitGroup
	group.Go(func() {
		for ctx.Err() == nil {
			rows, err := reader.GetMany(context.Background(), keys)
			if err == nil {
				reads, err = reads+1, check(rows)
			}
			if err != nil && !errors.Is(err, cache.ErrUnavailable) {
				e.t.Errorf("a reader of cache %s: %v (PGRANK_TEST_SEED=%d)", name, err, seed)
				return
			}
			pause(ctx)
		}
	})
	stop = func() int {
		cancel()
		group.Wait()
		return reads
	}
	e.t.Cleanup(func() { stop() })
	return stop
}

// pause leaves the CPUs to the others for a moment.
func pause(ctx context.Context) {
	select {
	case <-time.After(5 * time.Millisecond):
	case <-ctx.Done():
	}
}

func keysUpTo(n int) (keys []cache.Key) {
	for id := 1; id <= n; id++ {
		keys = append(keys, cache.Key{itoa(id)})
	}
	return keys
}
