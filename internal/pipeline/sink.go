package pipeline

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/batches"
	"github.com/pgrank/pgrank/internal/catalog"
	packing "github.com/pgrank/pgrank/internal/store/cache"
	indexing "github.com/pgrank/pgrank/internal/store/index"
	"github.com/pgrank/pgrank/logical"
)

// A sink is where a consumer's batches go: an index's side tables, or a cache's keys in Redis. It moves
// the catalog's position too, in tx.
type sink interface {
	claim() *catalog.Claim
	write(ctx context.Context, tx pgx.Tx, d delivery) error
	// settle comes before tx commits.
	settle(ctx context.Context, tx pgx.Tx) error
	// writing ends when what write has left running does.
	writing() context.Context
}

// A delivery is one consumer's share of a batch.
type delivery struct {
	share
	to      logical.LSN
	asOf    time.Time
	awaited logical.LSN
	latest  commit // on the way there; zero to keep the one that the consumer has
	by      *follower
}

// stamp gives the claim the commit that goes with the new position.
func (d delivery) stamp(claim *catalog.Claim) {
	if d.latest.lsn > claim.LastCommit {
		claim.LastCommit, claim.LastCommitAt = d.latest.lsn, d.latest.at
	}
}

// A share is the changes to one consumer's table.
type share struct {
	changes *batches.Changes
	read    int  // that were folded into those
	torn    bool // the table has more to come from a transaction that it has had a part of
}

// finished is the context of work that is over.
var finished = func() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}()

type indexSink struct{ *indexing.Writer }

func (s indexSink) claim() *catalog.Claim { return s.Claim }

func (s indexSink) write(ctx context.Context, tx pgx.Tx, d delivery) error {
	d.stamp(s.Claim)
	if err := s.Advance(ctx, tx, d.to, d.asOf); err != nil {
		return err
	}
	if err := checkTable(ctx, d.by.conns.Source, s.Consumer, d.by.publication); err != nil {
		return err
	}
	return s.Apply(ctx, tx, d.changes)
}

func (s indexSink) settle(ctx context.Context, tx pgx.Tx) error { return s.Settle(ctx, tx) }

func (indexSink) writing() context.Context { return finished }

// resume returns the sink of a consumer that is ready.
func (o Options) resume(ctx context.Context, target *pgx.Conn, claim *catalog.Claim) (sink, error) {
	if claim.Kind == catalog.Index {
		return indexSink{&indexing.Writer{Claim: claim}}, nil
	}
	keys, err := o.Redis.Cache(ctx, claim.Name)
	if err != nil {
		return nil, err
	}
	w, err := packing.Resume(ctx, target, claim, keys)
	return &cacheSink{Writer: w}, err
}
