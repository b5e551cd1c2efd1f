package database

import (
	"context"
	"sync"

	"github.com/jackc/pgx/v5"
)

// Shared is a connection that goroutines take turns on. It is opened when it is first needed, and must be closed.
type Shared struct {
	Address Address
	mu      sync.Mutex
	conn    *pgx.Conn
}

// Use has work take its turn.
func (s *Shared) Use(ctx context.Context, work func(*pgx.Conn) error) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.conn == nil {
		if s.conn, err = s.Address.Connect(ctx); err != nil {
			return err
		}
	}
	return work(s.conn)
}

// Close must follow the last use.
func (s *Shared) Close() {
	if s.conn != nil {
		Close(s.conn)
	}
}
