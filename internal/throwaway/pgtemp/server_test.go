package pgtemp

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// needsBinaries skips a test where the other packages' tests would use containers.
func needsBinaries(t *testing.T) {
	t.Helper()
	if _, err := Binaries(); errors.Is(err, errNotInstalled) {
		t.Skip(err)
	}
}

func wantStartError(t *testing.T, want string, settings ...string) {
	t.Helper()
	s, err := Start(t.Context(), settings...)
	if err == nil {
		check(t, s.Close())
	}
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error that mentions %s", err, want)
	}
}

func TestLifecycle(t *testing.T) {
	needsBinaries(t)
	ctx := t.Context()
	s, err := Start(ctx, "max_connections=77", "fsync=off")
	check(t, err)
	defer s.Close()
	url, err := s.CreateDatabase(ctx, "TEMPLATE template0")
	check(t, err)

	for _, mode := range []Mode{Fast, Immediate} {
		check(t, s.Shutdown(ctx, mode))
		check(t, s.Resume(ctx))

		conn, err := pgx.Connect(ctx, url)
		check(t, err)
		var got string
		check(t, conn.QueryRow(ctx, "SELECT current_setting('wal_level') || current_setting('max_connections')").Scan(&got))
		check(t, conn.Close(ctx))
		if got != "logical77" {
			t.Errorf("got settings %q, want logical77", got)
		}
	}
	if s.Resume(ctx) == nil {
		t.Error("resumed a running server")
	}

	check(t, s.Close())
	check(t, s.Close())
	if _, err := os.Stat(s.cluster.dir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("%s is left behind", s.cluster.dir)
	}
}

func TestFailureQuotesTheLog(t *testing.T) {
	needsBinaries(t)
	wantStartError(t, "no_such_setting", "no_such_setting=1")
}

func TestWrongBinaries(t *testing.T) {
	t.Setenv(binVariable, t.TempDir())
	wantStartError(t, binVariable)
}

func TestPrivateTempDirAsRoot(t *testing.T) {
	needsBinaries(t)
	if os.Geteuid() != 0 {
		t.Skip("only root runs the server as another user")
	}
	private := filepath.Join(t.TempDir(), "private")
	check(t, os.Mkdir(private, 0o700))
	t.Setenv("TMPDIR", private)
	wantStartError(t, "TMPDIR")
	check(t, os.Remove(private)) // fails unless empty
}

func TestNewestServer(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, program := range []string{"9.6/initdb", "9.6/postgres", "17/initdb", "17/postgres", "18/initdb"} {
		check(t, os.MkdirAll(filepath.Dir(program), 0o700))
		check(t, os.WriteFile(program, nil, 0o700))
	}
	if got := newestServer([]string{"*"}); got != "17" {
		t.Errorf("got %q, want 17", got)
	}
}
