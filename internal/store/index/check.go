package index

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/database"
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
// Take returns a filter for each input, or nil if nothing is on its way to the index.
func round(ctx context.Context, c *verify.Check, take func(context.Context, *verify.Check) ([]DriftFilter, error)) error {
	filters, err := take(ctx, c)
	if err != nil {
		return err
	}
	tables, err := c.FindTables(ctx)
	if err != nil {
		return err
	} else if err := c.ResumePass(ctx, tables); err != nil {
		return err
	}
	comparisons, err := NewComparisons(ctx, c.Conns, c.Subject, tables, c.BatchBytes)
	if err != nil {
		return err
	} else if err := c.Pass.CheckBTrees(ctx, c.Conns.Target); err != nil {
		return err
	} else if c.Pass.Audit.Done {
		return c.Save(ctx)
	}
	for began := time.Now(); !c.Pass.Cursor.Done && time.Since(began) < roundSpan; {
		comparison := comparisons[c.Pass.Input]
		page, err := comparison.Next(ctx, c.Pass.Cursor)
		if err == nil && len(page.Differences) > 0 && filters != nil {
			page.Differences, err = filters[c.Pass.Input](ctx, comparison.Source, page.Differences)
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

// NewComparisons returns that of each input's side table with its source table, in pages that suit batches of the size.
func NewComparisons(ctx context.Context, conns database.Pair, index catalog.Consumer, tables []scan.Table, batchBytes int) ([]*reconcile.Comparison, error) {
	sources, err := scan.Sources(ctx, conns, index, tables)
	if err != nil {
		return nil, err
	}
	var comparisons []*reconcile.Comparison
	for i, in := range index.Inputs {
		stored, err := scan.Stored(ctx, conns.Target, index, in)
		if err != nil {
			return nil, err
		}
		comparisons = append(comparisons, &reconcile.Comparison{Source: sources[i], Stored: stored, Identity: in.Identity, PageBytes: batchBytes / 4})
	}
	return comparisons, nil
}

// anySnapshots takes the target's snapshot first, and needs no slot.
func anySnapshots(ctx context.Context, c *verify.Check) (filters []DriftFilter, _ error) {
	if err := c.SnapshotTarget(ctx); err != nil {
		return nil, err
	}
	_, moment, err := poll.Begin(ctx, c.Conns.Source, c.LookBack)
	if err != nil || c.Subject.State != catalog.Ready {
		return nil, err
	}
	if c.Subject.Polled() {
		if offsets, err := poll.Decode(c.Subject.Poll); err == nil && len(offsets) == len(c.Subject.Inputs) && moment.Follows(c.Subject.Lineage, offsets[0]) {
			for _, offset := range offsets {
				filters = append(filters, Unpolled(moment.Since(offset)))
			}
		}
		return filters, nil
	}
	if slot, found, err := logical.FindSlot(ctx, c.Conns.Source, c.Installed.Slot); err != nil || !found || slot.Lost {
		return nil, err
	}
	return slices.Repeat([]DriftFilter{unknownInTransit}, len(c.Subject.Inputs)), nil
}

// snapshotsAtSlot takes a temporary slot's snapshot, and the target's as soon as the index has passed that.
func snapshotsAtSlot(ctx context.Context, c *verify.Check) (filters []DriftFilter, _ error) {
	err := c.AtSlot(ctx, func(slot *source.TemporarySlot) (err error) {
		if c.Subject.State == catalog.Ready {
			filters, err = streamed(ctx, slot, c.Installed.Publication(), c.Subject, max(c.BatchBytes, 8<<20))
		}
		return err
	})
	return filters, err
}
