package pipeline

import (
	"context"
	"errors"
	"fmt"

	"github.com/pgrank/pgrank/batches"
	"github.com/pgrank/pgrank/decode"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/logical"
)

// A reader fills a backlog from a stream.
type reader struct {
	*backlog
	decoder   decode.Decoder
	relations map[uint32]*decode.Relation
	transaction
}

// A transaction is the one being read.
type transaction struct {
	commit   logical.LSN
	xid      uint32
	eventful bool // it has sent anything, and so every version of the server sends it
	wanted   bool // by a consumer
	marked   bool // somebody waits to see the position pass it
}

func newReader(b *backlog) *reader {
	return &reader{backlog: b, relations: make(map[uint32]*decode.Relation)}
}

// fill reads until the stream fails or ctx ends. If that is inside a transaction, or for a
// fault, nothing more can be taken.
func (b *backlog) fill(ctx context.Context, stream *logical.Stream) error {
	for r := newReader(b); ; {
		if err := r.next(ctx, stream); err != nil {
			return err
		}
	}
}

func (r *reader) next(ctx context.Context, stream *logical.Stream) error {
	event, err := stream.Next()
	switch {
	case database.Refused(err):
		return fmt.Errorf("%w: %w", errUnreadable, err)
	case err != nil:
		return err
	case event.Data == nil:
		return r.keepalive(ctx, event)
	}
	return r.message(ctx, event.Data)
}

// keepalive moves the position past other tables' WAL. Storing that writes WAL in turn, so it is
// left to the next heartbeat, unless the server is waiting to shut down.
func (r *reader) keepalive(ctx context.Context, event logical.Event) error {
	if r.open {
		return nil
	}
	if err := r.lock(ctx); err != nil {
		return err
	}
	if err := r.advance(event.End); err != nil {
		return err
	}
	if event.ReplyRequested {
		r.awaited = r.position
		notify(r.due)
	}
	r.unlock()
	return nil
}

func (r *reader) advance(to logical.LSN) error {
	r.position = max(r.position, to)
	for _, c := range r.consumers {
		if err := c.recognize(r.position, r.latest); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) message(ctx context.Context, data []byte) error {
	message, err := r.decoder.Decode(data)
	if err != nil {
		return fmt.Errorf("decode the stream: %w", err)
	}
	switch m := message.(type) {
	case *decode.Begin:
		if err := r.lock(ctx); err != nil {
			return err
		}
		r.open, r.transaction = true, transaction{commit: logical.LSN(m.FinalLSN), xid: m.Xid}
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
		for _, table := range m.RelationIDs {
			if err := r.offer(table, func(c *consumer) error { return c.truncate(table) }); err != nil {
				return err
			}
		}
	case *decode.LogicalMessage:
		r.eventful, r.marked = true, r.marked || string(m.Prefix) == logical.MarkPrefix
	}
	return nil
}

// offer has the consumers of a table fold one of its changes.
func (r *reader) offer(table uint32, fold func(*consumer) error) error {
	r.eventful = true
	for _, c := range r.consumers {
		if !c.wants(table, r.commit) {
			continue
		}
		before := c.folder.Size()
		if err := fold(c); err != nil {
			return err
		}
		r.wanted, c.folded, c.read = true, r.commit, c.read+1
		r.size.Add(int64(c.folder.Size() - before))
	}
	return nil
}

func (r *reader) change(ctx context.Context, table uint32, oldTuple, newTuple decode.Tuple) error {
	relation := r.relations[table]
	fits := func(t decode.Tuple) bool { return t == nil || len(t) == len(relation.Columns) }
	if !r.open || relation == nil || !fits(oldTuple) || !fits(newTuple) {
		return errors.New("decode the stream: a change does not fit the messages before it")
	}
	err := r.offer(table, func(c *consumer) error { return c.fold(relation, batches.Time(r.commit), oldTuple, newTuple) })
	if err != nil || r.size.Load() < r.limit {
		return err
	}
	if err := r.yield(ctx); err != nil {
		return err
	}
	return r.lock(ctx)
}

// finish ends a transaction. It waits for the applier well before the limit, so that only a large
// transaction is ever split.
func (r *reader) finish(ctx context.Context, m *decode.Commit) error {
	if !r.open {
		return errors.New("decode the stream: a commit has no transaction")
	}
	if r.eventful {
		r.latest = commit{r.commit, m.CommitTime}
	}
	if r.wanted {
		r.xids = append(r.xids, r.xid)
		r.size.Add(4)
	}
	if err := r.advance(logical.LSN(m.EndLSN)); err != nil {
		return err
	}
	if r.open = false; r.marked {
		r.awaited = r.position
	}
	if r.size.Load() >= r.limit*3/4 {
		return r.yield(ctx)
	}
	if r.wanted || r.marked {
		notify(r.due)
	}
	if r.marked {
		notify(r.urgent)
	}
	r.unlock()
	return nil
}

// yield unlocks the backlog and waits until the applier has emptied it. The position must be stored
// once the transaction ends, even if nothing more is folded.
func (r *reader) yield(ctx context.Context) error {
	select {
	case <-r.taken: // of an earlier batch
	default:
	}
	r.marked = true
	notify(r.due)
	notify(r.urgent)
	r.unlock()
	select {
	case <-r.taken:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
