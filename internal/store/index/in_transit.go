package index

import (
	"context"
	"errors"
	"slices"

	"github.com/pgrank/pgrank/batches"
	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/source"
	"github.com/pgrank/pgrank/internal/source/scan"
	"github.com/pgrank/pgrank/internal/stream"
	"github.com/pgrank/pgrank/internal/verify/reconcile"
)

// A DriftFilter knows which changes are in transit between a snapshot of the source and one of the side
// tables. It returns the differences that those do not explain, which are drift.
type DriftFilter func(ctx context.Context, side *scan.Side, differences []reconcile.Difference) ([]reconcile.Difference, error)

var (
	errTransitUnknown = errors.New("the snapshots cannot tell drift from lag")
	errTooFarApart    = errors.New("the index was too far from the source's snapshot to be compared with it")
)

// nothingInTransit is the filter of an index that nothing is on its way to.
func nothingInTransit(_ context.Context, _ *scan.Side, differences []reconcile.Difference) ([]reconcile.Difference, error) {
	return differences, nil
}

// unknownInTransit is the filter for any two snapshots, which is enough for as long as they agree.
func unknownInTransit(context.Context, *scan.Side, []reconcile.Difference) ([]reconcile.Difference, error) {
	return nil, errTransitUnknown
}

// Unpolled returns the filter for side tables that are behind the source, by the rows that a poll would read.
func Unpolled(since scan.Since) DriftFilter {
	return func(ctx context.Context, side *scan.Side, differences []reconcile.Difference) (drift []reconcile.Difference, _ error) {
		err := side.Read(ctx, func() error {
			unread, err := side.Within(ctx, since, reconcile.Keys(differences))
			for i, d := range differences {
				if !unread[i] {
					drift = append(drift, d)
				}
			}
			return err
		})
		return drift, err
	}
}

// streamed returns the filter for side tables that are ahead of a slot's snapshot, by the rows that the slot
// streams up to their position. Those have just been written whole, but for their carried cells.
func streamed(ctx context.Context, slot *source.TemporarySlot, publication string, index catalog.Consumer, limit int) (DriftFilter, error) {
	var folder *batches.Folder
	err := stream.Replay(ctx, slot, publication, index, index.Position, func(f *batches.Folder) error {
		if folder = f; f.Size() > limit {
			return errTooFarApart
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	changes := folder.Take()
	if changes.Truncated() {
		return nil, scan.ErrMoved
	}

	untouched := make(map[string][]int, changes.Len()) // for each key written, the columns that were not
	for change := range changes.All() {
		key := string(batches.AppendCells(nil, change.Key))
		untouched[key] = nil
		for column, cell := range change.Row {
			if cell.Kind == batches.Carried && string(batches.AppendCells(nil, change.Origin)) == key {
				untouched[key] = append(untouched[key], column)
			}
		}
	}
	return func(_ context.Context, _ *scan.Side, differences []reconcile.Difference) ([]reconcile.Difference, error) {
		return slices.DeleteFunc(differences, func(d reconcile.Difference) bool {
			columns, written := untouched[string(batches.AppendCells(nil, d.Key))]
			return written && !slices.ContainsFunc(d.Columns, func(column int) bool { return slices.Contains(columns, column) })
		}), nil
	}, nil
}
