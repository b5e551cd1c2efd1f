package batches

import (
	"encoding/binary"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestBuild(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		first, second := genUpdates.Draw(t, "first"), genUpdates.Draw(t, "second")
		var builder Builder
		a := build(&builder, first)
		assertEqual(t, 0, builder.Size())
		b := build(&builder, second)
		// Checked last, to catch a batch that shares the builder's memory.
		checkBatch(t, consolidate(first, 0), a)
		checkBatch(t, consolidate(second, 0), b)
	})
}

func TestMerge(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := genUpdates.Draw(t, "a"), genUpdates.Draw(t, "b")
		frontier := Time(rapid.IntRange(0, 4).Draw(t, "frontier"))
		merged := Merge(build(new(Builder), a), build(new(Builder), b), frontier)
		checkBatch(t, consolidate(slices.Concat(a, b), frontier), merged)
	})
}

func TestCursorMoves(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		updates := genUpdates.Draw(t, "updates")
		c, rest := build(new(Builder), updates).Cursor(), consolidate(updates, 0)
		for range 8 {
			key := genKey.Draw(t, "key")
			if len(rest) > 0 && rapid.Bool().Draw(t, "step") {
				key = rest[0].Key + "\x00"
				c.StepKey()
			} else {
				c.StepValue() // Seeking rewinds this, even if the key stays.
				want := slices.ContainsFunc(rest, func(u update) bool { return u.Key == key })
				assertEqual(t, want, c.SeekKey([]byte(key)))
			}
			rest = slices.DeleteFunc(rest, func(u update) bool { return u.Key < key })
			assertEqual(t, len(rest) > 0, c.HasKey())
			assertEqual(t, len(rest) > 0, c.HasValue())
			if len(rest) > 0 {
				assertEqual(t, rest[0].Key, string(c.Key()))
				assertEqual(t, rest[0].Value, string(c.Value()))
			}
		}
	})
}

func TestAllStopsEarly(t *testing.T) {
	for u := range build(new(Builder), []update{{"k", "v", 1, 1}, {"k", "v", 2, 1}}).All() {
		assertEqual(t, 1, u.Time)
		break
	}
}

func TestRepeatedPairs(t *testing.T) {
	for _, test := range []struct {
		name     string
		a, b     []update
		frontier Time
		bounds   []int // of each value's run of pairs
	}{
		{
			name:   "the first value stores its pair",
			a:      []update{{"a", "x", 0, 1}},
			bounds: []int{1},
		},
		{
			name:   "within a key and across keys",
			a:      []update{{"a", "x", 5, 1}, {"a", "y", 5, 1}, {"b", "x", 5, 1}},
			bounds: []int{1, 1, 1},
		},
		{
			name:   "after a longer list",
			a:      []update{{"a", "x", 4, 1}, {"a", "x", 5, 1}, {"b", "x", 5, 1}},
			bounds: []int{2, 2},
		},
		{
			name:   "not at the start of a longer list",
			a:      []update{{"a", "x", 4, 1}, {"b", "x", 4, 1}, {"b", "x", 5, 1}},
			bounds: []int{1, 3},
		},
		{
			name:   "not with another diff",
			a:      []update{{"a", "x", 5, 1}, {"b", "x", 5, -1}},
			bounds: []int{1, 2},
		},
		{
			name:   "a merge comes between a pair and its repeat",
			a:      []update{{"a", "x", 5, 1}, {"c", "x", 5, 1}},
			b:      []update{{"b", "x", 6, 1}},
			bounds: []int{1, 2, 3},
		},
		{
			name:   "a merge cancels the pair that was repeated",
			a:      []update{{"a", "x", 5, 1}, {"b", "x", 5, 1}},
			b:      []update{{"a", "x", 5, -1}},
			bounds: []int{1},
		},
		{
			name:     "compaction makes repeats",
			a:        []update{{"a", "x", 5, 1}, {"c", "x", 5, 1}},
			b:        []update{{"b", "x", 6, 1}},
			frontier: 6,
			bounds:   []int{1, 1, 1},
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			batch := build(new(Builder), test.a)
			if test.b != nil {
				batch = Merge(batch, build(new(Builder), test.b), test.frontier)
			}
			assertEqual(t, test.bounds, bounds(&batch.pairRuns))
			checkBatch(t, consolidate(slices.Concat(test.a, test.b), test.frontier), batch)
		})
	}
}

func TestSnapshotIsSmall(t *testing.T) {
	const n = 10_000
	var builder Builder
	for i := range uint32(n) {
		word := binary.BigEndian.AppendUint32(nil, i)
		builder.Add(word, word, 7, 1)
	}
	// A key, a value and a pair, with an offset for each of the two upper levels.
	const plain = n * (4 + 4 + 16 + 2*4)
	size := builder.Build().Size()
	t.Logf("%d bytes, against %d stored plainly", size, plain)
	if 3*size > plain {
		t.Error("want at most a third")
	}
}
