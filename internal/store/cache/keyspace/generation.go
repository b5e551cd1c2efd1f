package keyspace

import (
	"context"
	"encoding/json"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
)

// A Generation is the buckets of one fill, all packed by one pattern. It is safe for concurrent use.
type Generation struct {
	Cache
	ID      string
	buckets atomic.Int64 // there are at least so many
}

// Offset is how far a generation has followed its table.
type Offset struct {
	Position     uint64    `json:"position"` // an LSN, as the next is
	LastCommit   uint64    `json:"last_commit"`
	LastCommitAt time.Time `json:"last_commit_at"`
	AsOf         time.Time `json:"as_of"`
}

// state is the field of the header that an update commits by. The buckets are as it says once they
// have had the steps after Applied.
type state struct {
	Offset
	Rows    int64  `json:"rows"`
	Buckets int    `json:"buckets"`
	Applied uint64 `json:"applied"`
	Logged  uint64 `json:"logged"`
	Partial bool   `json:"torn"`    // a transaction has been written in part
	Servers string `json:"servers"` // see Writer.attend
}

// Header is what readers are told of a generation.
type Header struct {
	Buckets int    `redis:"buckets"`
	Settled uint64 `redis:"settled"` // the last step after which no transaction was in part
	AsOf    int64  `redis:"as_of"`   // microseconds since 1970, by the source's clock
}

// Current returns the ID of the generation that readers are to use, or fails with [ErrLost].
func (c Cache) Current(ctx context.Context) (string, error) {
	r, err := c.readRoot(ctx)
	if err == nil && r.Generation == "" {
		err = ErrLost
	}
	return r.Generation, err
}

// Open returns the current generation, its header, and the JSON of its pattern. It can fail with [ErrLost].
func (c Cache) Open(ctx context.Context) (g *Generation, h Header, pattern []byte, err error) {
	g = &Generation{Cache: c}
	if g.ID, err = c.Current(ctx); err == nil {
		h, err = g.Header(ctx)
	}
	if err == nil {
		pattern, err = g.field(ctx, "pattern")
	}
	return g, h, pattern, err
}

func (g *Generation) header() string { return g.root + ":" + g.ID }

func (g *Generation) key(bucket int) string { return g.header() + ":" + strconv.Itoa(bucket) }

// learn notes that there are at least n buckets.
func (g *Generation) learn(n int) {
	for known := g.buckets.Load(); known < int64(n); known = g.buckets.Load() {
		g.buckets.CompareAndSwap(known, int64(n))
	}
}

// Header reads the header afresh. It can fail with [ErrLost].
func (g *Generation) Header(ctx context.Context) (h Header, err error) {
	err = g.ask(ctx, func(ctx context.Context) error {
		return g.client.HMGet(ctx, g.header(), "buckets", "settled", "as_of").Scan(&h)
	})
	if err == nil && h.Buckets < 1 {
		err = ErrLost
	}
	g.learn(h.Buckets)
	return h, err
}

// Reach returns a position past which nothing has been written, or fails with [ErrPartial].
func (g *Generation) Reach(ctx context.Context) (uint64, error) {
	s, err := g.readState(ctx)
	return s.Position, err
}

func (g *Generation) readState(ctx context.Context) (s state, _ error) {
	text, err := g.field(ctx, "state")
	switch {
	case err != nil:
		return s, err
	case json.Unmarshal(text, &s) != nil || s.Buckets < 1:
		return s, ErrLost
	case s.Partial:
		return s, ErrPartial
	}
	return s, nil
}

// field reads one of the header's, or fails with [ErrLost].
func (g *Generation) field(ctx context.Context, name string) ([]byte, error) {
	var reply *redis.SliceCmd
	err := g.ask(ctx, func(ctx context.Context) error {
		reply = g.client.HMGet(ctx, g.header(), name)
		return reply.Err()
	})
	if err != nil {
		return nil, err
	} else if text, found := reply.Val()[0].(string); found {
		return []byte(text), nil
	}
	return nil, ErrLost
}
