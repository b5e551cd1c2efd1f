package main

import (
	"context"
	"encoding/binary"
	"fmt"

	"github.com/pgrank/pgrank/batches"
)

// snapshotBatch sizes a batch whose updates all have one time and diff, beside plainer forms of it.
func snapshotBatch(_ context.Context, l *lab) ([]result, error) {
	var builder batches.Builder
	for key := range uint32(l.rows) {
		builder.Add(binary.BigEndian.AppendUint32(nil, key), binary.BigEndian.AppendUint32(nil, l.random.Uint32()), 1, +1)
	}
	batch := builder.Build()
	plain, repeating := bytesEach(plainSize(batch, false), l.rows), bytesEach(plainSize(batch, true), l.rows)

	const peer = "the same with every (time, diff) and offset stored"
	return []result{
		{fmt.Sprintf("A snapshot batch of %s 4-byte keys and values, for each", count(l.rows)), peer,
			bytesEach(int64(batch.Size()), l.rows), plain, goal{least: 3, inverse: true}},
		{"The same with repeated offsets alone", peer, repeating, plain, goal{inverse: true}},
	}, nil
}

// plainSize is that of the batch's three levels with all their offsets spelled out, in 32 bits each. If
// repeating, a (time, diff) that equals the last one is left out.
func plainSize(b *batches.Batch, repeating bool) (size int64) {
	const offset, pair = 4, 16

	var lastTime batches.Time
	var lastDiff int64
	for c := b.Cursor(); c.HasKey(); c.StepKey() {
		size += int64(len(c.Key())) + 2*offset // where it ends, and where its values do
		for ; c.HasValue(); c.StepValue() {
			size += int64(len(c.Value())) + 2*offset
			for t, diff := range c.Pairs() {
				if !repeating || t != lastTime || diff != lastDiff {
					size += pair
				}
				lastTime, lastDiff = t, diff
			}
		}
	}
	return size
}
