package redistemp

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/redis/go-redis/v9"
)

// StartCluster returns n primaries that share the slots evenly, once each knows that. Those that it
// returns must be closed, even after an error.
func StartCluster(ctx context.Context, n int) (nodes []*Server, _ error) {
	const slots = 16384

	var firstPort, firstBus string
	for i := range n {
		var bus string
		s, err := onFreePorts(ctx, func() (_ *Server, err error) {
			if bus, err = freePort(); err != nil {
				return nil, err
			}
			return start(ctx, "--cluster-enabled", "yes", "--cluster-port", bus)
		})
		if err != nil {
			return nodes, err
		}
		nodes = append(nodes, s)
		if i == 0 {
			_, firstPort, _ = net.SplitHostPort(s.Address) // which it was joined from
			firstBus = bus
		}
		err = s.await(ctx, "take slots", func(node *redis.Client) error {
			return node.ClusterAddSlotsRange(ctx, i*slots/n, (i+1)*slots/n-1).Err()
		})
		if err == nil {
			err = s.await(ctx, "meet the first node", func(node *redis.Client) error {
				return node.Do(ctx, "CLUSTER", "MEET", host, firstPort, firstBus).Err()
			})
		}
		if err != nil {
			return nodes, err
		}
	}
	for _, s := range nodes {
		err := s.await(ctx, "form a cluster", func(node *redis.Client) error {
			if info, err := node.ClusterInfo(ctx).Result(); !strings.Contains(info, "cluster_state:ok") {
				return errors.Join(err, errors.New(info))
			}
			return nil
		})
		if err != nil {
			return nodes, err
		}
	}
	return nodes, nil
}

// await tries something on the server until it succeeds.
func (s *Server) await(ctx context.Context, what string, try func(*redis.Client) error) error {
	node := redis.NewClient(&redis.Options{Addr: s.Address})
	defer node.Close()
	_, err := backoff.Retry(ctx, func() (struct{}, error) { return struct{}{}, try(node) },
		backoff.WithBackOff(backoff.NewConstantBackOff(20*time.Millisecond)), backoff.WithMaxElapsedTime(time.Minute))
	if err != nil {
		return fmt.Errorf("wait for Redis to %s: %w", what, err)
	}
	return nil
}
