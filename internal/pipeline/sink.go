package pipeline

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/batches"
	"github.com/pgrank/pgrank/catalog"
	"github.com/pgrank/pgrank/internal/packing"
	"github.com/pgrank/pgrank/logical"
	"github.com/pgrank/pgrank/rank"
)

// A sink is where a consumer's batches go: an index's side tables, or a cache's keys in Redis.
type sink interface {
	claim() *catalog.Claim
	// write also moves the catalog's position.
	write(ctx context.Context, tx pgx.Tx, d delivery) error
	// settle comes before tx commits.
	settle(ctx context.Context, tx pgx.Tx) error
}

// A delivery is one consumer's share of a batch.
type delivery struct {
	share
	to   logical.LSN
	asOf time.Time

	source      *pgx.Conn
	publication string
}

// A share is the changes to one consumer's table.
type share struct {
	changes *batches.Changes
	read    int  // that were folded into those
	torn    bool // the table has more to come from a transaction that it has had a part of
}

type indexSink struct{ *rank.Writer }

func (s indexSink) claim() *catalog.Claim { return s.Claim }

func (s indexSink) write(ctx context.Context, tx pgx.Tx, d delivery) error {
	if err := s.Advance(ctx, tx, d.to, d.asOf); err != nil {
		return err
	}
	if err := checkTable(ctx, d.source, s.Consumer, d.publication); err != nil {
		return err
	}
	return s.Apply(ctx, tx, d.changes)
}

func (s indexSink) settle(ctx context.Context, tx pgx.Tx) error { return s.Settle(ctx, tx) }

// A cacheSink writes at once, whatever becomes of tx. Redis has an offset of its own for that, which
// the position is never ahead of.
type cacheSink struct{ *packing.Writer }

func (s cacheSink) claim() *catalog.Claim { return s.Claim }

func (s cacheSink) write(ctx context.Context, tx pgx.Tx, d delivery) error {
	if err := s.Hold(ctx, tx); err != nil {
		return err
	}
	if err := checkTable(ctx, d.source, s.Consumer, d.publication); err != nil {
		return err
	}
	if err := s.Apply(ctx, d.source, d.changes, d.torn, d.to, d.asOf); err != nil {
		return err
	}
	return s.Advance(ctx, tx, d.to, d.asOf)
}

func (cacheSink) settle(context.Context, pgx.Tx) error { return nil }

// resume returns the sink of a consumer that is ready.
func (o Options) resume(ctx context.Context, target *pgx.Conn, claim *catalog.Claim) (sink, error) {
	if claim.Kind == catalog.Index {
		return indexSink{&rank.Writer{Claim: claim}}, nil
	}
	keys, err := o.Redis.Cache(ctx, claim.Name)
	if err != nil {
		return nil, err
	}
	w, err := packing.Resume(ctx, target, claim, keys)
	return cacheSink{w}, err
}
