package tests

import (
	"net"
	"strings"
	"syscall"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/pgrank/pgrank/tests/internal/redistemp"
)

func TestRedisInTroubleHoldsNothingUp(t *testing.T) {
	takesLong(t)
	t.Parallel()
	for name, trouble := range map[string]struct {
		begin, end func(*cacheEnv) error
		reason     string
	}{
		"flushed": {begin: func(e *cacheEnv) error { return e.redis.FlushAll(e.t.Context()).Err() }, reason: "missing from Redis"},
		"down, then empty": {
			begin: func(e *cacheEnv) error { e.nodes[0].Kill(); return nil },
			end:   func(e *cacheEnv) error { return e.nodes[0].Resume(e.t.Context()) }, reason: "Redis",
		},
		"silent": {
			begin: func(e *cacheEnv) error { return e.nodes[0].Signal(syscall.SIGSTOP) },
			end:   func(e *cacheEnv) error { return e.nodes[0].Signal(syscall.SIGCONT) }, reason: "Redis",
		},
		"full": {
			begin: func(e *cacheEnv) error { return e.redis.ConfigSet(e.t.Context(), "maxmemory", "1").Err() },
			end:   func(e *cacheEnv) error { return e.redis.ConfigSet(e.t.Context(), "maxmemory", "0").Err() }, reason: "OOM",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := newEnv(t).withRedis()
			e.fillScores("players", 200)
			e.buildOnce(scoreboard)
			e.fillCache("players", "players")
			states := e.logStates()
			e.start("--redis", e.nodes[0].Address)
			e.catchUp()

			must(t, trouble.begin(e))
			e.source.exec(`UPDATE players SET score = score + id`)
			e.catchUp()
			e.compareRanks(scoreboard)
			if trouble.end != nil {
				expectWords(t, e.expectState("players", "stale"), trouble.reason)
				e.source.exec(`DELETE FROM players WHERE id > 190`)
				e.catchUp()
				e.waitForSlotToPass(e.mark())
				expectWords(t, e.exits(3, "run", "--once").Stderr, `cache "players" is stale`)
				must(t, trouble.end(e))
			}
			states.waitForRepair("players")
			expectWords(t, value[string](e.target, `SELECT reason FROM state_log ORDER BY n LIMIT 1`), trouble.reason)
			e.catchUp()
			e.expectCached("players", "id", "TABLE players")
			states.expect("board")
		})
	}
}

func TestFullRedisIsRidOfAnAbandonedFill(t *testing.T) {
	t.Parallel()
	const abandoned, buckets, megabyte = "pgrank:players:abandoned0:", 900, 1 << 20
	e := newEnv(t).withRedis()
	e.fillScores("players", 50)
	e.fillCache("players", "players")
	e.run("cache", "rebuild", "players")
	// Buckets of many long rows, which Redis would free only in the background if they were unlinked.
	// One huge value would not do: for a while Redis keeps a buffer as large, which counts as used.
	rows := map[string]string{}
	for key := range 100 {
		rows[itoa(key)] = strings.Repeat("x", 100)
	}
	for bucket := range buckets {
		must(t, e.redis.HSet(t.Context(), abandoned+itoa(bucket), rows).Err())
	}
	must(t, e.redis.ConfigSet(t.Context(), "maxmemory", itoa(4*megabyte)).Err())
	if err := e.redis.Set(t.Context(), "probe", "", 0).Err(); !redis.IsOOMError(err) {
		t.Fatalf("Redis is not full: a write gave %v", err)
	}

	e.run("run", "--once")
	e.expectCached("players", "id", "TABLE players")
	if left := e.redisKeys(abandoned + "*"); len(left) > 0 {
		t.Errorf("Redis still has %d abandoned buckets", len(left))
	}
}

func TestOneNodeOfAClusterLosesWhatItHad(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newEnv(t).withCluster()
	e.fillScores("players", 1000)
	e.fillCache("players", "players")
	states := e.logStates()
	e.expectCached("players", "id", "TABLE players")

	// The node that the loss shows least on.
	header := e.redisKeys("pgrank:players:??????????")[0]
	node := e.nodes[0]
	for _, node = range e.nodes {
		if len(connectRedis(t, node).Keys(t.Context(), header).Val()) == 0 && len(connectRedis(t, node).Keys(t.Context(), "pgrank:players").Val()) == 0 {
			break
		}
	}
	must(t, connectRedis(t, node).FlushAll(t.Context()).Err())
	if _, err := e.reader("players").GetMany(t.Context(), keysUpTo(1000)); err == nil {
		t.Fatal("the lost rows were taken for deleted ones")
	}
	e.run("run", "--once")
	e.expectCached("players", "id", "TABLE players")

	must(t, connectRedis(t, node).Save(t.Context()).Err())
	e.source.exec(`UPDATE players SET score = -id`)
	e.run("run", "--once")
	node.Kill()
	must(t, node.Resume(t.Context()))
	e.start()
	eventually(t, "a second repair", func() bool { return len(states.of("players")) >= 4 })
	states.expect("players", "stale", "ready", "stale", "ready")
	e.expectCached("players", "id", "TABLE players")
}

