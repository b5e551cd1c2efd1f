package keyspace

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

// format changes when the keys would be read differently.
const format = 1

// quiet is how long a generation must have stood still for its daemon to be taken for gone.
const quiet = 15 * time.Second

// An Owner is an installation, and the source that it follows. A copy of a database has the catalog
// of its original, and must not write that one's keys.
type Owner struct {
	Name string // of the installation, the source's cluster and its database
	// Timeline tells a promoted standby, which takes its primary's place unless that is still followed.
	Timeline string
	Now      time.Time // by the source's clock
}

// A root is what the first key holds. It is the zero value where there is none.
type root struct {
	Format     int    `redis:"format"`
	Owner      string `redis:"owner"`
	Timeline   string `redis:"timeline"`
	Generation string `redis:"generation"`
}

func (c Cache) readRoot(ctx context.Context) (r root, err error) {
	err = c.ask(ctx, func(ctx context.Context) error { return c.client.HGetAll(ctx, c.root).Scan(&r) })
	if r.Format > format {
		return root{}, ErrNewer
	}
	return r, err
}

// ownRoot fails if the keys are another's.
func (c Cache) ownRoot(ctx context.Context, owner Owner) (root, error) {
	r, err := c.readRoot(ctx)
	switch {
	case err != nil:
		return r, err
	case r.Owner != "" && r.Owner != owner.Name:
		return r, fmt.Errorf("%w.\nUse another name or another Redis database or, if this one has replaced that, run DEL %s there", ErrForeign, c.root)
	case r.Generation == "" || r.Timeline == owner.Timeline:
		return r, nil
	}
	h, err := (&Generation{Cache: c, ID: r.Generation}).Header(ctx)
	if errors.Is(err, ErrLost) {
		return r, nil
	} else if err == nil && owner.Now.Sub(time.UnixMicro(h.AsOf)) < quiet {
		return r, errContested
	}
	return r, err
}

// Available fails if the cache's name is another's.
func (c Cache) Available(ctx context.Context, owner Owner) error {
	_, err := c.ownRoot(ctx, owner)
	return err
}

// Owned reports whether the cache's name is reserved for the owner.
func (c Cache) Owned(ctx context.Context, owner Owner) (bool, error) {
	r, err := c.readRoot(ctx)
	return r.Owner == owner.Name, err
}

// Reserve takes the cache's name if it is available, and tidies.
func (c Cache) Reserve(ctx context.Context, owner Owner) error {
	take := func(ctx context.Context) error { return c.client.HSetNX(ctx, c.root, "owner", owner.Name).Err() }
	err := c.ask(ctx, take)
	// A full Redis refuses that even if the name is ours already, and an abandoned fill may be what takes the room.
	if errors.Is(err, errFull) {
		if err = c.Tidy(ctx, owner); err == nil {
			err = c.ask(ctx, take)
		}
	}
	if err != nil {
		return err
	}
	return c.Tidy(ctx, owner)
}

// Tidy removes every generation but the current one, which sends the readers that are still at an
// earlier one there.
func (c Cache) Tidy(ctx context.Context, owner Owner) error {
	r, err := c.ownRoot(ctx, owner)
	if err != nil {
		return err
	}
	return c.sweep(ctx, r.Generation)
}

// Drop removes every key, unless they are another's.
func (c Cache) Drop(ctx context.Context, owner Owner) error {
	_, err := c.ownRoot(ctx, owner)
	if errors.Is(err, ErrForeign) || errors.Is(err, errContested) {
		return nil
	} else if err != nil {
		return err
	}
	if err := c.ask(ctx, func(ctx context.Context) error { return c.client.Del(ctx, c.root).Err() }); err != nil {
		return err
	}
	return c.sweep(ctx, "")
}

// sweep removes every generation but one. It goes by the keys' names, since a header can be lost.
// It uses DEL, since UNLINK would free the room only later, and the next write may need it.
func (c Cache) sweep(ctx context.Context, kept string) error {
	var nodes []redis.Cmdable
	err := c.ask(ctx, func(ctx context.Context) (err error) {
		nodes, err = c.primaries(ctx)
		return err
	})
	for _, node := range nodes {
		for cursor, more := uint64(0), true; more && err == nil; more = cursor != 0 {
			var keys []string
			err = c.ask(ctx, func(ctx context.Context) (err error) {
				keys, cursor, err = node.Scan(ctx, cursor, c.root+":*", pipelineLength).Result()
				return err
			})
			if err == nil {
				err = c.pipeline(ctx, len(keys), func(p redis.Pipeliner, i int) {
					if generation, _, _ := strings.Cut(keys[i][len(c.root+":"):], ":"); generation != kept {
						p.Del(ctx, keys[i])
					}
				})
			}
		}
	}
	return err
}
