package stream

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pgrank/pgrank/internal/daemon/pace"
	"github.com/pgrank/pgrank/logical"
)

// maxIndexLanes bounds the connections that slow indexes take. Past it, they catch up from the WAL in turns.
const maxIndexLanes = 6

// A connection is the main stream from one START_REPLICATION until that ends, with its lanes.
type connection struct {
	main    *Main
	stream  *logical.Stream
	start   logical.LSN
	backlog *backlog

	ctx        context.Context // ends, with the reason, when the connection does
	stop       context.CancelCauseFunc
	indexLanes atomic.Int32

	lanes []*mainLane // oldest first; under the backlog's lock

	mu      sync.Mutex
	stopped bool // no goroutine may be added, since run waits for them
	running sync.WaitGroup
}

// run reads and confirms until the connection is stopped. If the stream fails, so does a write that is
// under way: a source that is shutting down waits for us to leave.
func (c *connection) run() error {
	c.spawn(func() error { return newReader(c.backlog).run(c.ctx, c.stream) })
	for tick := time.Tick(time.Second); c.ctx.Err() == nil; c.confirm() {
		select {
		case <-c.main.Positions.moved:
		case <-tick: // with no consumers, nothing is stored
		case <-c.ctx.Done():
		}
	}
	c.mu.Lock()
	c.stopped = true
	c.mu.Unlock()
	c.running.Wait()
	c.confirm()
	c.stream.Close()
	return context.Cause(c.ctx)
}

func (c *connection) confirm() {
	c.stream.Confirm(min(logical.LSN(c.backlog.read.Load()), c.main.Positions.earliest()))
}

// spawn runs a part of the connection, whose error stops all the others.
func (c *connection) spawn(part func() error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stopped {
		return
	}
	c.running.Go(func() {
		if err := part(); err != nil {
			c.stop(err)
		}
	})
}

func (c *connection) hasSpareLane() bool { return c.indexLanes.Load() < maxIndexLanes }

// The following methods need the backlog's lock.

// place moves a consumer from a queue, which may be nil, to a lane that it can share, or else to a new one.
func (c *connection) place(consumer *consumer, from *queue) {
	if !c.hasSpareLane() {
		c.main.endProbation(consumer)
	}
	if shared := c.laneFor(consumer, nil); shared != nil {
		c.share(consumer, from, shared)
	} else {
		c.addLane(consumer, from, nil)
	}
}

// share moves a consumer to a lane. That lane may have just begun a write that nothing limits, so a
// consumer that it has not taken up in time is moved on.
func (c *connection) share(consumer *consumer, from *queue, to *mainLane) {
	c.backlog.move(consumer, from, to.queue)
	c.spawn(func() error {
		if err := pace.Sleep(c.ctx, pace.Slow); err != nil {
			return err
		}
		return c.backlog.locked(c.ctx, func() {
			if consumer.arrivedIn == to.queue && !to.queue.detached && !to.keepsUp() && len(to.queue.consumers) > 1 {
				c.place(consumer, to.queue)
			}
		})
	})
}

// laneFor returns the oldest lane that keeps up and would take a consumer, or nil. It looks only at lanes
// that are older than before, unless that is nil, so that two lanes never move into each other.
func (c *connection) laneFor(consumer *consumer, before *mainLane) *mainLane {
	if !consumer.shares() || c.main.onProbation(consumer) {
		return nil
	}
	for _, l := range c.lanes {
		if l == before {
			break
		} else if l.keepsUp() {
			return l
		}
	}
	return nil
}

// setApart takes a slow consumer out of a lane that it shares. Its first load is as for addLane.
func (c *connection) setApart(consumer *consumer, from *queue, first *load) {
	if c.hasSpareLane() {
		c.addLane(consumer, from, first)
	} else {
		c.leaveToCatchUp(consumer, from)
	}
}

// leaveToCatchUp stops feeding a consumer, which a job then brings back. The slot keeps its WAL meanwhile.
func (c *connection) leaveToCatchUp(consumer *consumer, from *queue) {
	c.main.Log.Info("it has fallen far behind, and will catch up from the WAL", string(consumer.claim.Kind), consumer.claim.Name)
	c.backlog.move(consumer, from, nil)
	c.main.forget(consumer)
}

// addLane gives a consumer a lane of its own, which starts with the load unless that is nil.
func (c *connection) addLane(consumer *consumer, from *queue, first *load) {
	shared := consumer.shares()
	l := &mainLane{connection: c, shared: shared, lane: lane{
		Config: &c.main.Config, backlog: c.backlog, queue: newQueue(consumer.transactional), positions: c.main.Positions,
		snapshots: &c.main.snapshots,
	}}
	if from != nil && from.detached {
		l.queue.detached = true
	}
	c.backlog.move(consumer, from, l.queue)
	c.lanes = append(c.lanes, l)
	if shared {
		c.indexLanes.Add(1)
	}
	c.spawn(func() error {
		if shared {
			defer c.indexLanes.Add(-1)
		}
		return l.run(c.ctx, first)
	})
}
