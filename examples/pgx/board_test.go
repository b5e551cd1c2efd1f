package main

import (
	"context"
	"errors"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/jackc/pgx/v5"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// begin returns a connection in a transaction. Closing it at the end of the test rolls that back.
func begin(t *testing.T) *pgx.Conn {
	address := os.Getenv("TEST_DATABASE_URL")
	if address == "" {
		t.Skip("set TEST_DATABASE_URL to an empty database")
	}
	db, err := pgx.Connect(t.Context(), address)
	must(t, err)
	t.Cleanup(func() { db.Close(context.Background()) })
	must(t, migrate(t.Context(), db, math.MaxInt))
	_, err = db.Exec(t.Context(), `BEGIN`)
	must(t, err)
	return db
}

func TestTiesShareARankAndTheBannedHaveNone(t *testing.T) {
	db := begin(t)
	_, err := db.Exec(t.Context(), `
		INSERT INTO players VALUES (1, 'ann', 5, false), (2, 'bob', 7, false), (3, 'cat', 7, false), (4, 'dan', 9, true);
		SELECT pgrank.refresh('board')`)
	must(t, err)

	got, err := page(t.Context(), db, 1)
	must(t, err)
	if want := []standing{{1, 2, 7, "bob"}, {1, 3, 7, "cat"}, {3, 1, 5, "ann"}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if _, err := standingOf(t.Context(), db, 4); !errors.Is(err, pgx.ErrNoRows) {
		t.Errorf("the banned player gave %v, want no row", err)
	}
}

func TestBoardStartsEmpty(t *testing.T) {
	if got, err := page(t.Context(), begin(t), 1); err != nil || len(got) > 0 {
		t.Errorf("got %v and %v, want an empty page", got, err)
	}
}
