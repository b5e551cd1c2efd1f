package cache

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/batches"
	"github.com/pgrank/pgrank/codec"
	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/source/scan"
	"github.com/pgrank/pgrank/internal/store/cache/keyspace"
	"github.com/pgrank/pgrank/logical"
)

// A Writer writes the keys of a claimed cache. Redis keeps the offset that counts, and the catalog's
// position follows it. After any error the writer is spent. It is not safe for concurrent use.
type Writer struct {
	*catalog.Claim
	keys     *keyspace.Writer
	packer   *packer
	formulas formulas
	stride   keyspace.Stride // of the rows that others take cells from

	written     logical.LSN // the position of the latest batch
	writtenAsOf time.Time
}

func newWriter(ctx context.Context, target *pgx.Conn, claim *catalog.Claim, pattern *codec.Pattern) (w *Writer, err error) {
	w = &Writer{Claim: claim}
	if w.packer, err = newPacker(claim.Consumer, pattern); err != nil {
		return nil, err
	}
	w.formulas, err = loadFormulas(ctx, target, claim.Consumer)
	return w, err
}

// fill packs the snapshot's rows into a generation that readers do not see yet, and tells progress of them.
func (s *sourceTable) fill(ctx context.Context, claim *catalog.Claim, keys keyspace.Cache, pattern *codec.Pattern, progress func(rows int)) (*Writer, error) {
	w, err := newWriter(ctx, s.conns.Target, claim, pattern)
	if err != nil {
		return nil, err
	}
	document, err := pattern.MarshalJSON()
	if err != nil {
		return nil, err
	}
	if w.keys, err = keys.Create(ctx, document, s.table.Rows); err != nil {
		return nil, err
	}
	var specimen []byte // a row's held cells
	for tour := new(scan.Tour); !tour.Done; {
		update, rows := w.keys.Begin(false), 0
		err := s.side.Read(ctx, func() error {
			return s.side.Next(ctx, tour, func(cells []batches.Cell) error {
				if rows++; specimen == nil {
					specimen = batches.AppendCells(nil, cells[:len(w.Inputs[0].Columns)])
				}
				return w.set(ctx, update, cells)
			})
		})
		if err != nil {
			return nil, err
		} else if err := update.Commit(ctx, keyspace.Offset{}, w.Rows()+int64(rows)); err != nil {
			return nil, err
		} else if err := w.keys.MakeRoom(ctx, w.Rows()); err != nil {
			return nil, err
		}
		progress(rows)
	}
	if specimen == nil || len(w.Inputs[0].Generated) == 0 {
		return w, nil
	}
	// Or else a formula that cannot be run here would fail the cache only at the table's next change.
	return w, w.formulas.compute(ctx, s.conns.Source, [][]batches.Cell{batches.ParseCells(nil, specimen)})
}

// Rows returns how many the cache has.
func (w *Writer) Rows() int64 { return w.keys.Rows() }

// publish turns readers to a fill, and records that in tx, after [catalog.Claim.Filled].
func (w *Writer) publish(ctx context.Context, tx pgx.Tx, owner keyspace.Owner, asOf time.Time) error {
	const record = `UPDATE pgrank.caches SET generation = $2, pattern = $3 WHERE name = $1`

	document, err := w.packer.pattern.MarshalJSON()
	if err != nil {
		return err
	}
	if _, err := tx.Exec(ctx, record, w.Name, w.keys.ID, document); err != nil {
		return fmt.Errorf("record the fill: %w", err)
	}
	if err := w.keys.Begin(false).Commit(ctx, w.offset(w.Position, asOf), w.Rows()); err != nil {
		return err
	}
	return w.keys.Publish(ctx, owner)
}

// resume takes up a ready cache, and brings the claim to where its last writer left Redis.
func resume(ctx context.Context, target *pgx.Conn, claim *catalog.Claim, keys keyspace.Cache) (*Writer, error) {
	record, err := Load(ctx, target, claim.Consumer)
	if err != nil {
		return nil, err
	} else if record.Pattern == nil {
		return nil, keyspace.ErrLost
	}
	w, err := newWriter(ctx, target, claim, record.Pattern)
	if errors.Is(err, scan.ErrMoved) {
		return nil, keyspace.ErrDamaged
	} else if err != nil {
		return nil, err
	}
	if w.keys, err = keys.Resume(ctx, record.generation); err != nil {
		return nil, err
	}
	offset := w.keys.Offset()
	if logical.LSN(offset.Position) < claim.Position {
		return nil, keyspace.ErrRestarted
	}
	claim.LastCommit, claim.LastCommitAt = logical.LSN(offset.LastCommit), offset.LastCommitAt
	return w, pgx.BeginFunc(ctx, target, func(tx pgx.Tx) error { return claim.Advance(ctx, tx, logical.LSN(offset.Position), offset.AsOf) })
}

func (w *Writer) offset(position logical.LSN, asOf time.Time) keyspace.Offset {
	return keyspace.Offset{Position: uint64(position), LastCommit: uint64(w.LastCommit), LastCommitAt: w.LastCommitAt, AsOf: asOf}
}

func (w *Writer) set(ctx context.Context, update *keyspace.Update, cells []batches.Cell) error {
	row, err := w.packer.pack(cells)
	if err != nil {
		return err
	}
	return update.Set(ctx, row.Field, row.Value)
}
