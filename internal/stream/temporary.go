package stream

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/pgrank/pgrank/batches"
	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/daemon/pace"
	"github.com/pgrank/pgrank/internal/daemon/waits"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/source"
	"github.com/pgrank/pgrank/internal/source/scan"
	"github.com/pgrank/pgrank/logical"
)

// A temporary stream feeds one consumer from a slot of its own, and applies in its caller's goroutine.
type temporary struct {
	lane
	consumer *consumer
	stream   *logical.Stream
}

// An Admission has the two moments at which a consumer can be made ready. Either may be nil.
type Admission struct {
	// CaughtUp is called once the consumer has caught up, and may take long. Each call of catchUp applies all
	// that had committed before that call.
	CaughtUp func(catchUp func() error) error
	// Met is called when the consumer is where the main stream takes over, and must be quick.
	Met func() error
}

// Admit follows the slot whose snapshot a writer has been filled from, and spends it. Once the writer has
// caught up, Admit hands it to the main stream. The WAL is the buffer meanwhile.
func (m *Main) Admit(ctx context.Context, conns database.Pair, writer Writer, slot *source.TemporarySlot, batchBytes int, a Admission) error {
	m.Positions.store(writer.Claimed().ID, slot.Start)
	return m.join(ctx, conns, writer, slot, batchBytes, a)
}

// join brings a writer from a temporary slot to the main stream, and neither has to wait for the other.
// The main slot is held at the writer's position already, so whatever happens to the main stream, a
// consumer that has caught up once can go on.
func (m *Main) join(ctx context.Context, conns database.Pair, writer Writer, slot *source.TemporarySlot, batchBytes int, a Admission) error {
	t := m.newTemporary(conns, newConsumer(writer, slot.Start), slot.Start, batchBytes)
	return t.follow(ctx, slot, func(ctx context.Context) error {
		err := t.approach(ctx)
		if err == nil && m.oldSenders && writer.Claimed().State != catalog.Ready {
			err = m.renewSender(ctx, t)
		}
		if err == nil && a.CaughtUp != nil {
			err = a.CaughtUp(func() error {
				_, err := t.reachPresent(ctx)
				return err
			})
		}
		if err != nil {
			return err
		}
		return m.takeOver(ctx, t, a.Met)
	})
}

func (m *Main) newTemporary(conns database.Pair, c *consumer, from logical.LSN, batchBytes int) *temporary {
	t := &temporary{consumer: c, lane: lane{
		Config: &m.Config, conns: conns, positions: m.Positions, snapshots: &m.snapshots,
		backlog: newBacklog(from, batchBytes), queue: newQueue(false),
	}}
	t.backlog.move(c, nil, t.queue)
	return t
}

