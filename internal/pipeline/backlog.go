package pipeline

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/pgrank/pgrank/logical"
)

// A backlog is what has been read from a stream and not yet taken to be applied. While one batch is
// being applied, later transactions fold into the next: the further behind, the more is consolidated.
//
// The reader has the backlog to itself for the length of a transaction, unless that outgrows the
// limit. It then lets the applier take a batch that is open, and must not be committed.
type backlog struct {
	limit int64        // in bytes
	size  atomic.Int64 // likewise
	kept  int64        // of that, what the last take left; only the applier uses it

	turn   chan struct{} // holds a token while somebody uses the fields below
	due    chan struct{} // there is something to apply
	urgent chan struct{} // somebody is waiting for that
	taken  chan struct{} // the applier has taken it

	consumers []*consumer
	progress
}

// progress is how far a stream has been read.
type progress struct {
	open     bool        // inside a transaction
	position logical.LSN // all that committed before it has been read
	awaited  logical.LSN // the latest position that somebody waits to see stored
	latest   commit      // of a transaction that sent anything
	xids     []uint32    // of those whose changes have yet to be taken
}

// A batch is the net effect of a stretch of the stream.
type batch struct {
	shares    map[*consumer]share
	consumers []*consumer
	progress
}

func newBacklog(consumers []*consumer, from logical.LSN, limit int) *backlog {
	return &backlog{
		limit: int64(limit), consumers: consumers, progress: progress{position: from},
		turn: make(chan struct{}, 1), due: make(chan struct{}, 1), urgent: make(chan struct{}, 1), taken: make(chan struct{}, 1),
	}
}

// lock waits its turn. Waiters are served in order, so the applier gets in after any transaction.
func (b *backlog) lock(ctx context.Context) error {
	select {
	case b.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (b *backlog) unlock() { <-b.turn }

// take empties the backlog, and forgets the consumers that have left. One that is still writing has no
// share in the batch, unless all are to have one or there is no room to keep its changes.
func (b *backlog) take(ctx context.Context, left []*consumer, all bool) (batch, error) {
	if err := b.lock(ctx); err != nil {
		return batch{}, err
	}
	defer b.unlock()

	b.consumers = slices.DeleteFunc(b.consumers, func(c *consumer) bool { return slices.Contains(left, c) })
	taken := batch{
		shares:    make(map[*consumer]share),
		consumers: slices.Clone(b.consumers),
		progress:  b.progress,
	}
	busy := 0
	for _, c := range b.consumers {
		if c.sink.writing().Err() == nil {
			busy += c.folder.Size()
		}
	}
	all, b.kept = all || int64(busy) >= b.limit/2, 0
	for _, c := range b.consumers {
		if !all && c.sink.writing().Err() == nil {
			b.kept += int64(c.folder.Size())
			continue
		}
		taken.shares[c] = share{c.folder.Take(), c.read, b.open && c.folded >= b.position}
		c.read = 0
	}
	b.xids = nil
	b.size.Store(b.kept)
	notify(b.taken)
	return taken, nil
}

// deep reports whether so much has gathered during a batch that readers are far behind in any case.
func (b *backlog) deep() bool { return b.size.Load()-b.kept >= min(b.limit/4, 512<<10) }

// admit stops the stream between two transactions, and adds any consumer that catchUp returns,
// even with an error. It must have all that was committed before catchUp was called.
func (b *backlog) admit(ctx context.Context, catchUp func() (*consumer, error)) error {
	for {
		if err := b.lock(ctx); err != nil {
			return err
		}
		if !b.open {
			break
		}
		b.unlock()
		if err := sleep(ctx, pollInterval); err != nil {
			return err
		}
	}
	defer b.unlock()

	c, err := catchUp()
	if c != nil {
		b.consumers = append(b.consumers, c)
	}
	return err
}
