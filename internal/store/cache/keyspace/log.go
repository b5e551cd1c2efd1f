package keyspace

import (
	"bytes"
	"context"
	"encoding/gob"
	"maps"
	"slices"
	"strconv"

	"github.com/redis/go-redis/v9"
)

// A step is a part of an update that writes each of its buckets once. Steps are applied in order.
//
// It is stored with gob, which goes by the names of the fields and has no tags. So the fields of step,
// write and [Row] must keep their names.
type step struct {
	Buckets int  // for the labels
	Veiled  bool // whether the labels say hidden
	Writes  map[int]*write
}

// A write is what a step does to one bucket.
type write struct {
	Reset bool  // it starts from nothing, and need not exist
	Rows  []Row // one with no value is deleted
}

func (s *step) write(bucket int) *write {
	if s.Writes == nil {
		s.Writes = make(map[int]*write)
	}
	if s.Writes[bucket] == nil {
		s.Writes[bucket] = new(write)
	}
	return s.Writes[bucket]
}

func (s *step) encode() []byte {
	var encoded bytes.Buffer
	_ = gob.NewEncoder(&encoded).Encode(s) // neither the type nor the buffer can fail
	return encoded.Bytes()
}

// logField is where in the header a step waits.
func logField(number uint64) string { return "step:" + strconv.FormatUint(number, 10) }

// finish applies the steps that are logged, of which the last may be at hand, and then tells readers.
func (w *Writer) finish(ctx context.Context, last *step) error {
	var pairs []any
	for number := w.state.Applied + 1; number <= w.state.Logged; number++ {
		s := last
		if number < w.state.Logged || last == nil {
			encoded, err := w.field(ctx, logField(number))
			if err != nil {
				return err
			} else if s = new(step); gob.NewDecoder(bytes.NewReader(encoded)).Decode(s) != nil {
				return ErrLost
			}
		}
		if err := w.apply(ctx, number, s); err != nil {
			return err
		}
		pairs = append(pairs, logField(number), "")
	}

	w.state.Applied = w.state.Logged
	w.learn(w.state.Buckets)
	pairs = append(pairs, "state", w.state.encode(), "buckets", w.state.Buckets)
	if !w.state.Partial {
		pairs = append(pairs, "settled", w.state.Applied, "as_of", w.state.AsOf.UnixMicro())
	}
	return w.setHeader(ctx, pairs...)
}

func (w *Writer) apply(ctx context.Context, number uint64, s *step) error {
	text, buckets := label{number, s.Buckets, s.Veiled}.String(), slices.Collect(maps.Keys(s.Writes))
	replies := make([]*redis.Cmd, len(buckets))
	err := w.pipeline(ctx, len(buckets), func(p redis.Pipeliner, i int) {
		write := s.Writes[buckets[i]]
		arguments := append(make([]any, 0, 2+2*len(write.Rows)), text, write.Reset)
		for _, row := range write.Rows {
			arguments = append(arguments, string(row.Field), row.Value)
		}
		replies[i] = bucketScript.EvalSha(ctx, p, []string{w.key(buckets[i])}, arguments...)
	})
	if err == nil && slices.ContainsFunc(replies, func(applied *redis.Cmd) bool { return applied.Val() != int64(1) }) {
		err = ErrLost
	}
	return err
}
