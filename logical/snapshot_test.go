package logical

import (
	"slices"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"
)

func TestSnapshotMeetsStream(t *testing.T) {
	f := newFixture(t)
	ids := func(conn *pgx.Conn) []string {
		rows, _ := conn.Query(f.ctx, "SELECT id::text FROM items")
		ids, err := pgx.CollectRows(rows, pgx.RowTo[string])
		f.check(err)
		return ids
	}
	awaitWrites := func() {
		n := len(ids(f.conn))
		f.until(func() bool { return len(ids(f.conn)) > n+100 })
	}

	var writers errgroup.Group
	var stop atomic.Bool
	for range 4 {
		conn := f.connect()
		writers.Go(func() (err error) {
			for err == nil && !stop.Load() {
				_, err = conn.Exec(f.ctx, "INSERT INTO items DEFAULT VALUES; INSERT INTO items DEFAULT VALUES")
			}
			return err
		})
	}
	awaitWrites()
	c := f.replicate()
	snapshot, err := c.CreateSnapshot(f.ctx, f.slot)
	f.check(err)
	awaitWrites()
	stop.Store(true)
	f.check(writers.Wait())

	tx, err := snapshot.Begin(f.ctx, f.connect())
	f.check(err)
	s, err := c.Start(f.ctx, f.slot, string(pub), snapshot.LSN)
	f.check(err)
	defer s.Close()

	copied := ids(tx.Conn())
	streamed, _ := f.catchUp(s)
	if len(copied) == 0 || len(streamed) == 0 {
		t.Fatalf("copied %d rows and streamed %d, want some of each", len(copied), len(streamed))
	}
	got, want := slices.Concat(copied, streamed), ids(f.conn)
	slices.Sort(got)
	slices.Sort(want)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("snapshot and stream (-want +got):\n%s", diff)
	}

	if _, err := snapshot.Begin(f.ctx, f.conn); err == nil {
		t.Error("imported a snapshot after its connection's next command")
	}
	s.Close()
	_, found, err := FindSlot(f.ctx, f.conn, f.slot)
	f.check(err)
	if found {
		t.Error("the temporary slot outlived Close")
	}
}
