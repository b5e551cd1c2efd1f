package tests

import (
	"strings"
	"testing"
)

func TestReconcileFindsAndRepairsACache(t *testing.T) {
	takesLong(t)
	onServerAndCluster(t, func(t *testing.T, e *cacheEnv) {
		ctx := t.Context()
		e.fillScores("players", 20) // in one bucket, where any field belongs
		e.fillCache("players", "players")
		e.expectNoDrift()

		bucket := e.bucketOf("players", "1")
		other := e.redis.HGet(ctx, bucket, "9").Val()
		must(t, e.redis.HDel(ctx, bucket, "1", "2").Err())
		must(t, e.redis.HSet(ctx, bucket, "3", other, "4", "junk", "5", "", "999", other, "no number", other, "007", other).Err())
		e.source.exec(`UPDATE players SET score = -1 WHERE id = 10; DELETE FROM players WHERE id = 11`) // is lag
		if found := e.expectDrift("players", drift{Missing: 2, Extra: 3, Changed: 3}); found.Compared != 19 {
			t.Errorf("compared %d rows", found.Compared)
		}
		e.expectCached("players", "id", "TABLE players")

		for _, node := range e.nodes {
			must(t, connectRedis(t, node).FlushAll(ctx).Err())
		}
		e.expectDrift("players", drift{Missing: 19})
		e.expectCached("players", "id", "TABLE players")
	})
}

func TestLagOfACacheIsNotDrift(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newPrivateEnv(t).withRedis()
	e.fillScores("players", 3000)
	e.fillCache("players", "players")
	e.forbidRepairs()
	e.start()
	// The second row comes and goes, always the same.
	stop := e.keepWriting(
		`UPDATE players SET score = %[1]d WHERE id <= %[2]d`,
		`INSERT INTO players SELECT -1, 'guest', 0 WHERE %d >= 0 AND %d >= 0 ON CONFLICT DO NOTHING`,
		`DELETE FROM players WHERE id = -1 AND %d >= 0 AND %d >= 0`)
	for range 4 {
		e.expectNoDrift("players")
	}
	stop()
}

func TestScheduledReconcilingRepairsACache(t *testing.T) {
	t.Parallel()
	e := newEnv(t).withRedis()
	e.fillScores("players", 100)
	e.fillCache("players", "players")
	states := e.logStates()
	must(t, e.redis.HDel(t.Context(), e.bucketOf("players", "7"), "7").Err())

	daemon := e.start("--reconcile-every", "1s")
	states.waitForRepair("players")
	e.expectCached("players", "id", "TABLE players")
	eventually(t, "a clean check", func() bool { return strings.Contains(daemon.Log(), `msg="found no drift" cache=players`) })
}
