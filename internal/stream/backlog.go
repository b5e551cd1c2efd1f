package stream

import (
	"context"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/pgrank/pgrank/batches"
	"github.com/pgrank/pgrank/decode"
	"github.com/pgrank/pgrank/internal/daemon/pace"
	"github.com/pgrank/pgrank/logical"
)

const forever = logical.LSN(math.MaxUint64)

// A backlog is what has been read from a stream and not yet taken to be applied. While a lane applies one
// batch, later transactions fold into the next: the further behind it is, the more changes cancel.
//
// The reader has the backlog to itself for the length of a transaction, unless that fills a queue. It then
// lets that queue's lane take a batch that is partial, and must not be committed.
type backlog struct {
	limit    int           // in bytes, for all the queues, which have equal shares
	patience time.Duration // for a full queue that keeps the others waiting
	read     atomic.Uint64 // a copy of position, for those who need nothing else

	turn  chan struct{} // holds a token while somebody uses the fields below, or those of a queue
	taken chan struct{} // a queue has been emptied

	queues    []*queue
	relations map[uint32]*decode.Relation // all that the stream has sent a change of
	until     logical.LSN                 // nothing that committed from here on is read
	progress
}

// progress is how far a stream has been read.
type progress struct {
	open     bool        // inside a transaction
	current  logical.LSN // the commit of that transaction
	position logical.LSN // all that committed before it has been read
	awaited  logical.LSN // the latest position that somebody waits to see stored
	changed  logical.LSN // the position after the latest transaction that had changes for any consumer
	latest   commit      // of a transaction that sent anything
}

// A queue is the consumers of one lane, with their changes.
type queue struct {
	due    chan struct{} // there is something to apply
	urgent chan struct{} // somebody is waiting for that
	size   atomic.Int64  // in bytes
	// arrivals counts the source's changes that were for any index in the queue. Those for a cache
	// do not count, since larger batches are hardly cheaper for a cache.
	arrivals atomic.Int64

	consumers  []*consumer
	detachable bool          // its consumers can be read again from the slot
	detached   bool          // it has been removed from the backlog, with its changes
	delay      time.Duration // for which it has kept the reader waiting, since it last had room to spare
}

// A load is all that a lane takes from its queue at once.
type load struct {
	number   int // among those of its lane, from 1
	shares   []share
	detached bool // there are no shares, and will be no more
	progress
}

// A share is one consumer's part of a load.
type share struct {
	*consumer
	changes   Changes
	described [][]*decode.Relation // for each table, those that the stream has newly described
	read      int                  // changes that were folded into those
	xids      []uint32             // of their transactions
	partial   bool                 // the consumer has more to come from a transaction that it has had a part of
	broken    error                // why the consumer cannot follow the stream, if it cannot
}

func newBacklog(from logical.LSN, limit int) *backlog {
	b := &backlog{
		limit: limit, patience: pace.Slow, until: forever, progress: progress{position: from},
		relations: make(map[uint32]*decode.Relation),
		turn:      make(chan struct{}, 1), taken: make(chan struct{}, 1),
	}
	b.read.Store(uint64(from))
	return b
}

func newQueue(detachable bool) *queue {
	return &queue{detachable: detachable, due: make(chan struct{}, 1), urgent: make(chan struct{}, 1)}
}

// lock waits its turn. Waiters are served in order, so a lane gets in after any transaction.
func (b *backlog) lock(ctx context.Context) error {
	select {
	case b.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (b *backlog) unlock() { <-b.turn }

// locked runs work with the lock.
func (b *backlog) locked(ctx context.Context, work func()) error {
	if err := b.lock(ctx); err != nil {
		return err
	}
	defer b.unlock()
	work()
	return nil
}

// take empties a queue. It reports false, and takes nothing, if that would split a transaction needlessly.
func (b *backlog) take(ctx context.Context, q *queue) (l load, taken bool, _ error) {
	err := b.locked(ctx, func() {
		l = load{progress: b.progress, detached: q.detached}
		if taken = q.detached || b.full(q) || !slices.ContainsFunc(q.consumers, b.midway); !taken || q.detached {
			return
		}
		if q.size.Load() < b.room()/2 {
			q.delay = 0
		}
		for _, c := range q.consumers {
			s := c.take()
			s.partial = b.midway(c)
			l.shares = append(l.shares, s)
		}
		q.size.Store(0)
		notify(b.taken)
	})
	return l, taken, err
}

// The following methods need the lock.

// midway reports whether a consumer has had a part of the transaction that is being read.
func (b *backlog) midway(c *consumer) bool { return b.open && c.folded == b.current }

// room is the size at which a queue is full.
func (b *backlog) room() int64 { return int64(b.limit / max(len(b.queues), 1)) }

// full leaves a margin between transactions, so that only a large transaction is ever split.
func (b *backlog) full(q *queue) bool {
	if b.open {
		return q.size.Load() >= b.room()
	}
	return q.size.Load() >= b.room()*3/4
}

// next is the first position at which a consumer can join, since nothing from there on has been read.
func (b *backlog) next() logical.LSN {
	if b.open {
		return b.current + 1
	}
	return b.position
}

// move puts a consumer, with its changes, in another queue. A nil queue is none. The backlog has exactly
// the queues that have consumers.
func (b *backlog) move(c *consumer, from, to *queue) {
	size := int64(c.size())
	c.arrivedIn = to
	if from != nil {
		from.consumers = slices.DeleteFunc(from.consumers, func(other *consumer) bool { return other == c })
		if from.size.Add(-size); len(from.consumers) == 0 {
			b.queues = slices.DeleteFunc(b.queues, func(q *queue) bool { return q == from })
		}
	}
	if to != nil {
		if len(to.consumers) == 0 && !to.detached {
			b.queues = append(b.queues, to)
		}
		to.consumers = append(to.consumers, c)
		to.size.Add(size)
		notify(to.due)
	}
	notify(b.taken)
}

// makeRoom unlocks the backlog until no queue is full. A queue of one consumer that has kept the others waiting
// for too long is detached. The lock is held again afterwards, unless there is an error.
func (b *backlog) makeRoom(ctx context.Context) error {
	for {
		i := slices.IndexFunc(b.queues, b.full)
		if i < 0 {
			return nil
		}
		q, began := b.queues[i], time.Now()
		var impatient <-chan time.Time
		if q.detachable && len(q.consumers) == 1 && len(b.queues) > 1 {
			if q.delay >= b.patience {
				b.detach(q)
				continue
			}
			impatient = time.After(b.patience - q.delay)
		}
		for _, waiting := range b.queues {
			notify(waiting.due)
		}
		notify(q.urgent)
		b.unlock()
		select {
		case <-b.taken:
		case <-impatient:
		case <-ctx.Done():
		}
		if err := b.lock(ctx); err != nil {
			return err
		} else if impatient != nil {
			q.delay += time.Since(began)
		}
	}
}

func (b *backlog) detach(q *queue) {
	b.queues = slices.DeleteFunc(b.queues, func(other *queue) bool { return other == q })
	for _, c := range q.consumers {
		for _, t := range c.tables {
			t.folder = batches.Folder{}
		}
		c.xids = nil
	}
	q.detached = true
	q.size.Store(0)
	notify(q.due)
}

// notify leaves a token in c unless one is there already.
func notify(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
