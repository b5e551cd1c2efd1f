package pipeline

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/pgrank/pgrank/batches"
	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/source/scan"
	"github.com/pgrank/pgrank/internal/verify/reconcile"
	"github.com/pgrank/pgrank/logical"
)

// A lag knows what happened between a snapshot of the source and one of the side tables. It returns
// the differences that this does not explain, which are drift.
type lag func(ctx context.Context, source *scan.Side, differences []reconcile.Difference) ([]reconcile.Difference, error)

var (
	errLagUnknown = errors.New("the snapshots cannot tell drift from lag")
	errLagTooLong = errors.New("the index was too far from the source's snapshot to be compared with it")
)

// noLag is that of an index that nothing is on its way to.
func noLag(_ context.Context, _ *scan.Side, differences []reconcile.Difference) ([]reconcile.Difference, error) {
	return differences, nil
}

// unknownLag is that between any two snapshots, which is enough for as long as they agree.
func unknownLag(context.Context, *scan.Side, []reconcile.Difference) ([]reconcile.Difference, error) {
	return nil, errLagUnknown
}

// pollLag is that of side tables that are behind the source, by the rows that a poll would read.
func pollLag(since scan.Since) lag {
	return func(ctx context.Context, source *scan.Side, differences []reconcile.Difference) (drift []reconcile.Difference, _ error) {
		err := source.Read(ctx, func() error {
			unread, err := source.Within(ctx, since, reconcile.Keys(differences))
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

// streamLag is that of side tables that are ahead of a slot's snapshot, by the rows that the slot
// streams up to their position. Those have just been written whole, but for their carried cells.
func streamLag(ctx context.Context, stream *logical.Stream, index catalog.Consumer, from logical.LSN, limit int) (lag, error) {
	var folder *batches.Folder
	err := replay(ctx, stream, index, from, index.Position, func(f *batches.Folder) error {
		if folder = f; f.Size() > limit {
			return errLagTooLong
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

// replay folds what a stream has for a consumer between two positions. It calls look before each message, and at the end.
func replay(ctx context.Context, stream *logical.Stream, of catalog.Consumer, from, until logical.LSN, look func(*batches.Folder) error) error {
	c := newConsumer(&catalog.Claim{Consumer: of}, nil)
	c.from, c.until = from, until
	for r := newReader(newBacklog([]*consumer{c}, from, math.MaxInt/4)); ; {
		if err := look(&c.folder); err != nil || r.position >= until {
			return err
		} else if err := r.next(ctx, stream); err != nil {
			return err
		}
	}
}
