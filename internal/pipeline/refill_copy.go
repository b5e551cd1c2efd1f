package pipeline

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/pgrank/pgrank/batches"
)

// copy is the comparison with nothing, for which the rows may come in any order. It reads one batch
// while it writes another.
func (r *refill) copy(ctx context.Context) error {
	full := make(chan *batches.Changes)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer close(full)
		return r.read(ctx, func() error {
			select {
			case full <- r.folder.Take():
				return nil
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		})
	})
	group.Go(func() error {
		for inserts := range full {
			if err := r.writer.Load(ctx, r.tx, inserts); err != nil {
				return err
			} else if err := r.keep(ctx); err != nil {
				return err
			}
		}
		return nil
	})
	return group.Wait()
}

// read folds every row of the table, and has the folder emptied whenever it is full, and at the end.
func (r *refill) read(ctx context.Context, empty func() error) error {
	const stride = 100 // rows that the meter is told of at a time

	key := make([]batches.Cell, len(r.writer.Identity))
	err := r.source.Read(ctx, func() error {
		return r.source.All(ctx, func(row []batches.Cell) error {
			for k, column := range r.writer.Identity {
				key[k] = row[column]
			}
			r.folder.Insert(batches.Time(r.position), key, row)
			r.rows, r.differences = r.rows+1, r.differences+1
			if r.rows%stride == 0 {
				_ = r.meter.Add(stride) // a broken terminal is no reason to stop
			}
			if r.folder.Size() < r.stepBytes() {
				return nil
			}
			return empty()
		})
	})
	if err != nil {
		return err
	}
	return empty()
}
