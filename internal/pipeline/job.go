package pipeline

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/source/poll"
	"github.com/pgrank/pgrank/logical"
	"github.com/pgrank/pgrank/sql"
)

// A job builds, rebuilds or repairs one consumer, on connections of its own, while the others go on.
// If it is cut short, the consumer is simply still in need of one.
type job struct {
	Options
	conns       database.Pair
	installed   sql.Installation
	lineage     string // of the source that the snapshot is to be of
	claim       *catalog.Claim
	description []byte // of the table, as the consumer was fitted to it
	// fromScratch empties the side tables first, for when they are too damaged to be compared.
	fromScratch bool

	rows, differences int64 // read and written
}

var errGaveWay = errors.New("it gave way to a statement that needs the table to itself")

// A filler brings a consumer to a snapshot, and ends that. It returns the sink for what follows.
type filler func(context.Context, sighting) (sink, error)

// run ends with the consumer ready: in the main stream's backlog, or for the poller to take up.
func (j *job) run(ctx context.Context, name string, main *mainStream) (err error) {
	started := time.Now()
	if j.conns, err = j.Connect(ctx); err != nil {
		return err
	}
	defer j.conns.Close()
	if err := enlistJob(ctx, j.conns.Source, j.installed.Slot); err != nil {
		return err
	}
	work, err := activityOn(ctx, j.conns)
	if err != nil {
		return err
	}
	work.name, work.slot, work.readsTable, work.isJob = name, j.installed.Slot+jobInfix, true, true
	end := j.waits.begin(work)
	defer func() {
		if end() && err != nil {
			err = errGaveWay
		}
	}()
	if j.claim, err = catalog.Take(ctx, j.conns.Target, name); err != nil {
		return err
	} else if j.claim.Error == catalog.Dropping {
		return catalog.ErrTaken
	}
	kind, fill := string(j.claim.Kind), filler(j.fillIndex)
	if j.claim.Kind == catalog.Cache {
		fill, err = j.cacheFiller(ctx)
	}
	if err == nil {
		err = j.refit(ctx)
	}
	if err != nil {
		return blame(j.claim, err)
	}
	j.Log.Info("reading the table", kind, name, "state", j.claim.State)

	switch {
	case j.claim.Polled():
		err = blame(j.claim, j.fromPoll(ctx))
	case main == nil:
		err = catalog.ErrTaken // by a namesake, since the catalog was read
	default:
		err = j.fromSlot(ctx, fill, main)
	}
	if err == nil {
		j.Log.Info(kind+" is ready", kind, name, "rows", j.rows, "written", j.differences, "took", time.Since(started).Round(time.Millisecond))
	}
	return err
}

// fromPoll fills the index from an ordinary snapshot, which is also where its polls start.
func (j *job) fromPoll(ctx context.Context) error {
	source, moment, err := poll.Begin(ctx, j.conns.Source, j.LookBack)
	if err != nil {
		return err
	}
	j.lineage = moment.Lineage
	seen, err := j.sight(ctx, source, moment.LSN)
	if err != nil {
		return err
	}
	r, err := newRefill(ctx, j, seen)
	if err != nil {
		return err
	}
	offset, err := moment.First(ctx, r.source)
	if err != nil {
		return err
	}
	return r.run(ctx, moment.AsOf, func(tx pgx.Tx) error {
		if err := j.claim.SetPoll(ctx, tx, offset.Encode()); err != nil {
			return err
		}
		return j.claim.MarkReady(ctx, tx)
	})
}

// fromSlot fills the consumer from a temporary slot's snapshot, and follows that slot until it meets the
// main one. The WAL is the buffer meanwhile.
func (j *job) fromSlot(ctx context.Context, fill filler, main *mainStream) error {
	// The table is published by now, so the slot streams all that its snapshot does not see.
	slot, err := newTemporarySlot(ctx, j.Options, j.conns.Source, j.installed.Slot+jobInfix)
	if err != nil {
		return err
	}
	defer slot.conn.Close()
	if slot.lineage != j.lineage {
		return errors.New("the source is no longer the server that the main stream reads")
	}
	if err := logical.Publication(j.installed.Publication()).Covers(ctx, j.conns.Source, j.claim.TableOID); err != nil {
		return err // the next try publishes it again, or fails the consumer
	}
	seen, err := j.sight(ctx, slot.source, slot.start)
	if err != nil {
		return blame(j.claim, err)
	}
	to, err := fill(ctx, seen)
	if err != nil {
		return blame(j.claim, err)
	}

	temporary, err := j.follow(ctx, slot.conn, j.conns, slot.name, j.installed.Publication(), slot.start)
	if err != nil {
		return err
	}
	defer temporary.close()
	temporary.scope = scope{name: j.claim.Name}
	temporary.patient = true // so that the consumer is handed over at a commit, with nothing under way
	temporary.feed([]sink{to}, j.batchBytes())
	return j.join(ctx, to, temporary, main)
}

// refit fits the consumer to its table, and publishes that if it is to be streamed.
func (j *job) refit(ctx context.Context) error {
	table, err := j.claim.Locate(ctx, j.conns.Source, j.installed.Publication())
	if err != nil {
		return err
	}
	if j.description, err = table.Describe(ctx, j.conns.Source); err != nil {
		return err
	}
	if err := j.write(ctx, func(tx pgx.Tx) error { return j.claim.Refit(ctx, tx, j.description) }); err != nil || j.claim.Polled() {
		return err
	}
	return publish(ctx, j.conns.Source, j.installed, table.OID)
}

// join hands the consumer over to the main stream. That has to stand still for the last lap, so the
// earlier laps go on until they are short, or get no shorter.
func (j *job) join(ctx context.Context, to sink, temporary *follower, main *mainStream) error {
	lap := func() (time.Duration, error) {
		started := time.Now()
		mark, err := logical.Mark(ctx, j.conns.Source)
		if err == nil {
			err = temporary.applyUntil(mark)
		}
		return time.Since(started), err
	}
	for last := time.Duration(math.MaxInt64); ; {
		took, err := lap()
		if err != nil {
			return err
		} else if took < pollInterval || took > last {
			break
		}
		last = took
	}

	markReady := func() error { return j.write(ctx, func(tx pgx.Tx) error { return j.claim.MarkReady(ctx, tx) }) }
	if main.oldSender {
		catchUp := func() error {
			_, err := lap()
			return err
		}
		if err := j.endMain(ctx, main, catchUp); err != nil {
			return err
		} else if err := catchUp(); err != nil {
			return err
		}
		return markReady()
	}
	return main.backlog.admit(ctx, func() (*consumer, error) {
		if _, err := lap(); err != nil {
			return nil, err
		}
		// A commit that seems to have failed may not have, and the slot must not move on without a ready
		// consumer. If it did fail, the next job takes that back.
		err := markReady()
		return newConsumer(j.claim, to), err
	})
}

// write runs one transaction on the consumer.
func (j *job) write(ctx context.Context, work func(pgx.Tx) error) error {
	return pgx.BeginFunc(ctx, j.conns.Target, func(tx pgx.Tx) error {
		if err := j.claim.Hold(ctx, tx); err != nil {
			return err
		}
		return work(tx)
	})
}