// follow reads the slot into the backlog for as long as work runs, and spends it.
func (t *temporary) follow(ctx context.Context, slot *source.TemporarySlot, work func(context.Context) error) (err error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if t.stream, err = slot.Conn.Start(ctx, slot.Name, t.Publication, slot.Start); err != nil {
		return err
	}
	read := make(chan struct{})
	go func() {
		defer close(read)
		if err := newReader(t.backlog).run(ctx, t.stream); !errors.Is(err, errEnd) {
			stop(err)
		}
	}()
	defer func() {
		stop(nil)
		<-read
		t.stream.Close()
	}()

	if t.sessions, err = waits.SessionsOf(ctx, t.conns); err == nil {
		err = work(ctx)
	}
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// approach goes on catching up with the present until that is quick, or gets no quicker.
func (t *temporary) approach(ctx context.Context) error {
	for last := time.Duration(math.MaxInt64); ; {
		began := time.Now()
		if _, err := t.reachPresent(ctx); err != nil {
			return err
		}
		took := time.Since(began)
		if took < pace.Tick || took > last {
			return nil
		}
		last = took
	}
}

// reachPresent applies all that was committed before the call, and returns the LSN of a commit after that.
func (t *temporary) reachPresent(ctx context.Context) (logical.LSN, error) {
	present, err := logical.Mark(ctx, t.conns.Source)
	if err != nil {
		return 0, err
	}
	return present, t.reach(ctx, present)
}

// reach applies loads until it has committed at a position.
func (t *temporary) reach(ctx context.Context, position logical.LSN) error {
	for t.consumer.claim.Position < position || t.tx != nil {
		next, err := t.next(ctx)
		if err == nil {
			err = t.apply(ctx, next)
		}
		if err != nil {
			return err
		}
	}
	t.stream.Confirm(t.consumer.claim.Position)
	return nil
}

// renewSender sees that the main stream has a sender that started after the consumer's snapshot, and that
// any later one will too. A snapshot waits for every transaction that could mislead an old sender, and a
// stream starts no earlier than the last commit of the consumer that is furthest behind.
func (m *Main) renewSender(ctx context.Context, t *temporary) error {
	snapshot := t.consumer.from
	after, err := t.reachPresent(ctx)
	for ; err == nil; _, err = t.reachPresent(ctx) {
		if c := m.current(); c != nil && m.Positions.earliest() >= after {
			if c.start >= snapshot {
				return nil
			} else if logical.LSN(c.backlog.read.Load()) >= after {
				c.stop(errReconnect)
			}
		}
		if err := pace.Sleep(ctx, pace.Tick/2); err != nil {
			return err
		}
	}
	return err
}

// takeOver picks a position that neither stream has read past. The temporary stream ends there, and the
// main one folds the consumer's changes from there on. If the main stream is between two connections, or
// loses this one, the consumer is left ready but not followed, and catches up again.
func (m *Main) takeOver(ctx context.Context, t *temporary, met func() error) error {
	c, waiting := m.current(), newQueue(t.consumer.transactional)
	successor := newConsumer(t.consumer.writer, forever)
	successor.last, successor.awaited = commit{}, false // the temporary stream has yet to bring the last commit
	onMain := func(work func()) bool { return c != nil && c.backlog.locked(c.ctx, work) == nil }

	var meeting logical.LSN
	err := t.backlog.locked(ctx, func() {
		meeting = t.backlog.next()
		onMain(func() {
			meeting = max(meeting, c.backlog.next())
			successor.from = meeting
			c.backlog.move(successor, nil, waiting)
		})
		t.backlog.until = meeting
	})
	if err == nil {
		_, err = logical.Mark(ctx, t.conns.Source) // so that the temporary stream gets there at once
	}
	if err == nil {
		err = t.reach(ctx, meeting)
	}
	if err == nil && met != nil {
		err = met()
	}
	onMain(func() {
		if err != nil || waiting.detached || !c.backlog.adopt(successor, successor.unfollowed()) || !m.follow(c, successor) {
			c.backlog.move(successor, waiting, nil)
			return
		}
		if t.consumer.took > pace.Slow {
			m.extendProbation(successor)
		}
		c.place(successor, waiting)
	})
	return err
}

// Replay folds what a temporary slot has for a consumer up to a position, and spends the slot. It calls
// look with the folder of each input before each message, and at the end.
func Replay(ctx context.Context, slot *source.TemporarySlot, publication string, of catalog.Consumer, until logical.LSN, look func([]*batches.Folder) error) error {
	stream, err := slot.Conn.Start(ctx, slot.Name, publication, slot.Start)
	if err != nil {
		return err
	}
	defer stream.Close()

	c, r := &consumer{tables: newTables(of), from: slot.Start}, newReader(newBacklog(slot.Start, math.MaxInt/4))
	r.until = max(until, slot.Start)
	r.move(c, nil, newQueue(false))
	var folders []*batches.Folder
	for _, t := range c.tables {
		folders = append(folders, &t.folder)
	}
	for {
		if c.broken != nil {
			return scan.ErrMoved
		} else if err := look(folders); err != nil || r.position >= until {
			return err
		} else if err := r.next(ctx, stream); err != nil && !errors.Is(err, errEnd) {
			return err
		}
	}
}
