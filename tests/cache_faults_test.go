package tests

import (
	"crypto/md5"
	"fmt"
	"syscall"
	"testing"

	"github.com/pgrank/pgrank/cache"
)

// fillVault makes a table whose rows each prove themselves, by a digest of a value that is stored out of line.
func (e *env) fillVault(rows int) {
	e.t.Helper()
	e.source.exec(fmt.Sprintf(`
		CREATE TABLE vault (id int PRIMARY KEY, body text, digest text, n int NOT NULL DEFAULT 0);
		ALTER TABLE vault ALTER body SET STORAGE EXTERNAL;
		INSERT INTO vault SELECT id, body, md5(body) FROM generate_series(1, %d) id, %s b (body)`, rows, "LATERAL "+incompressible("id", 2560)))
}

func checkVault(rows []cache.Row) error {
	for _, row := range rows {
		var v struct{ ID, Body, Digest string }
		if !row.Found() {
			continue
		} else if err := row.Scan(&v); err != nil {
			return err
		} else if fmt.Sprintf("%x", md5.Sum([]byte(v.Body))) != v.Digest {
			return fmt.Errorf("row %s has another row's body", v.ID)
		}
	}
	return nil
}

func TestCrashBetweenRedisAndTheOffsetReplaysNothing(t *testing.T) {
	t.Parallel()
	e := newSplitEnv(t).withRedis()
	e.fillVault(5)
	e.fillCache("vault", "vault")
	e.forbidRepairs()

	// Played twice, the first would swap back, and the second find no row to take its body from.
	e.source.exec(`UPDATE vault SET id = 0 WHERE id = 1; UPDATE vault SET id = 1 WHERE id = 2; UPDATE vault SET id = 2 WHERE id = 0`)
	e.source.exec(`UPDATE vault SET id = 30 WHERE id = 3; INSERT INTO vault VALUES (6, '', md5(''))`)
	last := value[string](e.source, `SELECT pg_current_wal_lsn()::text`)
	gate := e.gateWriteIf("pgrank.positions", "UPDATE", "NEW.lsn >= "+literal(last))
	daemon := e.start()
	gate.waitForArrival()
	daemon.Kill()
	gate.turnAway()
	gate.open()
	e.expectCached("vault", "id", "TABLE vault")

	// With its insert, this would cancel out of a batch that was read again.
	e.source.exec(`DELETE FROM vault WHERE id = 6; UPDATE vault SET n = 1`)
	e.run("run", "--once")
	e.expectCached("vault", "id", "TABLE vault")
}

func TestCacheOutlastsKilledDaemonsUnderLoad(t *testing.T) {
	onServerAndCluster(t, func(t *testing.T, e *cacheEnv) {
		e.fillVault(100)
		e.fillCache("vault", "vault")
		e.forbidRepairs()
		stopReading := e.keepReading("vault", keysUpTo(100), checkVault)
		stopWriting := e.keepWriting(
			`UPDATE vault SET n = %[1]d WHERE id = %[2]d`,
			`UPDATE vault SET id = -1 WHERE id = %[2]d; UPDATE vault SET id = %[2]d WHERE id = %[1]d %% 101; UPDATE vault SET id = %[1]d %% 101 WHERE id = -1`,
			`INSERT INTO vault VALUES (200 + %[1]d, 'x', md5('x'), %[2]d) ON CONFLICT DO NOTHING`,
			`DELETE FROM vault WHERE id BETWEEN 200 + %[1]d AND 200 + %[1]d + %[2]d`)
		for range 6 {
			daemon := e.start()
			e.catchUp()
			e.catchUp()
			daemon.Kill()
		}
		stopWriting()
		e.run("run", "--once")
		if stopReading() == 0 {
			t.Error("the rows were never read")
		}
		e.expectCached("vault", "id", "TABLE vault")
	})
}

func TestRedisInTroubleHoldsNothingUp(t *testing.T) {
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

func TestOneNodeOfAClusterLosesWhatItHad(t *testing.T) {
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
