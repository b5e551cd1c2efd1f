package poll

import (
	"context"

	"github.com/pgrank/pgrank/batches"
	"github.com/pgrank/pgrank/internal/source/scan"
)

// A Poll reads the rows that a moment's snapshot has past an offset.
type Poll struct {
	Moment
	Source     *scan.Side // in the moment's transaction
	File       uint32     // of the table
	Identity   []int      // the columns that make up a key
	Attached   []uint32   // partitions that are to be read whole
	BatchBytes int
}

// Run passes the rows to store in batches, each with the offset that covers it and those before it.
// There is always a last batch, even if it is empty. A row comes as an update, whether or not it is stored.
//
// If the offset is that of an interrupted poll, Run finishes that one, and so reaches an earlier moment.
func (p Poll) Run(ctx context.Context, from Offset, store func(*batches.Changes, Offset) error) error {
	var folder batches.Folder
	var to Offset
	err := p.Source.Read(ctx, func() (err error) {
		var after *string
		if u := from.Unfinished; u != nil && u.File == p.File && len(p.Attached) == 0 {
			after, to = &u.Place, u.Then
		} else if to, err = p.following(ctx, p.Source, from); err != nil {
			return err
		}

		key := make([]batches.Cell, len(p.Identity))
		return p.Source.Changed(ctx, p.Since(from), p.Attached, after, func(place []byte, row []batches.Cell) error {
			for k, column := range p.Identity {
				key[k] = row[column]
			}
			if folder.Update(batches.Time(p.LSN), key, key, row); folder.Size() < p.BatchBytes {
				return nil
			}
			from.Unfinished = &unfinished{Place: string(place), File: p.File, Then: to}
			return store(folder.Take(), from)
		})
	})
	if err != nil {
		return err
	}
	return store(folder.Take(), to)
}
