package index

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/pgrank/pgrank/batches"
	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/source/scan"
)

// copy is the comparison with nothing, for which the rows may come in any order. It reads one batch
// while it writes another.
func (f *fill) copy(ctx context.Context, input int) error {
	loader, err := f.writer.newLoader(ctx, f.tx, input)
	if err != nil {
		return err
	}
	full := make(chan *batches.Changes)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer close(full)
		return f.read(ctx, input, func() error {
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
			if err := loader.load(ctx, f.tx, inserts); err != nil {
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
func (f *fill) read(ctx context.Context, input int, empty func() error) error {
	const stride = 100 // rows that the meter is told of at a time

	err := foldAll(ctx, f.inputs[input].Source, f.Claim.Inputs[input], &f.folder, func() error {
		f.Read, f.Written = f.Read+1, f.Written+1
		if f.Read%stride == 0 {
			_ = f.meter.Add(stride)
		}
		if f.folder.Size() < stepBytes(f.BatchBytes) {
			return nil
		}
		return empty()
	})
	if err != nil {
		return err
	}
	return empty()
}

// foldAll folds every row of a source table as an insert, and calls folded after each.
func foldAll(ctx context.Context, source *scan.Side, in catalog.Input, folder *batches.Folder, folded func() error) error {
	key := make([]batches.Cell, len(in.Identity))
	return source.Read(ctx, func() error {
		return source.All(ctx, func(row []batches.Cell) error {
			for k, column := range in.Identity {
				key[k] = row[column]
			}
			folder.Insert(0, key, row)
			return folded()
		})
	})
}
