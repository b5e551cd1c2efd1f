package proxy

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"go.uber.org/goleak"

	"github.com/pgrank/pgrank/internal/throwaway/pgtemp"
	_ "github.com/pgrank/pgrank/internal/throwaway/pgtemp/pgdocker"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func connect(t *testing.T, url string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	check(t, err)
	t.Cleanup(func() { conn.Close(context.Background()) })
	return conn
}

func TestProxy(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	server, err := pgtemp.Start(ctx, "fsync=off")
	check(t, err)
	defer server.Close()
	p, err := Start(server.URL("postgres"))
	check(t, err)
	defer p.Close()

	t.Run("a long message arrives whole", func(t *testing.T) {
		var got string
		check(t, connect(t, p.URL()).QueryRow(ctx, "SELECT repeat('abc', 100000)").Scan(&got))
		if got != strings.Repeat("abc", 100000) {
			t.Errorf("got %d bytes that differ from those sent", len(got))
		}
	})

	t.Run("a cut spares later connections", func(t *testing.T) {
		conn := connect(t, p.URL())
		p.Cut()
		if conn.Ping(ctx) == nil {
			t.Error("a connection outlasted the cut")
		}
		check(t, connect(t, p.URL()).Ping(ctx))
	})

	t.Run("a stall delays and loses nothing", func(t *testing.T) {
		conn, answered := connect(t, p.URL()), make(chan error)
		p.Stall()
		go func() { answered <- conn.Ping(ctx) }()
		if _, err := pgx.Connect(ctx, p.URL()+"&connect_timeout=1"); !pgconn.Timeout(err) {
			t.Errorf("got %v from a new connection, want a timeout", err)
		}
		select {
		case err := <-answered:
			t.Errorf("got an answer during the stall: %v", err)
			p.Resume()
		default:
			p.Resume()
			check(t, <-answered)
		}
	})

	t.Run("a commit outlasts its lost reply", func(t *testing.T) {
		create := func(sql string) error {
			return pgx.BeginFunc(ctx, connect(t, p.URL()), func(tx pgx.Tx) error {
				_, err := tx.Exec(ctx, sql)
				check(t, err)
				return nil
			})
		}
		lost := p.DropCommitReply()
		if create("CREATE TABLE unheard ()") == nil {
			t.Fatal("the reply arrived")
		}
		<-lost
		check(t, create("CREATE TABLE heard (LIKE unheard)"))
	})
}
