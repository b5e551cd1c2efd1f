package sql

import (
	"context"
	_ "embed" // for the tables
	"errors"
	"log"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"go.uber.org/goleak"

	"github.com/pgrank/pgrank/internal/throwaway/pgtemp"
	_ "github.com/pgrank/pgrank/internal/throwaway/pgtemp/pgdocker"
)

//go:embed testdata/tables.sql
var tables string

// The tests share one connection, so none is parallel. The server starts on first use.
var (
	server  *pgtemp.Server
	conn    *pgx.Conn
	connect = sync.OnceValue(func() (err error) {
		ctx := context.Background()
		if server, err = pgtemp.Start(ctx, "fsync=off"); err != nil {
			return err
		}
		url, err := server.CreateDatabase(ctx, "")
		if err != nil {
			return err
		}
		if conn, err = pgx.Connect(ctx, url); err != nil {
			return err
		}
		_, err = conn.Exec(ctx, Script()+";"+tables)
		return err
	})
)

func TestMain(m *testing.M) {
	m.Run()
	if conn != nil {
		_ = conn.Close(context.Background()) // the server is about to stop
	}
	if server != nil {
		if err := errors.Join(server.Close(), goleak.Find()); err != nil {
			log.Fatal(err)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A session is a transaction that is undone when its test ends.
type session struct {
	*testing.T
	tx pgx.Tx
}

func begin(t *testing.T) session {
	t.Helper()
	must(t, connect())
	tx, err := conn.Begin(t.Context())
	must(t, err)
	t.Cleanup(func() { must(t, tx.Rollback(context.Background())) })
	return session{t, tx}
}

func (s session) exec(statement string, args ...any) {
	s.Helper()
	_, err := s.tx.Exec(s.Context(), statement, args...)
	must(s.T, err)
}

func value[T any](s session, query string, args ...any) (v T) {
	s.Helper()
	if err := s.tx.QueryRow(s.Context(), query, args...).Scan(&v); err != nil {
		s.Fatalf("%s with %q: %v", query, args, err)
	}
	return v
}

// failure runs a statement that must fail, and leaves the transaction usable.
func (s session) failure(statement string, args ...any) *pgconn.PgError {
	s.Helper()
	err := pgx.BeginFunc(s.Context(), s.tx, func(tx pgx.Tx) error {
		_, err := tx.Exec(s.Context(), statement, args...)
		return err
	})
	failed, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		s.Fatalf("%s with %q: got %v, want an error from the server", statement, args, err)
	}
	return failed
}

// A refusal is an error's SQLSTATE, a part of its message and a part of its hint.
type refusal struct{ code, cause, fix string }

func (s session) expectRefusal(want refusal, statement string, args ...any) {
	s.Helper()
	got := s.failure(statement, args...)
	if got.Code != want.code || !strings.Contains(got.Message, want.cause) || !strings.Contains(got.Hint, want.fix) {
		s.Errorf("%q: got %q, want %q", args, refusal{got.Code, got.Message, got.Hint}, want)
	}
}
