package batches

import (
	"cmp"
	"flag"
	"os"
	"slices"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"
)

// TestMain fixes the seed of the property tests. Pass -rapid.seed=0 for a
// random one.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func assertEqual[T any](t rapid.TB, want, got T) {
	t.Helper()
	if diff := gocmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("(-want +got):\n%s", diff)
	}
}

// update is a comparable Update.
type update struct {
	Key, Value string
	Time       Time
	Diff       int64
}

// consolidate is the plain, slow meaning of Build and Merge.
func consolidate(updates []update, frontier Time) []update {
	sums := map[update]int64{}
	for _, u := range updates {
		sums[update{u.Key, u.Value, max(u.Time, frontier), 0}] += u.Diff
	}
	var out []update
	for u, sum := range sums {
		if sum != 0 {
			out = append(out, update{u.Key, u.Value, u.Time, sum})
		}
	}
	slices.SortFunc(out, func(a, b update) int {
		return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Value, b.Value), cmp.Compare(a.Time, b.Time))
	})
	return out
}

func build(b *Builder, updates []update) *Batch {
	for _, u := range updates {
		b.Add([]byte(u.Key), []byte(u.Value), u.Time, u.Diff)
	}
	return b.Build()
}

// checkBatch compares a batch with consolidated updates, and recounts its levels.
func checkBatch(t rapid.TB, want []update, b *Batch) {
	t.Helper()
	var got []update
	for u := range b.All() {
		got = append(got, update{string(u.Key), string(u.Value), u.Time, u.Diff})
	}
	if !slices.Equal(want, got) {
		t.Fatalf("updates (-want +got):\n%s", gocmp.Diff(want, got))
	}

	sameValue := func(i, j int) bool {
		return i >= 0 && j < len(want) && want[i].Key == want[j].Key && want[i].Value == want[j].Value
	}
	var keys, values, pairs int
	for i, u := range want {
		if i == 0 || u.Key != want[i-1].Key {
			keys++
		}
		if !sameValue(i-1, i) {
			values++
		}
		alone := !sameValue(i-1, i) && !sameValue(i, i+1)
		if i == 0 || !alone || u.Time != want[i-1].Time || u.Diff != want[i-1].Diff {
			pairs++
		}
	}
	type counts struct{ Keys, Values, Pairs, Updates int }
	assertEqual(t, counts{keys, values, pairs, len(want)}, counts{b.keys.len(), b.values.len(), len(b.pairs), b.Updates()})
}

// genKey draws from few keys, so that they collide. Some differ only in
// trailing zeros, and some only after the prefix that sorting caches.
var genKey = rapid.Custom(func(t *rapid.T) string {
	return rapid.SampledFrom([]string{"", "a", "1234567", "12345678"}).Draw(t, "stem") +
		rapid.StringOfN(rapid.SampledFrom([]rune{0, 'a', 'é'}), 0, 2, -1).Draw(t, "ending")
})

var genUpdate = rapid.Custom(func(t *rapid.T) update {
	return update{
		Key:   genKey.Draw(t, "key"),
		Value: rapid.SampledFrom([]string{"", "x", "xy"}).Draw(t, "value"),
		Time:  Time(rapid.IntRange(0, 3).Draw(t, "time")),
		Diff:  rapid.Int64Range(-2, 2).Draw(t, "diff"),
	}
})

// genUpdates draws lists on both sides of the length where sorting changes method.
var genUpdates = rapid.OneOf(rapid.SliceOf(genUpdate), rapid.SliceOfN(genUpdate, minRadixSort, -1))
