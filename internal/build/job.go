// Package build makes one index or cache ready: a first build, a repair, or catching up after it has
// fallen far behind.
//
// A job fills the consumer from a temporary slot's snapshot, follows that slot until it has caught up, and
// hands the consumer to the main stream. It has connections of its own, so other jobs and the main stream go
// on meanwhile. If it is cut short, the consumer is simply still in need of one.
package build

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/daemon/waits"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/failure"
	"github.com/pgrank/pgrank/internal/monitor"
	"github.com/pgrank/pgrank/internal/source"
	"github.com/pgrank/pgrank/internal/source/poll"
	"github.com/pgrank/pgrank/internal/source/scan"
	"github.com/pgrank/pgrank/internal/stream"
	"github.com/pgrank/pgrank/logical"
	"github.com/pgrank/pgrank/sql"
)

// A Filler is what a job needs of the place where a consumer's rows go.
type Filler interface {
	// Refit makes sure that there is a place for the rows, and fits the consumer to its tables as described.
	// It comes before the job costs the source anything.
	Refit(ctx context.Context, conns database.Pair, claim *catalog.Claim, description []byte) error
	// Fill brings the consumer's rows to a snapshot, and returns the writer of what follows.
	Fill(ctx context.Context, snapshot *Snapshot) (stream.Writer, error)
}

// A Job is the work on one consumer.
type Job struct {
	database.Addresses
	Installed sql.Installation
	Main      *stream.Main // nil if nothing is streamed
	Filler    Filler
	// Poll applies one poll to a claimed index.
	Poll func(context.Context, database.Pair, *catalog.Claim) error

	ID string
	// FromScratch discards the stored rows first, for when they are too damaged to be compared.
	FromScratch bool
	BatchBytes  int
	SampleBytes int           // of the rows that a filler may keep to learn from
	LookBack    time.Duration // of a poll

	Log      *slog.Logger
	Waits    *waits.Register
	NewMeter monitor.NewMeter

	conns database.Pair
	claim *catalog.Claim
	first *look // at the tables that the consumer was fitted to; nil in a job that fits nothing
}

// Build fills or repairs the consumer, and leaves it ready: in the main stream, or for the poller to take up.
//
// Here and in [Job.CatchUp], an error of any class but [failure.Retry] has been recorded in the catalog.
// [catalog.ErrTaken] says that there was nothing left to do.
func (j *Job) Build(ctx context.Context) error { return j.run(ctx, j.build) }

// CatchUp returns a ready consumer to the main stream, which has stopped feeding it.
func (j *Job) CatchUp(ctx context.Context) error {
	return j.run(ctx, func(ctx context.Context) error {
		if j.claim.State != catalog.Ready || j.claim.Polled() {
			return catalog.ErrTaken
		} else if err := j.reloadPartitions(ctx); err != nil {
			return err
		}
		return j.withSlot(ctx, func(slot *source.TemporarySlot) error {
			return j.Main.CatchUp(ctx, j.conns, j.claim, slot, j.BatchBytes)
		})
	})
}

// reloadPartitions does nothing unless some have changed.
func (j *Job) reloadPartitions(ctx context.Context) error {
	check, err := j.claim.CheckTables(ctx, j.conns, j.Installed.Publication())
	if err != nil || !check.Partitions.Any() {
		return err
	}
	return j.withSlot(ctx, func(slot *source.TemporarySlot) error {
		return j.Main.ReloadPartitions(ctx, j.conns, j.claim, slot, j.BatchBytes)
	})
}

func (j *Job) run(ctx context.Context, work func(context.Context) error) error {
	err := j.attempt(ctx, work)
	if j.claim == nil || ctx.Err() != nil || failure.Of(err) == failure.Retry {
		return err
	}
	// On new connections, since those of the attempt may have been inside a transaction.
	conns, unrecorded := j.Connect(ctx)
	if unrecorded == nil {
		defer conns.Close()
		if err = j.reconsider(ctx, conns, err); failure.Of(err) == failure.Retry {
			return err
		}
		unrecorded = j.record(ctx, conns, err)
	}
	if unrecorded != nil {
		return errors.New(database.Explain(unrecorded)) // of the class Retry, whatever it is
	}
	return err
}

func (j *Job) attempt(ctx context.Context, work func(context.Context) error) (err error) {
	if j.conns, err = j.Connect(ctx); err != nil {
		return err
	}
	defer j.conns.Close()
	if err := tagAsJob(ctx, j.conns.Source, j.Installed.Slot); err != nil {
		return err
	}
	sessions, err := waits.SessionsOf(ctx, j.conns)
	if err != nil {
		return err
	}
	return j.Waits.During(waits.Activity{Scopes: j.scopes(), Sessions: sessions, ReadsTable: true}, func() (err error) {
		if j.claim, err = catalog.Take(ctx, j.conns.Target, j.ID); err != nil {
			return err
		}
		if dropping, err := j.claim.BeingDropped(ctx, j.conns.Target); err != nil {
			return err
		} else if dropping {
			return catalog.ErrTaken
		}
		return work(ctx)
	})
}

func (j *Job) scopes() []waits.Scope { return []waits.Scope{waits.Scope(j.ID)} }

