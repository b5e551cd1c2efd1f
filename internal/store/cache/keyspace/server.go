package keyspace

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

// defaultPatience is how long Redis may take to answer the daemon, whose other work waits meanwhile.
const defaultPatience = 3 * time.Second

// A Server is the way to a Redis, which may be a cluster and need not be up. A nil one is never
// reached. It is safe for concurrent use, and keeps its connections until the process ends.
type Server struct {
	url     string
	options *redis.Options // nil if the address could not be read

	mu     sync.Mutex
	client redis.UniversalClient
	silent time.Time // when it last was, which holds for a moment, or else each cache would wait in turn
}

// Parse reads a URL, or a host and a port. It returns nil for an empty string.
func Parse(address string) (*Server, error) {
	address = strings.Trim(address, " \t\r\n\"'")
	if address == "" {
		return nil, nil
	}
	scheme, rest, found := strings.Cut(address, "://")
	if !found {
		scheme, rest = "redis", address
	}
	url := strings.Replace(strings.ToLower(scheme), "valkey", "redis", 1) + "://" + rest
	options, err := redis.ParseURL(url)
	if err != nil { // which can quote the password
		return nil, errAddress
	}
	options.ContextTimeoutEnabled = true
	return &Server{url: url, options: options}, nil
}

// ParseLazily is [Parse] for a command that may never need Redis. A bad address fails only when it is used.
func ParseLazily(address string) *Server {
	s, err := Parse(address)
	if err != nil {
		return new(Server)
	}
	return s
}

// CacheForCommand is [Server.Cache], whose error names the flag to look at.
func (s *Server) CacheForCommand(ctx context.Context, name string) (Cache, error) {
	c, err := s.Cache(ctx, name)
	if err != nil && !Unaddressed(err) {
		err = fmt.Errorf("%w.\nCheck --redis", err)
	}
	return c, err
}

// Cache returns the keys of one cache, once Redis has answered.
func (s *Server) Cache(ctx context.Context, name string) (Cache, error) {
	if s == nil {
		return Cache{}, ErrNoServer
	} else if s.options == nil {
		return Cache{}, errAddress
	}
	s.mu.Lock()
	defer s.mu.Unlock()

	c := NewCache(s.client, name)
	c.patience = cmp.Or(max(s.options.ReadTimeout, 0), defaultPatience)
	if time.Since(s.silent) < time.Second {
		return c, c.silence()
	}
	began := time.Now()
	err := c.ask(ctx, func(ctx context.Context) (err error) {
		if s.client == nil {
			if s.client, err = s.connect(ctx); err != nil {
				return err
			}
		}
		return s.client.Ping(ctx).Err()
	})
	if c.client = s.client; err != nil && time.Since(began) >= c.patience {
		s.silent = time.Now()
	}
	return c, err
}

// connect takes any node of a cluster for the whole.
func (s *Server) connect(ctx context.Context) (redis.UniversalClient, error) {
	if clustered, err := s.clustered(ctx); err != nil {
		return nil, err
	} else if !clustered {
		return redis.NewClient(new(*s.options)), nil
	}
	// Valkey's clusters can have more databases, but a client of a cluster, such as a reader's, uses the first.
	if s.options.DB != 0 {
		return nil, fmt.Errorf("its URL names database %d, but it is a cluster, where caches are kept in database 0.\nTake the number out of the URL", s.options.DB)
	}
	options, err := redis.ParseClusterURL(s.url)
	if err != nil {
		return nil, fmt.Errorf("it is a cluster, and its URL is only fit for a single server (%w).\nWrite it as redis://user:password@host:port", err)
	}
	options.ContextTimeoutEnabled = true
	return redis.NewClusterClient(options), nil
}

// clustered asks in database 0, which every server has.
func (s *Server) clustered(ctx context.Context) (bool, error) {
	options := *s.options
	options.DB = 0
	node := redis.NewClient(&options)
	defer node.Close()
	info := node.InfoMap(ctx, "cluster")
	return info.Item("Cluster", "cluster_enabled") == "1", info.Err()
}
