package stream

import (
	"context"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/batches"
	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/daemon/waits"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/monitor"
	"github.com/pgrank/pgrank/logical"
)

// Config is what every stream needs.
type Config struct {
	database.Addresses
	Slot, Publication string
	BatchBytes        int // for all the queues of the stream together
	// Tireless has a lane try again for as long as a server is short of something. Otherwise that ends the stream.
	Tireless bool

	Log      *slog.Logger
	Counters *monitor.Counters
	Waits    *waits.Register
}

// A Writer stores the batches of one claimed consumer, and moves its position in the catalog.
type Writer interface {
	// Claimed returns the writer's claim.
	Claimed() *catalog.Claim
	// Transactional reports whether all that the writer stores is undone with the target's transaction.
	// Only such writers share a lane, and only their batches can be applied again.
	Transactional() bool

	// Apply stores a batch. It fails with [catalog.ErrTaken] before it has stored anything.
	Apply(ctx context.Context, source *pgx.Conn, tx pgx.Tx, b Batch) error
	// Finish follows the last Apply of a transaction, which then commits.
	Finish(ctx context.Context, tx pgx.Tx) error
	// RolledBack follows instead if the transaction was rolled back.
	RolledBack()
	// Due returns when the writer next wants a batch even if that has no changes, or zero for never.
	Due() time.Time
}

// A Resumer takes up a consumer that is ready. It may move the claim's position to where its rows really are.
type Resumer interface {
	Resume(ctx context.Context, target *pgx.Conn, claim *catalog.Claim) (Writer, error)
}

// A Batch is the net change to one consumer's tables.
type Batch struct {
	Changes Changes
	Partial bool        // it ends inside a source transaction, of which the next batch has more
	To      logical.LSN // the position that it leads to
	AsOf    time.Time   // by which the source had reached that position; zero if that is unknown
	Awaited bool        // somebody waits for the consumer to get there
}

// Changes has those of each input of a consumer.
type Changes []*batches.Changes

// Len counts them all.
func (c Changes) Len() (n int) {
	for _, ofInput := range c {
		n += ofInput.Len()
	}
	return n
}
