package stream

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/failure"
	"github.com/pgrank/pgrank/internal/source"
	"github.com/pgrank/pgrank/internal/source/scan"
	"github.com/pgrank/pgrank/logical"
)

// A PartitionWriter can replace the rows of single partitions within a transaction. Inputs count from 0.
type PartitionWriter interface {
	Writer
	// RemovePartitions deletes their stored rows. It fails with [catalog.ErrTableChanged] if it cannot tell which those are.
	RemovePartitions(ctx context.Context, tx pgx.Tx, input int, partitions []uint32) error
	// LoadPartitions inserts the rows that they have in the open transaction on the source.
	LoadPartitions(ctx context.Context, source *pgx.Conn, tx pgx.Tx, input int, partitions []uint32, batchBytes int) error
}

// ReloadPartitions brings a ready consumer past changes to its tables' partitions, at the cost of those partitions'
// rows. It reads the WAL through slot, as [Main.CatchUp] does, and the consumer then has yet to catch up.
//
// It takes a snapshot, and then a position that is past all that the snapshot sees. One transaction on the target
// leads to that position, by these steps. In their order no key is ever stored twice, even if it has changed partition.
//
//  1. The rows of the partitions that are gone are deleted.
//  2. The other partitions, and the other tables, get their changes from the WAL.
//  3. The new partitions are read from the snapshot.
//  4. They get those of their changes from the WAL that the snapshot does not see.
func (m *Main) ReloadPartitions(ctx context.Context, conns database.Pair, claim *catalog.Claim, slot *source.TemporarySlot, batchBytes int) error {
	resumed, err := m.resumeOnCopy(ctx, conns, claim, slot)
	if err != nil {
		return err
	}
	writer, able := resumed.(PartitionWriter)
	if !able {
		return catalog.ErrTableChanged
	}
	outside, err := m.Source.Connect(ctx) // for all that the snapshot must not be used for
	if err != nil {
		return err
	}
	defer database.Close(outside)

	r := &reload{PartitionWriter: writer, inSnapshot: conns.Source, batchBytes: batchBytes}
	t := m.newTemporary(database.Pair{Source: outside, Target: conns.Target}, newConsumer(r, slot.Start), slot.Start, batchBytes)
	if err = r.begin(ctx, t); err == nil {
		err = t.follow(ctx, slot, func(ctx context.Context) error { return t.reach(ctx, t.firstCommit) })
	}
	if failure.Of(err) == failure.Fail {
		return catalog.ErrTableChanged // the role may read the table and not its partitions, so a repair decides
	} else if err != nil {
		return err
	}
	_, err = conns.Source.Exec(ctx, `COMMIT`)
	return err
}

// A reload is the writer during [Main.ReloadPartitions]. Its consumer has two tables for each input: first
// those with the partitions that stay, and then those with the new ones.
type reload struct {
	PartitionWriter
	inSnapshot *pgx.Conn
	batchBytes int

	changes    catalog.PartitionChanges
	later      []Batch // of the new partitions
	laterBytes int
}

// begin takes the snapshot, sets the stream up to end just after it, and does the first step.
func (r *reload) begin(ctx context.Context, t *temporary) error {
	check, snapshot, err := r.takeSnapshot(ctx, t)
	if err != nil {
		return err
	} else if t.firstCommit, err = logical.Mark(ctx, t.conns.Source); err != nil {
		return err
	} else if _, err := r.Claimed().CheckNewPartitions(ctx, t.conns.Source, check); err != nil {
		return err
	}
	r.changes, t.backlog.until = check.Partitions, t.firstCommit

	if err := t.begin(ctx, load{}); err != nil {
		return err
	} else if err := r.Claimed().Hold(ctx, t.tx); err != nil {
		return err
	}
	for i, change := range r.changes {
		staying, arriving := t.consumer.tables[i], newTable(r.Claimed().Inputs[i], 0, change.New)
		staying.partitions = slices.DeleteFunc(staying.partitions, func(oid uint32) bool { return slices.Contains(change.Gone, oid) })
		arriving.has, t.consumer.tables = snapshot.Sees, append(t.consumer.tables, arriving)
		if err := r.RemovePartitions(ctx, t.tx, i, change.Gone); err != nil {
			return err
		}
	}
	return r.Claimed().Note(ctx, t.tx, check.Facts)
}

// takeSnapshot returns one whose partitions were all being streamed before it was taken.
func (r *reload) takeSnapshot(ctx context.Context, t *temporary) (check catalog.TableCheck, snapshot source.Snapshot, _ error) {
	published, err := r.Claimed().CheckTables(ctx, t.conns, t.Publication)
	if err != nil {
		return check, snapshot, err
	} else if err := publishPartitions(ctx, t.conns, t.Publication, published); err != nil {
		return check, snapshot, err
	} else if _, err := r.inSnapshot.BeginTx(ctx, source.ReadOnly); err != nil {
		return check, snapshot, err
	} else if snapshot, err = source.CurrentSnapshot(ctx, r.inSnapshot); err != nil {
		return check, snapshot, err
	}
	check, err = r.Claimed().CheckTables(ctx, database.Pair{Source: r.inSnapshot, Target: t.conns.Target}, t.Publication)
	if err == nil && !published.Facts.Matches(check.Facts) {
		err = scan.ErrMoved
	}
	return check, snapshot, err
}

// Apply keeps the changes of the new partitions for the last step. They are those of a moment, unless a large
// transaction commits in that moment. Another snapshot will see that one.
func (r *reload) Apply(ctx context.Context, source *pgx.Conn, tx pgx.Tx, b Batch) error {
	later := b
	if b.Changes, later.Changes = b.Changes[:len(r.changes)], b.Changes[len(r.changes):]; later.Changes.Len() > 0 {
		for _, changes := range later.Changes {
			r.laterBytes += changes.Size()
		}
		if r.later = append(r.later, later); r.laterBytes > r.batchBytes {
			return scan.ErrMoved
		}
	}
	return r.PartitionWriter.Apply(ctx, source, tx, b)
}

func (r *reload) Finish(ctx context.Context, tx pgx.Tx) error {
	for i, change := range r.changes {
		if err := r.LoadPartitions(ctx, r.inSnapshot, tx, i, change.New, r.batchBytes); err != nil {
			return err
		}
	}
	for _, b := range r.later {
		b.To = r.Claimed().Position
		if err := r.PartitionWriter.Apply(ctx, r.inSnapshot, tx, b); err != nil {
			return err
		}
	}
	return r.PartitionWriter.Finish(ctx, tx)
}
