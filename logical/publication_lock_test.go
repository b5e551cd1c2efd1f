package logical

import (
	"context"
	"fmt"
	"testing"

	"github.com/pgrank/pgrank/internal/throwaway/pgtemp"
)

func TestPublicationGetsPastAnAutovacuum(t *testing.T) {
	t.Parallel()
	eager, err := pgtemp.Start(context.Background(), "fsync=off", "autovacuum_naptime=1", "deadlock_timeout=700ms")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := eager.Close(); err != nil {
			t.Error(err)
		}
	})
	f := newFixtureOn(t, eager)
	// Its vacuum would take minutes.
	f.exec(`CREATE TABLE slow (id int PRIMARY KEY) WITH (fillfactor = 10, autovacuum_vacuum_cost_delay = 100, autovacuum_vacuum_cost_limit = 1);
		INSERT INTO slow SELECT generate_series(1, 20000)`)
	slow := f.oid("slow")
	vacuuming := func() bool {
		return f.holds("EXISTS (SELECT FROM pg_locks WHERE relation = 'slow'::regclass AND mode = 'ShareUpdateExclusiveLock' AND granted)")
	}
	// A session's statistics, which prompt the vacuum, are sent at the latest when it ends.
	writer := f.connect()
	_, err = writer.Exec(f.ctx, "UPDATE slow SET id = -id")
	f.check(err)
	f.check(writer.Close(f.ctx))

	f.until(vacuuming)
	f.check(pub.Add(f.ctx, f.conn, slow))
	f.until(vacuuming)
	f.check(pub.Retain(f.ctx, f.conn, nil))
	f.wantPublished(pub)
}

func TestApplicationDoesNotQueueBehindAPublication(t *testing.T) {
	f := newFixture(t)
	f.exec("CREATE TABLE other (id int PRIMARY KEY)")
	f.check(pub.Add(f.ctx, f.conn, f.oid("other")))
	holder := f.begin("LOCK other IN SHARE UPDATE EXCLUSIVE MODE")

	waiter := f.connect()
	_, err := waiter.Exec(f.ctx, "SET deadlock_timeout = '1h'")
	f.check(err)
	waiting, retained := fmt.Sprintf("cardinality(pg_blocking_pids(%d)) > 0", waiter.PgConn().PID()), make(chan error, 1)
	go func() { retained <- pub.Retain(f.ctx, waiter, nil) }()
	f.until(func() bool { return f.holds(waiting) })

	// The table that is waited for takes reads and writes, and the one before it even DDL.
	f.exec("INSERT INTO other VALUES (1); SELECT FROM other FOR UPDATE; ALTER TABLE items ADD note text")
	if !f.holds(waiting) {
		t.Error("the application got through only once the wait had ended")
	}
	f.check(holder.Rollback(f.ctx))
	f.check(<-retained)
	f.wantPublished(pub)
}
