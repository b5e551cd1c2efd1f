package logical

import (
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"
)

func (f *fixture) wantPublished(p Publication, want ...string) {
	f.Helper()
	rows, _ := f.conn.Query(f.ctx, "SELECT tablename::text FROM pg_publication_tables WHERE pubname = $1 ORDER BY 1", p)
	got, err := pgx.CollectRows(rows, pgx.RowTo[string])
	f.check(err)
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		f.Errorf("published tables (-want +got):\n%s", diff)
	}
}

func TestOddNames(t *testing.T) {
	const (
		odd   = Publication(`It's "Odd", \ $$ %s é`)
		name  = `a.b "c" $$ %I`
		table = `"My Schema"."a.b ""c"" $$ %I"`
	)
	f := newFixture(t)
	f.exec(`CREATE SCHEMA "My Schema"; CREATE TABLE ` + table + ` (id int PRIMARY KEY)`)
	f.exec(`CREATE TABLE heir () INHERITS (` + table + `)`)
	f.check(odd.Create(f.ctx, f.conn))
	f.check(odd.Add(f.ctx, f.conn, f.oid(table)))
	f.wantPublished(odd, name)

	c := f.replicate()
	f.check(c.CreateSlot(f.ctx, f.slot))
	s, err := c.Start(f.ctx, f.slot, string(odd), 0)
	f.check(err)
	defer s.Close()
	f.exec("INSERT INTO items VALUES (1); INSERT INTO " + table + " VALUES (7)")
	if inserted, _ := f.catchUp(s); !cmp.Equal(inserted, []string{"7"}) {
		t.Errorf("streamed rows %v, want [7]", inserted)
	}

	f.check(odd.Add(f.ctx, f.conn, f.oid("items")))
	f.check(odd.Retain(f.ctx, f.conn, []uint32{f.oid("items")}))
	f.wantPublished(odd, "items")
	f.check(odd.Drop(f.ctx, f.conn))
	f.wantPublished(odd)
}

// The server is the oracle: Add must refuse just those tables whose updates fail
// once they are published regardless.
func TestAddRefusesWhatWouldBreakUpdates(t *testing.T) {
	f := newFixture(t)
	const partitioned = "(id int NOT NULL) PARTITION BY LIST (id); CREATE TABLE part PARTITION OF t DEFAULT"
	definitions := []string{
		"(id int)",
		"(id int PRIMARY KEY)",
		"(id int PRIMARY KEY DEFERRABLE)",
		"(id int NOT NULL UNIQUE)",
		"(id int); ALTER TABLE t REPLICA IDENTITY FULL",
		"(id int PRIMARY KEY); ALTER TABLE t REPLICA IDENTITY NOTHING",
		"(id int NOT NULL); CREATE UNIQUE INDEX i ON t (id); ALTER TABLE t REPLICA IDENTITY USING INDEX i",
		"(id int NOT NULL); CREATE UNIQUE INDEX i ON t (id); ALTER TABLE t REPLICA IDENTITY USING INDEX i; DROP INDEX i",
		"(id int, g int GENERATED ALWAYS AS (id) STORED PRIMARY KEY)",
		partitioned,
		partitioned + "; ALTER TABLE t REPLICA IDENTITY FULL",
		partitioned + "; ALTER TABLE t ADD PRIMARY KEY (id)",
	}
	if f.holds("current_setting('server_version_num')::int >= 180000") {
		definitions = append(definitions,
			"(id int PRIMARY KEY, g int GENERATED ALWAYS AS (id) VIRTUAL)",
			"(id int, g int GENERATED ALWAYS AS (id) VIRTUAL); ALTER TABLE t REPLICA IDENTITY FULL")
	}
	for _, definition := range definitions {
		f.exec("CREATE TABLE t " + definition + "; INSERT INTO t VALUES (1)")
		addErr := pub.Add(f.ctx, f.conn, f.oid("t"))
		if addErr != nil {
			if gap, ok := errors.AsType[*CoverError](addErr); !ok || !gap.Harms {
				t.Errorf("%s: Add gave %v", definition, addErr)
			}
			f.wantPublished(pub, "items")
			f.exec("ALTER PUBLICATION pub ADD TABLE t")
		}
		if _, err := f.conn.Exec(f.ctx, "UPDATE t SET id = 2"); (err == nil) != (addErr == nil) {
			t.Errorf("%s: Add gave %v, but UPDATE gave %v", definition, addErr, err)
		}
		f.exec("DROP TABLE t")
	}
	f.wantState(pub.Add(f.ctx, f.conn, 1), "42P01")
}

func TestPublicationGivesUpOnLocks(t *testing.T) {
	f := newFixture(t)
	f.exec("CREATE TABLE other (id int PRIMARY KEY)")
	f.begin("LOCK items, other")
	f.exec("SET deadlock_timeout = '10ms'")

	f.check(pub.Add(f.ctx, f.conn, f.oid("items")))
	f.wantState(pub.Add(f.ctx, f.conn, f.oid("other")), "55P03")
	f.wantState(pub.Retain(f.ctx, f.conn, nil), "55P03")
	if !f.holds("current_setting('lock_timeout') = '0'") {
		t.Error("lock_timeout leaked into the session")
	}
}

func TestExistingPublicationNeedsNoPrivilege(t *testing.T) {
	f := newFixture(t)
	items := f.oid("items")
	f.exec("SET ROLE pg_monitor")
	f.check(pub.Create(f.ctx, f.conn))
	f.check(pub.Add(f.ctx, f.conn, items))
	f.check(pub.Retain(f.ctx, f.conn, []uint32{items}))
}

func TestConcurrentIdenticalCalls(t *testing.T) {
	const p Publication = "raced"

	f := newFixture(t)
	items := f.oid("items")
	conns := []*pgx.Conn{f.connect(), f.connect(), f.connect(), f.connect()}
	race := func(call func(*pgx.Conn) error) {
		t.Helper()
		var group errgroup.Group
		for _, conn := range conns {
			group.Go(func() error { return call(conn) })
		}
		f.check(group.Wait())
	}
	for range 20 {
		race(func(conn *pgx.Conn) error { return p.Create(f.ctx, conn) })
		race(func(conn *pgx.Conn) error { return p.Add(f.ctx, conn, items) })
		f.wantPublished(p, "items")
		race(func(conn *pgx.Conn) error { return p.Retain(f.ctx, conn, nil) })
		f.wantPublished(p)
		race(func(conn *pgx.Conn) error { return p.Drop(f.ctx, conn) })
	}
	f.check(p.Retain(f.ctx, f.conn, nil))
}
