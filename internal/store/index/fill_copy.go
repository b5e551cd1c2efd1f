package index

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/pgrank/pgrank/batches"
)

// copy is the comparison with nothing, for which the rows may come in any order. It reads one batch
// while it writes another.
func (f *fill) copy(ctx context.Context) error {
	full := make(chan *batches.Changes)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer close(full)
		return f.read(ctx, func() error {
			select {
			case full <- f.folder.Take():
				return nil
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		})
	})
	group.Go(func() error {
		for inserts := range full {
			if err := f.writer.load(ctx, f.tx, inserts); err != nil {
				return err
			} else if err := f.keep(ctx); err != nil {
				return err
			}
		}
		return nil
	})
	return group.Wait()
}

// read folds every row of the table, and has the folder emptied whenever it is full, and at the end.
func (f *fill) read(ctx context.Context, empty func() error) error {
	const stride = 100 // rows that the meter is told of at a time

	key := make([]batches.Cell, len(f.writer.Identity))
	err := f.source.Read(ctx, func() error {
		return f.source.All(ctx, func(row []batches.Cell) error {
			for k, column := range f.writer.Identity {
				key[k] = row[column]
			}
			f.folder.Insert(batches.Time(f.Position), key, row)
			f.Read, f.Written = f.Read+1, f.Written+1
			if f.Read%stride == 0 {
				_ = f.meter.Add(stride)
			}
			if f.folder.Size() < f.stepBytes() {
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
