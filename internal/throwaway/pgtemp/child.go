package pgtemp

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"syscall"

	"github.com/cenkalti/backoff/v5"
)

// A child is a Postmaster that this process runs itself.
type child struct {
	cluster  *cluster
	settings []string
	port     int

	mu     sync.Mutex
	latest *process // which may have exited
}

// start serves a cluster on a free port. If it fails, it removes the cluster.
func start(ctx context.Context, c *cluster, settings []string) (*Server, error) {
	// Another process can take a free port before the server binds it. Only the
	// log's wording tells that from other failures, and those repeat quickly.
	postmaster, err := backoff.Retry(ctx, func() (*child, error) {
		port, err := FreePort()
		if err != nil {
			return nil, err
		}
		first, err := c.serve(ctx, port, settings)
		return &child{cluster: c, settings: settings, port: port, latest: first}, err
	}, backoff.WithBackOff(&backoff.ZeroBackOff{}), backoff.WithMaxTries(5))
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(c.dir))
	}
	return &Server{Postmaster: postmaster, cluster: c, settings: settings, port: postmaster.port}, nil
}

func (c *child) Shutdown(ctx context.Context, mode Mode) error {
	c.mu.Lock()
	postmaster := c.latest
	c.mu.Unlock()

	postmaster.signal(syscall.Signal(mode))
	select {
	case <-postmaster.exited:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("shut down postgres: %w", context.Cause(ctx))
	}
}

func (c *child) Resume(ctx context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()

	if c.latest.running() {
		return errors.New("resume postgres: it is still running")
	}
	postmaster, err := c.cluster.serve(ctx, c.port, c.settings)
	if err != nil {
		return err
	}
	c.latest = postmaster
	return nil
}

func (c *child) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()

	c.latest.quit()
	return os.RemoveAll(c.cluster.dir)
}
