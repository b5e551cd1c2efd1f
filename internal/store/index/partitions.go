package index

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/batches"
	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/source/scan"
)

// RemovePartitions deletes the rows that an input has from some partitions. Unless those are all that there were,
// the input must hold each row's partition, which one from version 1 does not.
func (w *Writer) RemovePartitions(ctx context.Context, tx pgx.Tx, input int, partitions []uint32) error {
	var folder batches.Folder
	flush := func() error { return w.Store(ctx, tx, input, folder.Take()) }
	switch {
	case len(partitions) == 0:
		return nil
	case len(partitions) == len(w.Facts.Tables[input].Partitions):
		folder.Truncate()
		return flush()
	case !w.Inputs[input].KnowsPartitions():
		return catalog.ErrTableChanged
	}
	stored, err := scan.Stored(ctx, tx.Conn(), w.Consumer, w.Inputs[input])
	if err != nil {
		return err
	}
	return stored.InPartitions(ctx, partitions, func(key []batches.Cell) { folder.Delete(batches.Time(w.Position), key) }, flush)
}

// LoadPartitions inserts into an input the rows that some partitions have in the open transaction on the source.
func (w *Writer) LoadPartitions(ctx context.Context, source *pgx.Conn, tx pgx.Tx, input int, partitions []uint32, batchBytes int) error {
	var folder batches.Folder
	flush := func() error { return w.Store(ctx, tx, input, folder.Take()) }
	for _, oid := range partitions {
		table, err := scan.Find(ctx, source, oid)
		if err != nil {
			return err
		}
		side, err := scan.Source(ctx, database.Pair{Source: source, Target: tx.Conn()}, w.Consumer, w.Inputs[input], table)
		if err != nil {
			return err
		}
		err = foldAll(ctx, side, w.Inputs[input], &folder, func() error {
			if folder.Size() < stepBytes(batchBytes) {
				return nil
			}
			return flush()
		})
		if err != nil {
			return err
		}
	}
	return flush()
}
