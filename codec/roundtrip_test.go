package codec

import (
	"bytes"
	"errors"
	"maps"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// anyText is text of every form that has a way of its own, and near misses of each.
var anyText = rapid.OneOf(
	rapid.SampledFrom([]string{null, "", "t", "f", "-0", "-0.0", ".5", "1.2.3", "24:00:00", "2023-02-29", "0000-01-01"}),
	rapid.StringMatching(`-?[0-9]{1,20}(\.[0-9]{1,3})?`),
	rapid.StringMatching(`-?0\.0{0,32}[0-9]{1,3}`),
	rapid.StringMatching(`[0-2][0-9]:[0-6][0-9]:[0-6][0-9](\.[0-9]{0,7})?`),
	rapid.StringMatching(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{11}[0-9a-gA]`),
	rapid.StringMatching(`(the |cat|長野|県|é){0,9}`),
	rapid.String(),
	rapid.Map(rapid.SliceOf(rapid.Byte()), func(b []byte) string { return string(b) }),
	rapid.Custom(func(t *rapid.T) string {
		at := time.UnixMicro(rapid.Int64Range((firstSecond-1e8)*1e6, (endSecond+1e8)*1e6).Draw(t, "microseconds"))
		layouts := []string{time.DateOnly, "2006-01-02 BC", time.DateTime, "2006-01-02 15:04:05.999999", "2006-01-02 15:04:05.999999+00"}
		return at.UTC().Format(rapid.SampledFrom(layouts).Draw(t, "layout"))
	}),
)

func drawTable(t *rapid.T) (*Pattern, *rapid.Generator[Row]) {
	types := rapid.SliceOfN(rapid.SampledFrom(append(slices.Sorted(maps.Keys(builtIn)), "text", "uuid")), 1, 6).Draw(t, "types")
	p := tableOf(t, types...)
	// A small pool makes values repeat, within a column and across a row.
	pool := rapid.SampledFrom(rapid.SliceOfN(anyText, 1, 8).Draw(t, "pool"))
	return p, rapid.Map(rapid.SliceOfN(rapid.OneOf(pool, anyText), len(types), len(types)), func(cells []string) Row { return row(cells...) })
}

func TestAnyRowRoundTripsWhateverTheSample(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		described, rows := drawTable(t)
		sample := slices.Repeat(rapid.SliceOfN(rows, 0, 40).Draw(t, "sample"), rapid.IntRange(1, 20).Draw(t, "repeats"))
		writer := train(t, described, sample)
		reader := reread(t, writer)
		for _, r := range append(rapid.SliceOfN(rows, 10, 10).Draw(t, "unseen"), sample...) {
			roundTrip(t, writer, reader, r)
		}
	})
}

func TestTrainingIsRepeatable(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		described, rows := drawTable(t)
		sample := rapid.SliceOfN(rows, 30, 30).Draw(t, "sample")
		first := train(t, described, sample)
		retrained, err := first.Train(9, sample)
		must(t, err)
		second, err := retrained.WithVersion(first.Version())
		must(t, err)
		want, _ := first.MarshalJSON()
		if got, _ := second.MarshalJSON(); !bytes.Equal(got, want) {
			t.Fatalf("one sample gave\n%s\nand\n%s", want, got)
		}
	})
}

func TestValueOfTheWrongLengthIsRefused(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		described, rows := drawTable(t)
		p := train(t, described, rapid.SliceOfN(rows, 0, 20).Draw(t, "sample"))
		value := roundTrip(t, p, p, rows.Draw(t, "row"))
		padded := append(slices.Clone(value), 0)
		for size := range len(padded) + 1 {
			if _, err := p.Decode(nil, padded[:size]); size != len(value) && !errors.Is(err, ErrDamaged) {
				t.Fatalf("%d bytes of a value of %d gave the error %v", size, len(value), err)
			}
		}
	})
}

func TestValuesNameTheirVersion(t *testing.T) {
	described := mustParse(t, `{"format": 1, "key": ["id"], "columns": [{"name": "id", "type": "integer"}]}`)
	_, err := described.Append(nil, row("1"))
	wantError(t, err, "no version")

	other := train(t, described, nil)
	for version, size := range map[int]int{2: 1, 127: 1, 128: 2, maxVersion: 5} {
		p, err := other.WithVersion(version)
		must(t, err)
		value := roundTrip(t, p, p, row("1"))
		if got, err := Version(value); got != version || err != nil || len(value) != size {
			t.Errorf("version %d in %d bytes reads as %d, %v", version, len(value), got, err)
		}
		if _, err := other.Decode([]string{"1"}, value); !errors.Is(err, ErrVersion) {
			t.Errorf("another pattern gave the error %v", err)
		}
	}
	for _, value := range []string{"", "\x00", "\x80", "\xff\xff\xff\xff\x7f"} {
		if _, err := Version([]byte(value)); !errors.Is(err, ErrDamaged) {
			t.Errorf("%q gave the error %v", value, err)
		}
	}
}

func TestMisuse(t *testing.T) {
	p := mustParse(t, `{"format": 1, "version": 1, "key": ["id"], "columns": [{"name": "id", "type": "integer"}]}`)
	_, err := p.Train(1, nil)
	wantError(t, err, "already has version 1")
	_, err = p.Train(0, nil)
	wantError(t, err, "cannot have version 0")
	_, err = p.WithVersion(-1)
	wantError(t, err, "cannot have version -1")
	_, err = p.Train(2, make([]Row, maxSample+1))
	wantError(t, err, "at most 100000")
	_, err = p.Train(2, []Row{row("1", "2")})
	wantError(t, err, "a row has 2 cells")
	_, err = p.Append(nil, nil)
	wantError(t, err, "a row has 0 cells")
	_, err = p.Decode(nil, []byte{1})
	wantError(t, err, `one for each of ["id"]`)
}

// Fibonacci's numbers as weights, under as many of the heaviest as are allowed, make the deepest tree.
func TestDeepestCode(t *testing.T) {
	weights := []int{1, 1}
	for len(weights) < maxValues {
		weights = append(weights, min(maxWeight, weights[len(weights)-1]+weights[len(weights)-2]))
	}
	code := newPrefixCode(weights)
	var w bitWriter
	for choice := range weights {
		code.write(&w, choice)
	}
	r := bitReader{bytes: w.finish()}
	for choice := range weights {
		if got := code.read(&r); got != choice {
			t.Fatalf("choice %d, of %d bits, reads as %d", choice, code.words[choice].width, got)
		}
	}
}
