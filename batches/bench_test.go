package batches

import (
	"encoding/binary"
	"math/rand/v2"
	"strconv"
	"testing"
)

// randomRows returns n rows of three short cells. The first is the key, drawn
// from the integers below keys.
func randomRows(n, keys int) [][]Cell {
	rng := rand.New(rand.NewPCG(1, 2))
	rows := make([][]Cell, n)
	for i := range rows {
		rows[i] = cells(strconv.Itoa(rng.IntN(keys)), strconv.Itoa(rng.IntN(100_000)), "eu-west")
	}
	return rows
}

func BenchmarkFolder(b *testing.B) {
	for _, bench := range []struct {
		name          string
		changes, keys int
	}{
		{"sparse", 400_000, 100_000_000},
		{"dense", 400_000, 1_000_000},
		{"hot", 400_000, 100},
		{"single", 1, 100},
	} {
		b.Run(bench.name, func(b *testing.B) {
			rows := randomRows(bench.changes, bench.keys)
			b.ReportAllocs()
			var f Folder
			for b.Loop() {
				for i, row := range rows {
					f.Update(Time(i), row[:1], row[:1], row)
				}
				f.Take()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(rows)), "ns/change")
		})
	}
}

func BenchmarkMerge(b *testing.B) {
	rng := rand.New(rand.NewPCG(1, 2))
	random := func(t Time) *Batch {
		var builder Builder
		for range 200_000 {
			kv := binary.BigEndian.AppendUint64(nil, rng.Uint64())
			builder.Add(kv[:4], kv[4:], t, 1)
		}
		return builder.Build()
	}
	x, y := random(1), random(2)
	b.ReportAllocs()
	for b.Loop() {
		Merge(x, y, 2)
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*(x.Updates()+y.Updates())), "ns/update")
}