func TestQuietCacheNoticesAnEvictedBucket(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newEnv(t).withRedis()
	e.fillScores("players", 200)
	e.fillCache("players", "players")
	states := e.logStates()
	daemon := e.start()
	e.catchUp()

	must(t, daemon.Signal(syscall.SIGSTOP))
	must(t, e.redis.Del(t.Context(), e.bucketOf("players", "7")).Err())
	e.expectUnavailable("players", "7")
	must(t, daemon.Signal(syscall.SIGCONT))
	states.waitForRepair("players")
	e.expectCached("players", "id", "TABLE players")
}

func TestDroppingACacheDisturbsNothingElse(t *testing.T) {
	t.Parallel()
	e := newEnv(t).withRedis()
	e.fillScores("players", 10)
	e.fillScores("guests", 10)
	e.fillCache("guests", "guests")
	e.follow(scoreboard)
	const sender = `SELECT active_pid FROM pg_replication_slots WHERE database = current_database() AND NOT temporary`
	before := value[int](e.source, sender)

	e.run("cache", "drop", "guests")
	e.catchUp()
	if after := value[int](e.source, sender); after != before {
		t.Error("the daemon started its stream afresh")
	}
	if keys := e.redisKeys("*"); len(keys) > 0 {
		t.Errorf("Redis still has %q", keys)
	}
}

func TestRedisThatIsRolledBackInPlace(t *testing.T) {
	t.Parallel()
	takesLong(t)
	e := newEnv(t).withRedis()
	e.fillScores("players", 50)
	e.fillCache("players", "players")
	states := e.logStates()
	other := startRedis(t, "--repl-diskless-sync-delay", "0")
	must(t, e.redis.ConfigSet(t.Context(), "repl-diskless-sync-delay", "0").Err())
	copyFrom := func(to, from *redistemp.Server) {
		client := connectRedis(t, to)
		host, port, err := net.SplitHostPort(from.Address)
		must(t, err)
		must(t, client.ReplicaOf(t.Context(), host, port).Err())
		eventually(t, "the copy", func() bool {
			return client.InfoMap(t.Context(), "replication").Item("Replication", "master_link_status") == "up"
		})
		must(t, client.ReplicaOf(t.Context(), "NO", "ONE").Err())
	}
	copyFrom(other, e.nodes[0])
	daemon := e.start()
	eventually(t, "the daemon to take the cache up", func() bool { return strings.Contains(daemon.Log(), "running") })
	e.waitForState("players", "ready")
	e.source.exec(`UPDATE players SET score = -1`)
	e.catchUp()
	must(t, daemon.Signal(syscall.SIGSTOP))
	copyFrom(e.nodes[0], other)
	seen := len(states.of("players"))
	must(t, daemon.Signal(syscall.SIGCONT))
	eventually(t, "a repair", func() bool { return len(states.of("players")) >= seen+2 })
	e.expectCached("players", "id", "TABLE players")
}

func TestCopyOfTheSourceLeavesTheOriginalsKeysAlone(t *testing.T) {
	takesLong(t)
	needsLocalServer(t)
	t.Parallel()
	e := newPrivateEnv(t).withRedis()
	e.fillScores("players", 50)
	e.fillCache("players", "players")
	e.start()
	e.catchUp()

	standby, err := e.source.server.Standby(t.Context())
	must(t, err)
	t.Cleanup(func() { must(t, standby.Close()) })
	promoted := openDatabase(t, standby, standby.URL(e.source.name))
	promoted.exec(`SELECT pg_promote()`)
	restored := newDatabase(t, secondServer, "")
	restored.restoreFrom(e.source)

	e.forbidRepairs()
	for copied, words := range map[*database]string{promoted: "a Redis of its own", restored: "DEL pgrank:players"} {
		staging := newEnvIn(copied, copied).cachingIn(e.redis, e.nodes...)
		staging.source.exec(`UPDATE players SET score = -1`)
		expectWords(t, staging.exits(3, "run", "--once").Stderr, words)
		staging.run("cache", "drop", "players")
		e.catchUp()
		e.expectCached("players", "id", "TABLE players")
	}
}
