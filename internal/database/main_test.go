package database

import (
	"context"
	"errors"
	"log"
	"testing"

	"github.com/jackc/pgx/v5"
	"go.uber.org/goleak"

	"github.com/pgrank/pgrank/internal/throwaway/pgtemp"
	_ "github.com/pgrank/pgrank/internal/throwaway/pgtemp/pgdocker"
)

var server *pgtemp.Server

func TestMain(m *testing.M) {
	var err error
	// The server's defaults are not those that we pin, and make pinRest change a setting.
	server, err = pgtemp.Start(context.Background(), "fsync=off", "datestyle=SQL,DMY", "timezone=Asia/Kolkata", "synchronous_commit=off")
	if err != nil {
		log.Fatal(err)
	}
	m.Run()
	if err := errors.Join(server.Close(), goleak.Find()); err != nil {
		log.Fatal(err)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func parse(t *testing.T, connString string) Address {
	t.Helper()
	address, err := Parse("source", connString)
	must(t, err)
	return address
}

func open(t *testing.T, connString string) *pgx.Conn {
	t.Helper()
	conn, err := parse(t, connString).Connect(t.Context())
	must(t, err)
	t.Cleanup(func() { Close(conn) })
	return conn
}

func expectSettings(t *testing.T, conn *pgx.Conn, settings map[string]string) {
	t.Helper()
	for name, want := range settings {
		var got string
		must(t, conn.QueryRow(t.Context(), `SELECT current_setting($1)`, name).Scan(&got))
		if got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
}
