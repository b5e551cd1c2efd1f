package index

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/source"
	"github.com/pgrank/pgrank/internal/source/poll"
	"github.com/pgrank/pgrank/internal/source/scan"
	"github.com/pgrank/pgrank/internal/verify"
	"github.com/pgrank/pgrank/internal/verify/reconcile"
	"github.com/pgrank/pgrank/logical"
)

// roundSpan is how long a check keeps one pair of snapshots, which hold vacuum back.
const roundSpan = 20 * time.Second

// Compare goes through the rows in rounds, each in one pair of snapshots, and then audits the groups and the tree.
func (Store) Compare(ctx context.Context, c *verify.Check) error {
	for snapshots := anySnapshots; c.Pass == nil || !c.Pass.Cursor.Done; {
		if err := round(ctx, c, snapshots); errors.Is(err, errTransitUnknown) {
			snapshots = snapshotsAtSlot
		} else if err != nil {
			return err
		}
		if err := c.EndSnapshots(ctx); err != nil {
			return err
		}
	}
	for !c.Pass.Audit.Done {
		if err := c.Pass.Audit.Next(ctx, c.Conns.Target, c.Subject, &c.Pass.Findings); err != nil {
			return err
		}
		if err := c.Save(ctx); err != nil {
			return err
		}
	}
	return nil
}

// round compares pages in the pair of snapshots that it has taken. The daemon goes on meanwhile.
func round(ctx context.Context, c *verify.Check, take func(context.Context, *verify.Check) (DriftFilter, error)) error {
	drift, err := take(ctx, c)
	if err != nil {
		return err
	}
	table, err := c.FindTable(ctx)
	if err != nil {
		return err
	} else if err := c.ResumePass(ctx, table); err != nil {
		return err
	}
	side, err := scan.Source(ctx, c.Conns, c.Subject, table)
	if err != nil {
		return err
	}
	comparison, err := NewComparison(ctx, c.Conns.Target, c.Subject, side, c.BatchBytes)
	if err != nil {
		return err
	}
	for began := time.Now(); !c.Pass.Cursor.Done && time.Since(began) < roundSpan; {
		page, err := comparison.Next(ctx, c.Pass.Cursor)
		if err == nil && len(page.Differences) > 0 {
			page.Differences, err = drift(ctx, side, page.Differences)
		}
		if err != nil {
			return err
		}
		c.Turn(page)
		if err := c.Save(ctx); err != nil {
			return err
		}
	}
	return nil
}

// NewComparison returns that of an index's side tables with its source, in pages that suit batches of the size.
func NewComparison(ctx context.Context, target *pgx.Conn, index catalog.Consumer, side *scan.Side, batchBytes int) (*reconcile.Comparison, error) {
	stored, err := scan.Stored(ctx, target, index)
	return &reconcile.Comparison{Source: side, Stored: stored, Identity: index.Identity, PageBytes: batchBytes / 4}, err
}

// anySnapshots takes the target's snapshot first, and needs no slot.
func anySnapshots(ctx context.Context, c *verify.Check) (DriftFilter, error) {
	if err := c.SnapshotTarget(ctx); err != nil {
		return nil, err
	}
	_, moment, err := poll.Begin(ctx, c.Conns.Source, c.LookBack)
	if err != nil || c.Subject.State != catalog.Ready {
		return nothingInTransit, err
	}
	if c.Subject.Polled() {
		if offset, err := poll.Decode(c.Subject.Poll); err == nil && moment.Follows(c.Subject.Lineage, offset) {
			return Unpolled(moment.Since(offset)), nil
		}
		return nothingInTransit, nil
	}
	if slot, found, err := logical.FindSlot(ctx, c.Conns.Source, c.Installed.Slot); err != nil || !found || slot.Lost {
		return nothingInTransit, err
	}
	return unknownInTransit, nil
}

// snapshotsAtSlot takes a temporary slot's snapshot, and the target's as soon as the index has passed that.
func snapshotsAtSlot(ctx context.Context, c *verify.Check) (drift DriftFilter, _ error) {
	drift = nothingInTransit
	err := c.AtSlot(ctx, func(slot *source.TemporarySlot) (err error) {
		if c.Subject.State == catalog.Ready {
			drift, err = streamed(ctx, slot, c.Installed.Publication(), c.Subject, max(c.BatchBytes, 8<<20))
		}
		return err
	})
	return drift, err
}
