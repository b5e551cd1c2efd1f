package main

import (
	"context"
	"errors"
	"time"
)

// A sharedBoard lasts for the whole run, since a large one takes minutes to make. Its source also has
// the peers: an index on (score, id), and the materialized view ranks.
type sharedBoard struct {
	board
	built, viewed time.Duration // how long the index and the view took to make
	memory        uint64        // the daemon's peak during that
	refreshed     time.Duration // zero until refresh
}

func (l *lab) sharedBoard(ctx context.Context, rows int64) (_ *sharedBoard, err error) {
	if s := l.shared[rows]; s != nil {
		return s, nil
	}
	others := len(l.closers)
	defer func() { l.lasting, l.closers = append(l.lasting, l.closers[others:]...), l.closers[:others] }()

	var s sharedBoard
	if s.board, err = l.newBoard(ctx, rows); err != nil {
		return nil, err
	}
	s.built, err = timed(func() (err error) {
		s.memory, err = s.build(ctx)
		return err
	})
	if err != nil {
		return nil, err
	} else if err := errors.Join(s.target.settle(ctx), s.verify(ctx)); err != nil {
		return nil, err
	}
	s.viewed, err = timed(func() error {
		return s.source.run(ctx, "CREATE MATERIALIZED VIEW ranks AS "+ranksSQL,
			"CREATE UNIQUE INDEX ON ranks (id)", "CREATE UNIQUE INDEX ON ranks (row_number)")
	})
	if err != nil {
		return nil, err
	} else if err := s.source.run(ctx, "CREATE INDEX by_score ON players (score, id)"); err != nil {
		return nil, err
	}
	l.shared[rows] = &s
	return &s, s.settle(ctx)
}

// refresh returns how long the view takes to bring up to date, in the faster way that locks its readers out.
func (s *sharedBoard) refresh(ctx context.Context) (_ time.Duration, err error) {
	if s.refreshed == 0 {
		if s.refreshed, err = timed(func() error { return s.source.run(ctx, "REFRESH MATERIALIZED VIEW ranks") }); err == nil {
			err = s.settle(ctx)
		}
	}
	return s.refreshed, err
}

// retire stops the servers of a board that would take long to bring to rest.
func (s *sharedBoard) retire(l *lab) error {
	delete(l.shared, s.rows)
	return errors.Join(s.source.Close(context.Background()), s.target.Close(context.Background()), s.source.server.Close(), s.target.server.Close())
}
