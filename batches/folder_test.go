package batches

import (
	"maps"
	"runtime"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"
)

// A table maps a key of one cell to its row.
type table map[string][]string

// apply returns the table after changes, which it checks on the way.
func (before table) apply(t rapid.TB, changes *Changes) table {
	if changes.Truncated() {
		before = table{}
	}
	after := maps.Clone(before)
	var keys []string
	for c := range changes.All() {
		keys = append(keys, string(AppendCells(nil, c.Key)))
		key := spell(c.Key)[0]
		if _, stored := before[key]; stored != c.Retracts || !stored && c.Row == nil {
			t.Fatalf("key %q: stored is %t, but the change is %+v", key, stored, c)
		}
		if hasCarried(c.Row) != (c.Origin != nil) {
			t.Fatalf("key %q: row %q has origin %q", key, spell(c.Row), spell(c.Origin))
		}
		delete(after, key)
		switch {
		case c.Origin != nil:
			after[key] = resolve(spell(c.Row), before[spell(c.Origin)[0]])
		case c.Row != nil:
			after[key] = spell(c.Row)
		}
	}
	if !slices.Equal(keys, slices.Compact(slices.Sorted(slices.Values(keys)))) {
		t.Fatalf("keys do not ascend: %q", keys)
	}
	assertEqual(t, len(keys), changes.Len())
	if n := len(changes.batch.pairs); n > 2 {
		t.Fatalf("a compacted batch stores %d pairs", n)
	}
	return after
}

func resolve(row, prior []string) []string {
	row = slices.Clone(row)
	for i := range row {
		if row[i] == carried {
			row[i] = prior[i]
		}
	}
	return row
}

// A history makes the same changes to a plain table and to a Folder.
type history struct {
	folder        Folder
	now           Time
	source, taken table
	folded        bool // since the last take
}

func (h *history) key(t *rapid.T, present bool) string {
	keys := slices.DeleteFunc([]string{"", "1", "2", "3", "10", "1234567a", "1234567b", null}, func(key string) bool {
		_, ok := h.source[key]
		return ok != present
	})
	if len(keys) == 0 {
		t.Skip("no such key")
	}
	return rapid.SampledFrom(keys).Draw(t, "key")
}

func drawRow(t *rapid.T, extra ...string) []string {
	return rapid.SliceOfN(rapid.SampledFrom(append(extra, "a", "bb", "", null)), 3, 3).Draw(t, "row")
}

func (h *history) tick(t *rapid.T) Time {
	h.now += Time(rapid.IntRange(0, 1).Draw(t, "elapsed"))
	h.folded = true
	return h.now
}

func (h *history) insert(t *rapid.T) {
	key, row := h.key(t, false), drawRow(t)
	h.folder.Insert(h.tick(t), cells(key), cells(row...))
	h.source[key] = row
}

func (h *history) update(t *rapid.T, from, to string) {
	row := drawRow(t, carried, carried)
	given := cells(row...)
	h.folder.Update(h.tick(t), cells(from), cells(to), given)
	if !slices.Equal(row, spell(given)) {
		t.Fatalf("Update changed its row from %q to %q", row, spell(given))
	}
	for _, c := range given {
		clear(c.Text) // The folder must have made its own copy.
	}
	row = resolve(row, h.source[from])
	delete(h.source, from)
	h.source[to] = row
}

func (h *history) swap(t *rapid.T) {
	a, b := h.key(t, true), h.key(t, true)
	h.update(t, a, "spare")
	if a != b {
		h.update(t, b, a)
	}
	h.update(t, "spare", b)
}

func (h *history) delete(t *rapid.T) {
	key := h.key(t, true)
	h.folder.Delete(h.tick(t), cells(key))
	delete(h.source, key)
}

func (h *history) truncate(t *rapid.T) {
	h.tick(t)
	h.folder.Truncate()
	clear(h.source)
}

func (h *history) take(t *rapid.T) {
	h.taken = h.taken.apply(t, h.folder.Take())
	h.folded = false
	assertEqual(t, h.source, h.taken)
}

// rarely thins out an action that would otherwise keep batches short.
func rarely(action func(*rapid.T), oneIn int) func(*rapid.T) {
	return func(t *rapid.T) {
		if rapid.IntRange(1, oneIn).Draw(t, "die") == oneIn {
			action(t)
		}
	}
}

func TestFolderAgainstTable(t *testing.T) {
	for _, minSeal := range []int{1, 500, defaultMinSeal} {
		t.Run(strconv.Itoa(minSeal), rapid.MakeCheck(func(t *rapid.T) {
			stored := table{"1": {"p", "q", "r"}, "2": {"s", "t", "u"}, "10": {"v", "w", "x"}}
			h := history{folder: Folder{minSeal: minSeal}, source: maps.Clone(stored), taken: stored}
			t.Repeat(map[string]func(*rapid.T){
				"insert":   h.insert,
				"update":   func(t *rapid.T) { key := h.key(t, true); h.update(t, key, key) },
				"move":     func(t *rapid.T) { h.update(t, h.key(t, true), h.key(t, false)) },
				"swap":     h.swap,
				"delete":   h.delete,
				"take":     rarely(h.take, 3),
				"truncate": rarely(h.truncate, 8),
				"": func(t *rapid.T) {
					if size := h.folder.Size(); h.folded != (size > 0) {
						t.Fatalf("folded is %t, but Size is %d", h.folded, size)
					}
				},
			})
			h.take(t)
		}))
	}
}

func TestHotKeyComesOutOnce(t *testing.T) {
	f := Folder{minSeal: 1 << 10}
	key := cells("7")
	for i := range 1000 {
		f.Update(Time(i), key, key, cells(strconv.Itoa(i), carried))
		if f.Size() > 8<<10 {
			t.Fatalf("%d changes of one key take %d bytes", i+1, f.Size())
		}
	}
	changes := f.Take()
	assertEqual(t, 1, changes.Len())
	for c := range changes.All() {
		assertEqual(t, Change{Key: key, Retracts: true, Row: cells("999", carried), Origin: key}, c)
	}
}

func TestRowWithoutCellsIsNotADelete(t *testing.T) {
	var f Folder
	f.Insert(1, cells("7"), nil)
	assertEqual(t, table{"7": {}}, table{}.apply(t, f.Take()))
}

func TestFolderAtScale(t *testing.T) {
	rows := randomRows(50_000, 40_000)
	before, want := table{}, table{}
	for _, row := range rows {
		before[string(row[0].Text)] = nil
		want[string(row[0].Text)] = spell(row)
	}

	var f Folder
	start := readHeap()
	for i, row := range rows {
		f.Update(Time(i), row[:1], row[:1], row)
	}
	end := readHeap()
	runtime.KeepAlive(rows)

	if held := int(end.HeapAlloc - start.HeapAlloc); f.Size() < held*9/10 || f.Size() > held*11/10 {
		t.Errorf("Size is %d, but the heap grew by %d", f.Size(), held)
	}
	if n := int(end.Mallocs - start.Mallocs); n > len(rows)/10 {
		t.Errorf("%d allocations for %d changes", n, len(rows))
	}
	if !maps.EqualFunc(want, before.apply(t, f.Take()), slices.Equal) {
		t.Error("the changes lead to the wrong table")
	}
}

func readHeap() (stats runtime.MemStats) {
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats
}
