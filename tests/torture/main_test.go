package torture

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"math/rand/v2"
	"os"
	"strconv"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/pgrank/pgrank/tests/internal/replicator"
)

var (
	faultCount = flag.Int("faults", 2*len(faults), "how many faults to inflict")
	seedText   = flag.String("seed", os.Getenv("PGRANK_TEST_SEED"), "the seed (default $PGRANK_TEST_SEED, or else a random one)")
)

// patience bounds every wait. Only a failing run uses it up.
const patience = 2 * time.Minute

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestTorture(t *testing.T) {
	if testing.Short() {
		t.Skip("make test-all runs it")
	}
	seed, err := strconv.ParseUint(cmp.Or(*seedText, strconv.FormatUint(rand.Uint64(), 10)), 10, 64)
	if err != nil {
		t.Fatalf("read the seed: %v", err)
	}
	if *faultCount < 4 {
		t.Fatal("-faults must be at least 4, for one during a build and one after it in each placement")
	}
	t.Logf("-seed %d -faults %d", seed, *faultCount)
	binary, err := replicator.Build(t.Context(), t.TempDir(), replicator.RaceBuilt())
	if err != nil {
		t.Fatal(err)
	}
	released, err := replicator.BuildReleased(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for i, placement := range []string{"together", "apart"} {
		t.Run(placement, func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, uint64(i)))
			newRun(t, binary, placement == "apart").torture(random, released, (*faultCount+i)/2)
		})
	}
}

// A run is one installation under torture. Its methods fail the test on any error, so they belong
// to the test's own goroutine.
type run struct {
	t    *testing.T
	ctx  context.Context // ends, with the reason, when a writer or a reader finds something wrong
	fail context.CancelCauseFunc

	source, target *server // which may be one
	binary         replicator.Binary
	daemons        daemons
	indexes        roster
	cache          profiles
	load           load
}

func newRun(t *testing.T, binary replicator.Binary, apart bool) *run {
	r := &run{t: t, binary: binary}
	r.ctx, r.fail = context.WithCancelCause(t.Context())
	r.source = r.newServer()
	if r.target = r.source; apart {
		r.target = r.newServer()
	}
	r.startRedis()
	return r
}

const oneVersionEach = `
	SELECT bool_and((SELECT array_agg(DISTINCT v) FROM pgrank.objects(pgrank.public_name(i.name)) o, pgrank.owning_version(o.name) v WHERE v > 0)
	                = ARRAY[pgrank.version_number(i.layout)])
	FROM pgrank.indexes i`

const releasedStorageServes = `SELECT bool_or(pgrank.storage_format(layout) = 1) FROM pgrank.indexes`

const renewalUnderWay = `
	SELECT EXISTS (SELECT FROM pgrank.consumers old JOIN pgrank.consumers new ON new.layout #>> '{version, replaces}' = old.name
	               WHERE pgrank.storage_format(old.layout) = 1)`

func (r *run) torture(random *rand.Rand, released replicator.Binary, count int) {
	plan := newPlan(random, count)
	r.setUpGame(released)
	r.startLoad(random)
	r.t.Cleanup(r.killDaemons)

	duringBuilds, duringRenewal := 0, 0
	for i, s := range plan {
		r.staff(s)
		r.await(s)
		building := s.moment != atOnce && r.building() // the last fault may have left a dead build's slot
		if building {
			duringBuilds++
		}
		if r.holds(r.target, renewalUnderWay) {
			duringRenewal++
		}
		r.t.Logf("%s fault %d: %s (daemons: %d, building: %t)", time.Now().Format("15:04:05.000"), i+1, s, len(r.daemons.running), building)
		s.inflict(r, s)
		r.watch()
	}

	r.staff(plan[count-1]) // whose fault may have killed the only daemon
	r.awaitBuilds()
	r.atRest(func() {
		r.compare(r.indexes.all, 1)
		r.compareCache()
	})
	r.stopLoad()
	r.until("the temporary slots to go", func() bool { return !r.holds(r.source, temporarySlotExists) })
	r.until("the replaced versions to go", func() bool { return r.holds(r.target, oneVersionEach) })
	r.command("reconcile") // which audits the trees and the groups, and repairs nothing
	r.watch()
	r.stopDaemons()

	commits, reads := r.load.commits.Load(), r.load.reads.Load()
	r.t.Logf("survived %d faults, %d of them during builds; %d indexes built, %d replaced, %d commits, %d reads checked",
		count, duringBuilds, r.indexes.created, r.indexes.replaced, commits, reads)
	r.t.Logf("%d faults came while the index that the release stored was being replaced", duringRenewal)
	if r.holds(r.target, releasedStorageServes) {
		r.t.Error("that index was never replaced")
	} else if duringRenewal == 0 && count >= 100 {
		r.t.Error("a long run must have some")
	}
	lanes := r.logged("in a lane of its own")
	r.t.Logf("an index was given a lane of its own %d times, and caught up from the WAL %d times", lanes, r.logged("will catch up from the WAL"))
	if lanes == 0 && count >= 10 {
		r.t.Error("the slow index never fell behind")
	}
	r.t.Logf("the cache was compared %d times, and read %d times; it went stale %s",
		r.cache.comparisons, r.cache.reads.Load(), value[string](r, r.target, refillsSQL))
	if duringBuilds == 0 || duringBuilds == count || commits < 5*int64(count) || reads < 2*int64(count) || r.cache.reads.Load() < int64(count) {
		r.t.Error("that proves too little: want faults both during and between builds, and for each 5 commits, 2 reads of an index and 1 of the cache")
	}
}

// watch fails the test if anything has gone wrong that must never happen.
func (r *run) watch() {
	r.t.Helper()
	r.must(context.Cause(r.ctx))
	r.watchDaemons()
	if detours := value[string](r, r.target, detoursSQL); detours != "" {
		r.t.Fatalf("an index needed a repair, or the cache failed:\n%s", detours)
	}
}

// until waits for something that can only be polled. Both servers must be up.
func (r *run) until(what string, holds func() bool) {
	r.t.Helper()
	defer r.load.eased.Store(false)
	for start := time.Now(); !holds(); r.sleep(min(time.Since(start)/8+time.Millisecond, 25*time.Millisecond)) {
		r.watch()
		r.load.eased.Store(time.Since(start) > 5*time.Second)
		if time.Since(start) > patience {
			r.t.Fatalf("gave up waiting for %s\n%s\n%s", what, r.sessions(), r.stacks())
		}
	}
}

func (r *run) sleep(d time.Duration) {
	r.t.Helper()
	r.must(sleep(r.ctx, d))
}

// must prefers the reason why the run has ended, of which err is then a mere symptom.
func (r *run) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(cmp.Or(context.Cause(r.ctx), err))
	}
}

// command runs a command that must succeed, on links that are never broken.
func (r *run) command(args ...string) {
	r.t.Helper()
	ctx, cancel := context.WithTimeout(r.ctx, patience)
	defer cancel()
	result, err := r.binary.With("PGRANK_SOURCE="+r.source.url, "PGRANK_TARGET="+r.target.url).Run(ctx, args...)
	if err != nil || result.Code != 0 {
		r.t.Fatalf("replicator %q: exit code %d (error: %v)\n%s%s", args, result.Code, errors.Join(err, context.Cause(r.ctx)), result.Stdout, result.Stderr)
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
