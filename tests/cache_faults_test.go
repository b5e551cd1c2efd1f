package tests

import (
	"crypto/md5"
	"fmt"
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
	takesLong(t)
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
