package keyspace

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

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
	case bounded.Err() != nil || c.patience > 0 && errors.Is(err, os.ErrDeadlineExceeded):
		return c.silence()
	case redis.IsOOMError(err) || strings.Contains(err.Error(), "OOM command not allowed"): // as a script reports it
		return errFull
	default:
		return Error{fmt.Errorf("ask Redis: %w", err)}
	}
}

func (c Cache) silence() error {
	return Error{fmt.Errorf("no answer from Redis within %s", c.patience)}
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
