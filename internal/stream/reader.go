package stream

import (
	"context"
	"errors"
	"fmt"

	"github.com/pgrank/pgrank/batches"
	"github.com/pgrank/pgrank/decode"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/logical"
)

// ErrUnreadable is a stream that the source refuses to go on with. It would stop at the same place
// every time, and keep the WAL from there on, so its slot has to be replaced.
var ErrUnreadable = errors.New("the source cannot decode the replication slot")

// A reader fills a backlog from a stream.
type reader struct {
	*backlog
	decoder decode.Decoder
	transaction
}

// A transaction is the one being read.
type transaction struct {
	xid      uint32
	eventful bool // it has sent anything, and so every version of the server sends it
	wanted   bool // it has changes for a consumer
	marked   bool // somebody waits to see the position pass it
}

func newReader(b *backlog) *reader {
	return &reader{backlog: b}
}

// run reads until the stream fails or ctx ends. If that is inside a transaction, nothing more can be taken.
func (r *reader) run(ctx context.Context, stream *logical.Stream) error {
	for {
		if err := r.next(ctx, stream); err != nil {
			return err
		}
	}
}

func (r *reader) next(ctx context.Context, stream *logical.Stream) error {
	event, err := stream.Next()
	switch {
	case database.Refused(err):
		return fmt.Errorf("%w: %w", ErrUnreadable, err)
	case err != nil:
		return err
	case event.Data == nil:
		return r.keepalive(ctx, event)
	}
	message, err := r.decoder.Decode(event.Data)
	if err != nil {
		return fmt.Errorf("decode the stream: %w", err)
	}
	return r.message(ctx, message)
}

// keepalive moves the position past other tables' WAL. Storing that writes WAL in turn, so it is
// left to the next heartbeat, unless the server is waiting to shut down.
func (r *reader) keepalive(ctx context.Context, event logical.Event) error {
	if r.open {
		return nil
	}
	return r.locked(ctx, func() { r.advance(event.End, event.ReplyRequested) })
}

// advance moves the position, between two transactions. If it is awaited, every lane stores it at once.
func (r *reader) advance(to logical.LSN, awaited bool) {
	r.position = min(max(r.position, to), r.until)
	r.read.Store(uint64(r.position))
	if awaited = awaited || r.position == r.until; awaited {
		r.awaited = r.position
	}
	for _, q := range r.queues {
		for _, c := range q.consumers {
			if c.recognize(r.position, r.latest); c.broken != nil {
				notify(q.due)
			}
		}
		if awaited {
			notify(q.due)
			notify(q.urgent)
		}
	}
}

func (r *reader) message(ctx context.Context, message decode.Message) error {
	switch m := message.(type) {
	case *decode.Begin:
		return r.begin(ctx, m)
	case *decode.Commit:
		return r.finish(ctx, m)
	case *decode.Relation:
		r.relations[m.ID] = m
	case *decode.Insert:
		return r.change(ctx, m.RelationID, nil, m.New)
	case *decode.Update:
		if m.Old == nil {
			return r.change(ctx, m.RelationID, m.New, m.New)
		}
		return r.change(ctx, m.RelationID, m.Old, m.New)
	case *decode.Delete:
		return r.change(ctx, m.RelationID, m.Old, nil)
	case *decode.Truncate:
		for _, oid := range m.RelationIDs {
			r.offer(oid, func(t *table) error { return t.truncate(oid) })
		}
	case *decode.LogicalMessage:
		r.eventful, r.marked = true, r.marked || string(m.Prefix) == logical.MarkPrefix
	}
	return nil
}

// errEnd says that the reader has got as far as it was to.
var errEnd = errors.New("the stream has reached its end")

func (r *reader) begin(ctx context.Context, m *decode.Begin) error {
	if err := r.lock(ctx); err != nil {
		return err
	}
	if logical.LSN(m.FinalLSN) >= r.until {
		r.advance(r.until, true)
		r.unlock()
		return errEnd
	}
	r.open, r.current, r.transaction = true, logical.LSN(m.FinalLSN), transaction{xid: m.Xid}
	return nil
}

// offer has the consumers of a relation fold one of its changes, and reports whether that has filled a queue.
func (r *reader) offer(oid uint32, fold func(*table) error) (filled bool) {
	r.eventful = true
	for _, q := range r.queues {
		forIndex := false
		for _, c := range q.consumers {
			for _, t := range c.tables {
				if !c.wants(t, oid, r.current, r.xid) {
					continue
				}
				r.wanted = true
				before := c.size()
				if c.folded != r.current {
					c.folded, c.xids = r.current, append(c.xids, r.xid)
				}
				c.broken, c.read = fold(t), c.read+1
				q.size.Add(int64(c.size() - before))
				filled, forIndex = filled || r.full(q), forIndex || c.transactional
			}
		}
		if forIndex {
			q.arrivals.Add(1)
		}
	}
	return filled
}

func (r *reader) change(ctx context.Context, oid uint32, oldTuple, newTuple decode.Tuple) error {
	relation := r.relations[oid]
	fits := func(t decode.Tuple) bool { return t == nil || len(t) == len(relation.Columns) }
	if !r.open || relation == nil || !fits(oldTuple) || !fits(newTuple) {
		return errors.New("decode the stream: a change does not fit the messages before it")
	}
	if r.offer(oid, func(t *table) error { return t.fold(relation, batches.Time(r.current), oldTuple, newTuple) }) {
		return r.makeRoom(ctx)
	}
	return nil
}

// finish ends a transaction.
func (r *reader) finish(ctx context.Context, m *decode.Commit) error {
	if !r.open {
		return errors.New("decode the stream: a commit has no transaction")
	}
	if r.eventful {
		r.latest = commit{r.current, m.CommitTime}
	}
	r.open = false
	r.advance(logical.LSN(m.EndLSN), r.marked)
	if r.wanted {
		r.changed = r.position
		for _, q := range r.queues {
			notify(q.due)
		}
	}
	if err := r.makeRoom(ctx); err != nil {
		return err
	}
	r.unlock()
	return nil
}