func (j *Job) record(ctx context.Context, conns database.Pair, cause error) error {
	if failure.Of(cause) != failure.Postpone {
		return j.claim.GiveUp(ctx, conns.Target, j.Log, cause)
	}
	kind, reason := string(j.claim.Kind), database.OneLine(cause)
	if reason != j.claim.Error {
		j.Log.Warn("cannot fill the "+j.claim.Role()+"; will try again", kind, j.claim.Name, "error", reason)
	}
	now, err := source.Now(ctx, conns.Source)
	if err != nil {
		return err
	}
	return j.claim.Postpone(ctx, conns.Target, reason, now)
}

func (j *Job) build(ctx context.Context) (err error) {
	began, kind := time.Now(), string(j.claim.Kind)
	if j.claim.State == catalog.Ready || !j.claim.Polled() && j.Main == nil {
		return catalog.ErrTaken // by a namesake, since the catalog was read
	} else if err := j.refit(ctx); err != nil {
		return err
	}
	j.Log.Info("reading the table", kind, j.claim.Name, "state", j.claim.State)

	snapshot := &Snapshot{Claim: j.claim, Conns: j.conns, FromScratch: j.FromScratch, BatchBytes: j.BatchBytes, SampleBytes: j.SampleBytes, job: j}
	if j.claim.Polled() {
		err = j.fromPoll(ctx, snapshot)
	} else {
		err = j.withSlot(ctx, func(slot *source.TemporarySlot) error { return j.fromSlot(ctx, snapshot, slot) })
	}
	if err == nil {
		j.Log.Info(kind+" is ready", kind, j.claim.Name, "rows", snapshot.Read, "written", snapshot.Written, "took", time.Since(began).Round(time.Millisecond))
	}
	return err
}

// withSlot runs work on a temporary slot that has yet to be made.
func (j *Job) withSlot(ctx context.Context, work func(*source.TemporarySlot) error) error {
	slot, err := j.Main.NewTemporarySlot(ctx, j.Installed.Slot+jobInfix)
	if err != nil {
		return notOfTheConsumer(err)
	}
	defer slot.Conn.Close()
	err = j.Waits.During(waits.Activity{Scopes: j.scopes(), Slot: slot.Name}, func() error { return work(slot) })
	if errors.Is(err, stream.ErrUnreadable) {
		return notOfTheConsumer(err)
	}
	return err
}

// notOfTheConsumer returns an error of the class Retry, for trouble that is no reason to fail the consumer.
func notOfTheConsumer(err error) error {
	if failure.Of(err) == failure.Retry {
		return err
	}
	return errors.New(database.Explain(err))
}

// fromPoll fills the index from an ordinary snapshot, which is also where its polls start.
func (j *Job) fromPoll(ctx context.Context, snapshot *Snapshot) error {
	tx, moment, err := poll.Begin(ctx, j.conns.Source, j.LookBack)
	if err != nil {
		return err
	}
	if err := snapshot.open(ctx, tx, moment.Lineage, moment.LSN); err != nil {
		return err
	}
	sides, err := scan.Sources(ctx, j.conns, j.claim.Consumer, snapshot.Tables)
	if err != nil {
		return err
	}
	offset, err := moment.First(ctx, sides)
	if err != nil {
		return err
	}
	snapshot.AsOf, snapshot.finish = moment.AsOf, func(tx pgx.Tx) error {
		if err := j.claim.SetPoll(ctx, tx, offset.Encode()); err != nil {
			return err
		} else if j.claim.Replaces != "" {
			return nil
		}
		return j.claim.MarkReady(ctx, tx)
	}
	if _, err := j.Filler.Fill(ctx, snapshot); err != nil || j.claim.Replaces == "" {
		return err
	}
	return j.switchOver(ctx, func() error { return j.Poll(ctx, j.conns, j.claim) })
}

// fromSlot fills the consumer from a slot's snapshot, and follows that slot until it meets the main one.
func (j *Job) fromSlot(ctx context.Context, snapshot *Snapshot, slot *source.TemporarySlot) error {
	// The tables are published by now, so the slot streams all that its snapshot does not see.
	tx, err := j.Main.Snapshot(ctx, slot, j.conns.Source)
	if err != nil {
		return notOfTheConsumer(err)
	}
	for _, table := range j.claim.TableOIDs() {
		if err := logical.Publication(j.Installed.Publication()).Covers(ctx, j.conns.Source, table); err != nil {
			return notOfTheConsumer(err) // the next try publishes it again, or fails the consumer
		}
	}
	if err := snapshot.open(ctx, tx, slot.Lineage, slot.Start); err != nil {
		return err
	}
	writer, err := j.Filler.Fill(ctx, snapshot)
	if err != nil {
		return err
	}
	if j.claim.Replaces != "" {
		return j.Main.Admit(ctx, j.conns, writer, slot, j.BatchBytes, stream.Admission{
			CaughtUp: func(catchUp func() error) error { return j.switchOver(ctx, catchUp) },
		})
	}
	return j.Main.Admit(ctx, j.conns, writer, slot, j.BatchBytes, stream.Admission{Met: func() error {
		return j.claim.Write(ctx, j.conns.Target, func(tx pgx.Tx) error { return j.claim.MarkReady(ctx, tx) })
	}})
}
