package failure_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgrank/pgrank/internal/admin/preflight"
	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/database/pinning"
	"github.com/pgrank/pgrank/internal/failure"
	"github.com/pgrank/pgrank/internal/source/scan"
	"github.com/pgrank/pgrank/internal/store/cache/keyspace"
	"github.com/pgrank/pgrank/internal/store/index"
	"github.com/pgrank/pgrank/internal/verify/reconcile"
	"github.com/pgrank/pgrank/logical"
	"github.com/pgrank/pgrank/sql"
)

func fromServer(code string) error { return &pgconn.PgError{Code: code, Message: "from a server"} }

func TestClasses(t *testing.T) {
	for class, errs := range map[failure.Class][]error{
		failure.Retry: {
			io.EOF, context.Canceled, scan.ErrMoved, catalog.ErrTaken, errors.New(catalog.ErrGap.Error()),
			fromServer("08006"), fromServer("25006"), fromServer("40P01"), fromServer("53100"), fromServer("55P03"), fromServer("55006"), fromServer("57P01"),
		},
		failure.Repair: {
			catalog.ErrGap, catalog.ErrTableChanged, fromServer("XX001"), fromServer("23505"),
			fmt.Errorf("%w: %w", reconcile.ErrUnreadable, fromServer("42P01")),
		},
		failure.Postpone: {keyspace.ErrLost, keyspace.ErrNoServer},
		failure.Fail: {
			sql.ErrNewer, index.ErrRowTooLarge, keyspace.ErrForeign, preflight.Problems{{}}, &logical.CoverError{}, &pinning.LostError{},
			fromServer("22012"), fromServer("42501"), fromServer("54000"), fromServer("08P01"), fromServer("XX000"),
		},
	} {
		for _, err := range errs {
			if got := failure.Of(fmt.Errorf("a step: %w", err)); got != class {
				t.Errorf("%v has the class %q, want %q", err, got, class)
			}
		}
	}
}

func TestWrappingKeepsTheTextAndTheCause(t *testing.T) {
	err := failure.Fail.Wrap(io.EOF)
	if err.Error() != io.EOF.Error() || !errors.Is(err, io.EOF) || errors.Is(err, failure.Repair) {
		t.Errorf("got %v", err)
	}
}
