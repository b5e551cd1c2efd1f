package keyspace

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

// format changes when the keys would be read differently.
const format = 1

// pipelineLength is the most commands that are sent before their replies are read.
const pipelineLength = 1000

// Cache is all the keys of one cache. It is safe for concurrent use.
type Cache struct {
	client   redis.UniversalClient
	root     string        // the key that names the current generation, and starts all the others
	patience time.Duration // for one round trip; zero leaves that to the client
}

// NewCache returns the keys of the cache with exactly this name.
func NewCache(client redis.UniversalClient, name string) Cache {
	// Escaped, a name has no colon, and nothing that a cluster's hash or a pattern takes notice of.
	return Cache{client: client, root: "pgrank:" + url.QueryEscape(name)}
}

// Client returns the one that the keys are reached through.
func (c Cache) Client() redis.UniversalClient { return c.client }

// A root is what the first key holds. It is the zero value where there is none.
type root struct {
	Format     int    `redis:"format"`
	Owner      string `redis:"owner"` // the installation
	Generation string `redis:"generation"`
}

func (c Cache) readRoot(ctx context.Context) (r root, err error) {
	err = c.ask(ctx, func(ctx context.Context) error { return c.client.HGetAll(ctx, c.root).Scan(&r) })
	if r.Format > format {
		return root{}, ErrNewer
	}
	return r, err
}

// Reserve takes the cache's name for an installation, or fails with [ErrForeign], and tidies.
func (c Cache) Reserve(ctx context.Context, owner string) error {
	if err := c.ask(ctx, func(ctx context.Context) error { return c.client.HSetNX(ctx, c.root, "owner", owner).Err() }); err != nil {
		return err
	}
	return c.Tidy(ctx, owner)
}

// Tidy removes every generation but the current one, which sends the readers that are still at an
// earlier one there.
func (c Cache) Tidy(ctx context.Context, owner string) error {
	r, err := c.ownRoot(ctx, owner)
	if err != nil {
		return err
	}
	return c.sweep(ctx, r.Generation)
}

// Available fails with [ErrForeign] if another installation has the cache's name.
func (c Cache) Available(ctx context.Context, owner string) error {
	_, err := c.ownRoot(ctx, owner)
	return err
}

func (c Cache) ownRoot(ctx context.Context, owner string) (root, error) {
	r, err := c.readRoot(ctx)
	if err == nil && r.Owner != "" && r.Owner != owner {
		err = fmt.Errorf("%w.\nUse another name or another Redis database or, if that installation is gone, run DEL %s there", ErrForeign, c.root)
	}
	return r, err
}

// Drop removes every key, and leaves those of another installation alone.
func (c Cache) Drop(ctx context.Context, owner string) error {
	if r, err := c.readRoot(ctx); err != nil || r.Owner != "" && r.Owner != owner {
		return err
	}
	if err := c.ask(ctx, func(ctx context.Context) error { return c.client.Del(ctx, c.root).Err() }); err != nil {
		return err
	}
	return c.sweep(ctx, "")
}

// sweep removes every generation but one. It goes by the keys' names, since a header can be lost.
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
						p.Unlink(ctx, keys[i])
					}
				})
			}
		}
	}
	return err
}

// primaries returns each server that has a share of the keys.
func (c Cache) primaries(ctx context.Context) (nodes []redis.Cmdable, err error) {
	cluster, ok := c.client.(*redis.ClusterClient)
	if !ok {
		return []redis.Cmdable{c.client}, nil
	}
	found := make(chan *redis.Client)
	go func() {
		defer close(found)
		err = cluster.ForEachMaster(ctx, func(_ context.Context, node *redis.Client) error {
			found <- node
			return nil
		})
	}()
	for node := range found {
		nodes = append(nodes, node)
	}
	return nodes, err
}

// ask makes a round trip. Its failure is an [Error], unless ctx has ended.
func (c Cache) ask(ctx context.Context, trip func(context.Context) error) error {
	bounded := ctx
	if c.patience > 0 {
		var cancel context.CancelFunc
		bounded, cancel = context.WithTimeout(ctx, c.patience)
		defer cancel()
	}
	switch err := trip(bounded); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case bounded.Err() != nil:
		return Error{fmt.Errorf("no answer from Redis within %s", c.patience)}
	default:
		return Error{fmt.Errorf("ask Redis: %w", err)}
	}
}

// pipeline has queue add the commands for each of n things, and runs them.
func (c Cache) pipeline(ctx context.Context, n int, queue func(p redis.Pipeliner, i int)) error {
	for first := 0; first < n; first += pipelineLength {
		p := c.client.Pipeline()
		for i := first; i < min(first+pipelineLength, n); i++ {
			queue(p, i)
		}
		err := c.ask(ctx, func(ctx context.Context) error {
			_, err := p.Exec(ctx)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
