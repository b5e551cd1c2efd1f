package tests

import (
	"syscall"
	"testing"
	"time"
)

func TestIndexesGoOnWhileRedisIsSlow(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newEnv(t).withRedis()
	e.fillScores("players", 50)
	e.fillVault(5)
	e.fillCache("players", "players")
	e.fillCache("vault", "vault")
	e.follow(scoreboard)
	e.forbidRepairs()

	// The daemon's patience with Redis outlasts this test.
	must(t, e.nodes[0].Signal(syscall.SIGSTOP))
	for i := range 3 {
		e.source.exec(`UPDATE players SET score = score + id`)
		e.source.exec(`UPDATE vault SET id = id + 10 WHERE id > $1`, i)
		e.target.waitUntil(`(SELECT position::pg_lsn >= $1::text::pg_lsn FROM pgrank.status WHERE name = 'board')`, e.mark())
		e.compareRanks(scoreboard)
	}
	if value[bool](e.source, `SELECT bool_or(confirmed_flush_lsn > position::pg_lsn) FROM pg_replication_slots, pgrank.status WHERE slot_name = $1`, e.slotName()) {
		t.Error("the slot has passed what Redis has")
	}
	must(t, e.nodes[0].Signal(syscall.SIGCONT))
	e.catchUp()
	e.expectCached("players", "id", "TABLE players")
	e.expectCached("vault", "id", "TABLE vault")
}

func TestQuietCacheIsWrittenOnlyForTheHeartbeat(t *testing.T) {
	t.Parallel()
	e := newEnv(t).withRedis()
	e.fillScores("players", 10)
	e.fillScores("guests", 10)
	e.fillCache("guests", "guests")
	e.follow(scoreboard)
	e.catchUp()
	header := e.redisKeys("pgrank:guests:??????????")[0]
	writes := func() int {
		n, err := e.redis.HGet(t.Context(), header, "calls").Int()
		must(t, err)
		return n
	}

	began, before := time.Now(), writes()
	for score := 0; score < 10 || time.Since(began) < 2*time.Second; score++ {
		e.source.exec(`UPDATE players SET score = $1 WHERE id = 1`, 1000+score)
		e.target.waitUntil(`(SELECT score FROM board.top(1)) = $1`, 1000+score)
	}
	if got, heartbeats := writes()-before, int(time.Since(began)/(3*time.Second))+1; got > heartbeats {
		t.Errorf("Redis was written %d times in %d heartbeats", got, heartbeats)
	}
}
