package pipeline

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/logical"
)

// heartbeat is how often positions are stored while there is nothing to apply.
const heartbeat = 3 * time.Second

// catchUpSpan is how long a transaction may go on taking batches from a deep backlog. Large batches
// put the counting off until the commit, so fewer commits are much less work.
const catchUpSpan = 30 * time.Second

// rest is how long changes gather after a commit, unless somebody is waiting for them. A batch has a
// cost of its own, and writes each node of the tree once however many changes it has.
const rest = 20 * time.Millisecond

const forever = logical.LSN(math.MaxUint64)

// A follower streams one slot into consumers. It reads in a goroutine of its own, and applies in its caller's.
type follower struct {
	Options
	conns       database.Pair
	scope       scope
	publication string
	stream      *logical.Stream
	backlog     *backlog
	patient     bool             // it waits for every write to Redis
	flights     sync.WaitGroup   // those writes
	spare       *database.Shared // a connection to the source for them

	reading context.Context // ends, with the reader's error, when reading does
	stop    context.CancelCauseFunc
	stopped chan struct{}

	tx      pgx.Tx // open between the batches of a large transaction or a deep backlog
	begun   time.Time
	changed bool        // in that
	left    []*consumer // which have been taken from us, or given up
	stored  logical.LSN // by every consumer
	commits int
	clock   clock
}

// follow starts reading a slot, and spends conn. The follower must be closed.
func (o Options) follow(ctx context.Context, conn *logical.Conn, conns database.Pair, slot, publication string, from logical.LSN) (*follower, error) {
	reading, stop := context.WithCancelCause(ctx)
	stream, err := conn.Start(reading, slot, publication, from)
	if err != nil {
		stop(err)
		return nil, err
	}
	return &follower{
		Options: o, conns: conns, publication: publication, stream: stream, spare: &database.Shared{Address: o.Source},
		reading: reading, stop: stop, stored: from,
	}, nil
}

// feed starts folding the stream for the sinks, in batches of up to limit bytes.
func (f *follower) feed(sinks []sink, limit int) {
	var consumers []*consumer
	for _, s := range sinks {
		c := newConsumer(s.claim(), s)
		c.expectFrom(f.stored)
		consumers = append(consumers, c)
	}
	f.backlog, f.stopped = newBacklog(consumers, f.stored, limit), make(chan struct{})
	go func() {
		defer close(f.stopped)
		f.stop(f.backlog.fill(f.reading, f.stream))
	}()
}

// close must not be called during applyUntil. It leaves an open transaction to end with its connection.
func (f *follower) close() {
	f.stop(nil)
	if f.stopped != nil {
		<-f.stopped
	}
	f.stream.Close()
	f.flights.Wait()
	f.spare.Close()
}

// applyUntil applies batches until it has committed a position of at least goal. If the stream
// fails, so does an apply that is under way: a source that is shutting down waits for us to leave.
func (f *follower) applyUntil(goal logical.LSN) error {
	ctx := f.reading
	idle := time.NewTimer(0)
	defer idle.Stop()
	for f.stored < goal || f.tx != nil {
		if f.tx == nil {
			select {
			case <-f.backlog.urgent:
			case <-time.After(rest):
			case <-ctx.Done():
			}
		}
		select {
		case <-f.backlog.due:
		case <-idle.C:
		case <-ctx.Done():
		}
		b, err := f.backlog.take(ctx, f.left, f.patient)
		if err == nil {
			f.left = nil
			err = f.apply(ctx, b)
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		} else if err != nil {
			return err
		}
		idle.Reset(heartbeat)
	}
	return nil
}

// apply writes a batch to every consumer in one transaction, so that they move together.
func (f *follower) apply(ctx context.Context, b batch) error {
	if err := f.awaitVisible(ctx, b.xids); err != nil {
		return err
	}
	asOf, err := f.clock.reached(ctx, f.conns.Source, b)
	if err != nil {
		return err
	}
	if f.tx == nil {
		if f.tx, err = f.conns.Target.Begin(ctx); err != nil {
			return fmt.Errorf("begin a batch: %w", err)
		}
		f.begun, f.changed = time.Now(), false
	}
	for _, c := range b.consumers {
		s, taken := b.shares[c]
		if !taken {
			continue
		}
		d := delivery{share: s, to: max(b.position, c.from), asOf: asOf, awaited: b.awaited, by: f}
		if b.position >= c.from {
			d.latest = b.latest
		}
		if err := f.excuse(ctx, c, c.sink.write(ctx, f.tx, d)); err != nil {
			return err
		}
		f.Counters.Changes(c.claim.Consumer, s.read, s.changes.Len())
		f.changed = f.changed || s.read > 0
	}
	if b.open || f.backlog.deep() && time.Since(f.begun) < catchUpSpan {
		return nil
	}
	return f.commit(ctx, b)
}

// commit confirms no more than the slowest consumer has, and comes back to a cache that is behind.
func (f *follower) commit(ctx context.Context, b batch) error {
	stored := b.position
	for _, c := range b.consumers {
		if slices.Contains(f.left, c) {
			continue
		} else if err := f.excuse(ctx, c, c.sink.settle(ctx, f.tx)); err != nil {
			return err
		}
		stored = min(stored, c.claim.Position)
		if _, taken := b.shares[c]; !taken || c.sink.writing().Err() == nil {
			context.AfterFunc(c.sink.writing(), func() { notify(f.backlog.due) })
		}
	}
	if err := f.tx.Commit(ctx); err != nil {
		return fmt.Errorf("commit a batch: %w", err)
	}
	f.tx, f.stored, f.commits = nil, stored, f.commits+1
	f.stream.Confirm(f.stored)
	if f.changed {
		f.Counters.Batch(time.Since(f.begun))
	}
	if f.changed || f.commits > 1 { // the first batch is often empty
		f.waits.clear(f.scope)
	}
	return nil
}

// excuse goes on without a consumer whose error says that it has been taken, or that its Redis is in trouble.
func (f *follower) excuse(ctx context.Context, c *consumer, err error) error {
	if errors.Is(err, catalog.ErrTaken) {
		err = errGap // if the claim still stands, it is the position that somebody has changed
	} else if !ofRedis(err) {
		return blame(c.claim, err)
	}
	f.left = append(f.left, c)
	return (&fault{c.claim, err}).record(ctx, f.conns.Target, f.Log)
}
