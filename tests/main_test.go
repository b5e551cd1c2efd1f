package tests

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"os"
	"strconv"
	"sync"
	"testing"

	"go.uber.org/goleak"
	"golang.org/x/sync/errgroup"

	"github.com/pgrank/pgrank/internal/throwaway/pgtemp"
	_ "github.com/pgrank/pgrank/internal/throwaway/pgtemp/pgdocker"
	"github.com/pgrank/pgrank/tests/internal/replicator"
)

var (
	scratch string // a directory that lasts as long as the tests
	binary  replicator.Binary
	// Tests share these two servers. One that stops a server, changes its settings or holds a
	// writing transaction open, which stalls the creation of every slot, takes a privateServer.
	firstServer, secondServer *pgtemp.Server
	template                  *pgtemp.Template // of the private servers
	usedTemplate              sync.Map         // of the tests that have a server from it
	seed                      = rand.Uint64()
)

func TestMain(m *testing.M) {
	if err := runTests(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runTests(m *testing.M) (err error) {
	if text := os.Getenv("PGRANK_TEST_SEED"); text != "" {
		if seed, err = strconv.ParseUint(text, 10, 64); err != nil {
			return fmt.Errorf("read PGRANK_TEST_SEED: %w", err)
		}
	}
	if scratch, err = os.MkdirTemp("", "pgrank-tests-"); err != nil {
		return err
	}
	defer os.RemoveAll(scratch)

	ctx := context.Background()
	var group errgroup.Group
	group.Go(func() (err error) {
		binary, err = replicator.Build(ctx, scratch, replicator.RaceBuilt())
		return err
	})
	group.Go(func() (err error) {
		template, err = pgtemp.NewTemplate(ctx)
		return err
	})
	for _, server := range []**pgtemp.Server{&firstServer, &secondServer} {
		group.Go(func() (err error) {
			*server, err = pgtemp.Start(ctx, "fsync=off")
			return err
		})
	}
	if err = group.Wait(); err == nil && m.Run() != 0 {
		err = errors.New("tests failed")
	}
	for _, server := range []*pgtemp.Server{firstServer, secondServer} {
		if server != nil {
			err = errors.Join(err, server.Close())
		}
	}
	if err = errors.Join(err, template.Close()); err != nil {
		return err
	}
	return goleak.Find()
}

// newRand prints the seed, and returns a generator that depends only on it and the test's name.
func newRand(t *testing.T) *rand.Rand {
	t.Helper()
	t.Logf("PGRANK_TEST_SEED=%d", seed)
	name := fnv.New64a()
	name.Write([]byte(t.Name()))
	return rand.New(rand.NewPCG(seed, name.Sum64()))
}

// privateServer starts a server for one test. Each setting is "name=value".
func privateServer(t *testing.T, settings ...string) *pgtemp.Server {
	t.Helper()
	start := template.Start
	if _, used := usedTemplate.LoadOrStore(t, true); used { // two servers of one test must not look like copies
		start = pgtemp.Start
	}
	server, err := start(t.Context(), append([]string{"fsync=off"}, settings...)...)
	must(t, err)
	t.Cleanup(func() { must(t, server.Close()) })
	return server
}

// oldBinaries returns the directory of a PostgreSQL from before May 2025, or skips the test.
func oldBinaries(t *testing.T) string {
	t.Helper()
	needsLocalServer(t)
	bin := os.Getenv("PGRANK_TEST_OLD_PGBIN")
	if bin == "" {
		t.Skip("set PGRANK_TEST_OLD_PGBIN to the directory that holds initdb of a release from before May 2025, such as 17.4")
	}
	return bin
}

// serverFrom is privateServer with the programs of one directory.
func serverFrom(t *testing.T, bin string, settings ...string) *pgtemp.Server {
	t.Helper()
	server, err := pgtemp.StartFrom(t.Context(), bin, append([]string{"fsync=off"}, settings...)...)
	must(t, err)
	t.Cleanup(func() { must(t, server.Close()) })
	return server
}

// takesLong leaves a test out of the default run.
func takesLong(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("make test-all runs it")
	}
}

// needsLocalServer skips a test that uses a server's files or programs, or has one server connect to another.
func needsLocalServer(t *testing.T) {
	t.Helper()
	if pgtemp.InContainers() {
		t.Skip("the servers are in containers, apart from this machine's files and from each other: install PostgreSQL and unset PGRANK_TEST_DOCKER")
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
