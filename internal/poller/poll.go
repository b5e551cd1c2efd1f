package poller

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/batches"
	"github.com/pgrank/pgrank/internal/failure"
	"github.com/pgrank/pgrank/internal/source/poll"
)

func (x *polledIndex) poll(ctx context.Context) error {
	defer func() { x.polled = time.Now() }()
	return x.look(ctx, func(s snapshot) error {
		if !x.writer.Query {
			return x.pollTable(ctx, s)
		}
		return x.orSweepAll(ctx, s, x.pollQuery(ctx, s, false))
	})
}

// settle gives the writer a transaction without changes, which costs the source nothing unless it fails.
func (x *polledIndex) settle(ctx context.Context) error {
	err := x.write(ctx, func(pgx.Tx) error { return nil })
	if failure.Of(err) != failure.Fail {
		return err
	}
	return x.look(ctx, func(s snapshot) error { return x.orSweepAll(ctx, s, err) })
}

// read passes on the rows of an input that are past its offset, in batches.
func (x *polledIndex) read(ctx context.Context, s snapshot, input int, store func(*batches.Changes, poll.Offset) error) error {
	p := poll.Poll{
		Moment: s.Moment, Source: x.inputs[input].Source, File: s.tables[input].File, Identity: x.inputs[input].Identity, BatchBytes: x.BatchBytes,
	}
	if s.attached {
		p.Attached = s.Partitions[input].New
	}
	return p.Run(ctx, s.offsets[input], func(changes *batches.Changes, to poll.Offset) error {
		if x.Counters.Changes(x.writer.Consumer, changes.Len(), changes.Len()); changes.Len() > 0 {
			defer func(began time.Time) { x.Counters.Batch(time.Since(began)) }(time.Now())
		}
		return store(changes, to)
	})
}

// pollTable commits each batch, so that an interrupted poll goes on from its last one.
func (x *polledIndex) pollTable(ctx context.Context, s snapshot) error {
	return x.read(ctx, s, 0, func(changes *batches.Changes, to poll.Offset) error {
		return x.write(ctx, func(tx pgx.Tx) error {
			if err := x.writer.Store(ctx, tx, 0, changes); err != nil {
				return err
			}
			return x.record(ctx, tx, s, poll.Offsets{to})
		})
	})
}

// pollQuery commits the rows of all the inputs together. It can sweep them too.
func (x *polledIndex) pollQuery(ctx context.Context, s snapshot, sweep bool) error {
	return x.write(ctx, func(tx pgx.Tx) error {
		offsets := slices.Clone(s.offsets)
		for input := range x.inputs {
			err := x.read(ctx, s, input, func(changes *batches.Changes, to poll.Offset) error {
				offsets[input] = to
				return x.writer.Store(ctx, tx, input, changes)
			})
			if err == nil && sweep {
				err = x.sweepInput(ctx, tx, input)
			}
			if err != nil {
				return err
			}
		}
		return x.record(ctx, tx, s, offsets)
	})
}

// orSweepAll follows a write to an index on a query. The copies still have the rows that were deleted since the
// last sweep, and with those the query can give a key twice, or raise an error. So it is run again over copies
// that are exactly the snapshot's, before the index fails.
func (x *polledIndex) orSweepAll(ctx context.Context, s snapshot, err error) error {
	if !x.writer.Query || failure.Of(err) != failure.Fail {
		return err
	}
	return x.pollQuery(ctx, s, true)
}

// record stores how far a poll has got. New partitions count as read only once it is finished.
func (x *polledIndex) record(ctx context.Context, tx pgx.Tx, s snapshot, to poll.Offsets) error {
	if err := x.writer.MoveTo(ctx, tx, to[0].LSN, to[0].AsOf, x.awaited); err != nil {
		return err
	} else if err := x.writer.SetPoll(ctx, tx, to.Encode()); err != nil || to[0].Unfinished != nil {
		return err
	}
	return x.writer.Note(ctx, tx, s.Facts)
}
