package web

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/semaphore"

	"github.com/pgrank/pgrank/internal/board"
	"github.com/pgrank/pgrank/internal/database"
)

const (
	connections = 2
	// patience bounds the wait for a connection's turn, and then that turn.
	patience = 5 * time.Second
)

// boardLimits keep a page's snapshot young, since an old one slows the daemon's batches.
var boardLimits = board.Limits{Statement: 2 * time.Second, ValueBytes: 500}

var errBusy = errors.New("every connection is in use")

// A reader lends out a few connections to the target. It keeps none open while nobody looks.
type reader struct {
	ctx    context.Context
	target database.Address
	turns  *semaphore.Weighted
}

func newReader(ctx context.Context, target database.Address) reader {
	return reader{ctx, target, semaphore.NewWeighted(connections)}
}

// with runs work on a connection, or fails with errBusy. The end of request ends only the wait for a turn.
// If it closed the connection, the server would go on with the query, and another would start beside it.
func (r reader) with(request context.Context, work func(context.Context, *pgx.Conn) error) error {
	waiting, cancel := context.WithTimeout(request, patience)
	defer cancel()
	if r.turns.Acquire(waiting, 1) != nil {
		return errBusy
	}
	defer r.turns.Release(1)

	ctx, cancel := context.WithTimeout(r.ctx, patience)
	defer cancel()
	conn, err := r.target.Connect(ctx)
	if err != nil {
		return err
	}
	defer database.Close(conn)
	return work(ctx, conn)
}
