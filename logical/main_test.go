package logical

import (
	"context"
	"errors"
	"log"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"go.uber.org/goleak"

	"github.com/pgrank/pgrank/internal/throwaway/pgtemp"
	_ "github.com/pgrank/pgrank/internal/throwaway/pgtemp/pgdocker"
)

// patience bounds every test, so that a wait for what never happens fails.
const patience = 30 * time.Second

var server *pgtemp.Server

func TestMain(m *testing.M) {
	var err error
	server, err = pgtemp.Start(context.Background(), "fsync=off", "max_prepared_transactions=1")
	if err != nil {
		log.Fatal(err)
	}
	m.Run()
	if err := errors.Join(server.Close(), goleak.Find()); err != nil {
		log.Fatal(err)
	}
}

// A fixture is a fresh database in which the publication pub holds the table
// items.
type fixture struct {
	*testing.T
	ctx    context.Context
	config *pgx.ConnConfig
	conn   *pgx.Conn
	slot   string // a name that no other test uses
}

const pub Publication = "pub"

func newFixture(t *testing.T) *fixture { return newFixtureOn(t, server) }

// newFixtureOn puts the options after the database's name in CREATE DATABASE.
func newFixtureOn(t *testing.T, server *pgtemp.Server, options ...string) *fixture {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	f := &fixture{T: t, ctx: ctx}

	url, err := server.CreateDatabase(ctx, strings.Join(options, " "))
	f.check(err)
	f.config, err = pgx.ParseConfig(url)
	f.check(err)
	f.slot = "1_" + f.config.Database // a leading digit needs quoting
	f.conn = f.connect()
	f.exec("CREATE TABLE items (id serial PRIMARY KEY)")
	f.check(pub.Create(ctx, f.conn))
	f.check(pub.Add(ctx, f.conn, f.oid("items")))
	return f
}

func (f *fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) wantState(err error, code string) {
	f.Helper()
	if sqlState(err) != code {
		f.Fatalf("got error %v, want SQLSTATE %s", err, code)
	}
}

func (f *fixture) connect() *pgx.Conn {
	f.Helper()
	conn, err := pgx.ConnectConfig(f.ctx, f.config)
	f.check(err)
	f.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

// begin leaves a transaction open in another session, after running sql in it.
func (f *fixture) begin(sql string) pgx.Tx {
	f.Helper()
	tx, err := f.connect().Begin(f.ctx)
	f.check(err)
	_, err = tx.Exec(f.ctx, sql)
	f.check(err)
	return tx
}

func (f *fixture) exec(sql string) {
	f.Helper()
	_, err := f.conn.Exec(f.ctx, sql)
	f.check(err)
}

func (f *fixture) oid(table string) (oid uint32) {
	f.Helper()
	f.check(f.conn.QueryRow(f.ctx, "SELECT $1::text::regclass::oid", table).Scan(&oid))
	return oid
}

func (f *fixture) holds(condition string) (holds bool) {
	f.Helper()
	f.check(f.conn.QueryRow(f.ctx, "SELECT coalesce(("+condition+"), false)").Scan(&holds))
	return holds
}

// until polls. A query in done fails the test once its patience has run out.
func (f *fixture) until(done func() bool) {
	for !done() {
		time.Sleep(5 * time.Millisecond)
	}
}

func (f *fixture) replicate() *Conn { return f.replicateWith(&f.config.Config) }

func (f *fixture) replicateWith(config *pgconn.Config) *Conn {
	f.Helper()
	c, err := Connect(f.ctx, config)
	f.check(err)
	f.Cleanup(c.Close)
	return c
}

// stream creates the fixture's slot and streams it.
func (f *fixture) stream(ctx context.Context, c *Conn) *Stream {
	f.Helper()
	f.check(c.CreateSlot(f.ctx, f.slot))
	s, err := c.Start(ctx, f.slot, string(pub), 0)
	f.check(err)
	f.Cleanup(s.Close)
	return s
}

func (f *fixture) slotState() Slot {
	f.Helper()
	slot, found, err := FindSlot(f.ctx, f.conn, f.slot)
	f.check(err)
	if !found {
		f.Fatalf("slot %s is missing", f.slot)
	}
	return slot
}

// catchUp reads s up to a new mark. It returns the first column of each row
// inserted, and the end of the mark's transaction.
func (f *fixture) catchUp(s *Stream) (inserted []string, end LSN) {
	f.Helper()
	mark, err := Mark(f.ctx, f.conn)
	f.check(err)
	var prefix string
	for end < mark {
		event, err := s.Next()
		f.check(err)
		if event.Data == nil {
			continue
		}
		message, err := pglogrepl.Parse(event.Data)
		f.check(err)
		switch message := message.(type) {
		case *pglogrepl.InsertMessage:
			inserted = append(inserted, string(message.Tuple.Columns[0].Data))
		case *pglogrepl.LogicalDecodingMessage:
			prefix = message.Prefix
		case *pglogrepl.CommitMessage:
			end = message.TransactionEndLSN
		}
	}
	if prefix != MarkPrefix {
		f.Errorf("the last message has the prefix %q, want %q", prefix, MarkPrefix)
	}
	return inserted, end
}

// drain reads s until it fails.
func drain(s *Stream) error {
	for {
		if _, err := s.Next(); err != nil {
			return err
		}
	}
}
