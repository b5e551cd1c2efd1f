package main

import (
	"context"
	"fmt"
	"time"
)

// The last transaction of a backlog adds a row, whose arrival shows that a subscriber is done.
const (
	endOfBacklog        = "INSERT INTO players VALUES (0, 'the end', 0)"
	endOfBacklogArrived = "SELECT EXISTS (SELECT FROM players WHERE id = 0)"
)

// A subscriber is a copy of the table, indexed on the key and on (score, key),
// that built-in logical replication keeps with its default settings.
type subscriber struct {
	source, replica database
}

// newSubscriber makes the copy on the server of the board's target. It has a
// database of its own, because a subscription cannot rename a table.
func (l *lab) newSubscriber(ctx context.Context, b board) (subscriber, error) {
	replica, err := l.newDatabase(ctx, b.target.server)
	if err != nil {
		return subscriber{}, err
	}
	if err := l.fill(ctx, replica, b.rows); err != nil {
		return subscriber{}, err
	}
	if err := replica.run(ctx, "CREATE INDEX ON players (score, id)"); err != nil {
		return subscriber{}, err
	}
	return subscriber{b.source, replica}, replica.settle(ctx)
}

// subscribe starts keeping changes, and applies none until catchUp.
func (s subscriber) subscribe(ctx context.Context) error {
	// A subscription that made its own slot on the same server would wait for itself.
	err := s.source.run(ctx, "CREATE PUBLICATION peer FOR TABLE players", "SELECT pg_create_logical_replication_slot('peer', 'pgoutput')")
	if err != nil {
		return err
	}
	return s.replica.run(ctx, fmt.Sprintf(
		"CREATE SUBSCRIPTION peer CONNECTION '%s' PUBLICATION peer WITH (create_slot = false, copy_data = false, enabled = false)", s.source.url))
}

// catchUp returns once the end of the backlog is visible in the copy.
func (s subscriber) catchUp(ctx context.Context) error {
	if err := s.replica.run(ctx, "ALTER SUBSCRIPTION peer ENABLE"); err != nil {
		return err
	}
	return s.await(ctx, endOfBacklogArrived)
}

// await returns once a query on the copy gives true.
func (s subscriber) await(ctx context.Context, query string) error {
	// A worker that fails is restarted for ever, and says so only in the server's log.
	ctx, cancel := context.WithTimeout(ctx, time.Hour)
	defer cancel()

	for poll := time.Tick(10 * time.Millisecond); ; <-poll {
		var arrived bool
		if err := s.replica.QueryRow(ctx, query).Scan(&arrived); err != nil {
			return fmt.Errorf("wait for the subscription: %w", err)
		}
		if arrived {
			return nil
		}
	}
}

func (s subscriber) verify(ctx context.Context) error {
	if err := sameRows(ctx, s.replica, "TABLE players", s.source, "TABLE players"); err != nil {
		return fmt.Errorf("compare the subscriber's copy with the source: %w", err)
	}
	return nil
}
