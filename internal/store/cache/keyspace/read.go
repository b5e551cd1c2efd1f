package keyspace

import (
	"context"

	"github.com/redis/go-redis/v9"
)

// A Finding is what a bucket holds under one field.
type Finding struct {
	Value []byte // nil for no row
	Lost  bool   // the bucket is gone, so nothing is known
	// HiddenUntil is the step that must have been settled, before the fetch, for this to be a committed state.
	HiddenUntil uint64
}

// Fetch looks the fields up, in one round trip unless their buckets have been split.
func (g *Generation) Fetch(ctx context.Context, fields []Field) ([]Finding, error) {
	findings, pending := make([]Finding, len(fields)), make([]int, len(fields))
	for i := range pending {
		pending[i] = i
	}
	for len(pending) > 0 {
		n, replies := int(g.buckets.Load()), make([]*redis.SliceCmd, len(pending))
		err := g.pipeline(ctx, len(pending), func(p redis.Pipeliner, i int) {
			field := fields[pending[i]]
			replies[i] = p.HMGet(ctx, g.key(field.bucket(n)), labelField, string(field))
		})
		if err != nil {
			return nil, err
		}

		var moved []int
		for r, i := range pending {
			text, _ := replies[r].Val()[0].(string)
			l, ok := parseLabel(text)
			if !ok {
				findings[i].Lost = true
				continue
			}
			g.learn(l.buckets)
			if fields[i].bucket(max(n, l.buckets)) != fields[i].bucket(n) {
				moved = append(moved, i)
				continue
			}
			if value, found := replies[r].Val()[1].(string); found && fields[i] != labelField {
				findings[i].Value = []byte(value)
			}
			if l.hidden {
				findings[i].HiddenUntil = l.step
			}
		}
		pending = moved
	}
	return findings, nil
}

// A Row is a packed one.
type Row struct {
	Field Field
	Value []byte
}

// Walk visits every row, about a megabyte at a time. It passes over lost buckets, and counts them.
// A row that is written meanwhile may be left out, or visited twice.
func (g *Generation) Walk(ctx context.Context, visit func([]Row) error) (lost int, _ error) {
	var stride Stride
	for first := 0; first < int(g.buckets.Load()); {
		last := min(first+stride.Len(), int(g.buckets.Load()))
		rows, missing, err := g.readBuckets(ctx, first, last, &stride)
		if err == nil {
			err = visit(rows)
		}
		if err != nil {
			return 0, err
		}
		first, lost = last, lost+missing
	}
	return lost, nil
}

// readBuckets returns the rows that a reader can find in the buckets from first up to last.
func (g *Generation) readBuckets(ctx context.Context, first, last int, stride *Stride) (rows []Row, lost int, _ error) {
	replies := make([]*redis.MapStringStringCmd, last-first)
	if err := g.pipeline(ctx, len(replies), func(p redis.Pipeliner, i int) { replies[i] = p.HGetAll(ctx, g.key(first+i)) }); err != nil {
		return nil, 0, err
	}
	bytes := 0
	for i, reply := range replies {
		l, ok := parseLabel(reply.Val()[labelField])
		if !ok {
			lost++
			continue
		}
		g.learn(l.buckets)
		for field, value := range reply.Val() {
			if field != labelField && Field(field).bucket(int(g.buckets.Load())) == first+i {
				rows, bytes = append(rows, Row{Field(field), []byte(value)}), bytes+len(field)+len(value)
			}
		}
	}
	stride.Fit(bytes)
	return rows, lost, nil
}
