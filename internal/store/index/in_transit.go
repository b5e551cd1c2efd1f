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

// streamed returns the filters for side tables that are ahead of a slot's snapshot, by the rows that the slot
// streams up to their position.
func streamed(ctx context.Context, slot *source.TemporarySlot, publication string, index catalog.Consumer, limit int) (filters []DriftFilter, _ error) {
	var folders []*batches.Folder
	err := stream.Replay(ctx, slot, publication, index, index.Position, func(all []*batches.Folder) error {
		size := 0
		for _, f := range all {
			size += f.Size()
		}
		if folders = all; size > limit {
			return errTooFarApart
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, folder := range folders {
		changes := folder.Take()
		if changes.Truncated() {
			return nil, scan.ErrMoved
		}
		filters = append(filters, justWritten(changes))
	}
	return filters, nil
}

// justWritten returns the filter for rows that have been written whole, but for their carried cells.
func justWritten(changes *batches.Changes) DriftFilter {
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
	}
}
