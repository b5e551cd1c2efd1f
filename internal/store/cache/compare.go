package cache

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/pgrank/pgrank/batches"
	"github.com/pgrank/pgrank/codec"
	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/failure"
	"github.com/pgrank/pgrank/internal/source/scan"
	"github.com/pgrank/pgrank/internal/store/cache/keyspace"
	"github.com/pgrank/pgrank/internal/verify/reconcile"
)

// Differences are the rows that Redis has otherwise than a snapshot of the source.
type Differences map[keyspace.Field]reconcile.Kind

// A Comparison holds the generation that readers use against snapshots. Redis has none of its own, so
// a row that is being written can differ.
type Comparison struct {
	*keyspace.Generation // nil if Redis has none, and so lacks every row
	packer               *packer
	width                int // of a row, until the cache is fitted to its table again
}

// newComparison starts one.
func newComparison(ctx context.Context, cache catalog.Consumer, keys keyspace.Cache) (*Comparison, error) {
	width := len(cache.Inputs[0].Columns) + len(cache.Inputs[0].Generated)
	generation, _, document, err := keys.Open(ctx)
	if errors.Is(err, keyspace.ErrLost) {
		return &Comparison{packer: &packer{identity: cache.Inputs[0].Identity}, width: width}, nil
	} else if err != nil {
		return nil, err
	}
	pattern, err := codec.Parse(document)
	if err != nil {
		return nil, failure.Fail.Wrap(err)
	}
	packer, err := newPacker(cache, pattern)
	if err != nil {
		return nil, failure.Fail.New("it has other columns than its table, until it is filled again")
	}
	return &Comparison{generation, packer, width}, nil
}

// Replaced reports whether readers have been turned to another generation since.
func (c *Comparison) Replaced(ctx context.Context, keys keyspace.Cache) (bool, error) {
	current, err := keys.Current(ctx)
	if errors.Is(err, keyspace.ErrLost) {
		return false, nil
	}
	return c.Generation == nil || current != c.ID, err
}

// Cached visits the fields of all the rows in Redis, some at a time.
func (c *Comparison) Cached(ctx context.Context, visit func([]keyspace.Field) error) error {
	if c.Generation == nil {
		return nil
	}
	_, err := c.Walk(ctx, func(rows []keyspace.Row) error {
		fields := make([]keyspace.Field, len(rows))
		for i, row := range rows {
			fields[i] = row.Field
		}
		return visit(fields)
	})
	return err
}

// Page compares the rows of a tour's next blocks, and returns how many those were.
func (c *Comparison) Page(ctx context.Context, s *sourceTable, tour *scan.Tour, found Differences) (rows int, _ error) {
	var fields []keyspace.Field
	var wanted [][]byte
	size := 0
	flush := func() error {
		err := c.judge(ctx, fields, wanted, found)
		fields, wanted, size = fields[:0], wanted[:0], 0
		return err
	}
	err := s.side.Read(ctx, func() error {
		return s.side.Next(ctx, tour, func(cells []batches.Cell) error {
			if len(cells) != c.width {
				return scan.ErrMoved
			}
			row := batches.AppendCells(nil, cells)
			fields, wanted = append(fields, c.packer.field(cells)), append(wanted, row)
			if rows, size = rows+1, size+len(row); size < 1<<20 {
				return nil
			}
			return flush()
		})
	})
	if err != nil {
		return 0, err
	}
	return rows, flush()
}

// Fields compares the rows that have the fields, whichever side has them.
func (c *Comparison) Fields(ctx context.Context, s *sourceTable, fields []keyspace.Field, found Differences) error {
	for stride := new(keyspace.Stride); len(fields) > 0; {
		some := fields[:min(stride.Len(), len(fields))]
		wanted := make([][]byte, len(some))
		if err := c.lookUp(ctx, s, some, wanted); err != nil {
			return err
		} else if err := c.judge(ctx, some, wanted, found); err != nil {
			return err
		}
		stride.Fit(len(bytes.Join(wanted, nil)))
		fields = fields[len(some):]
	}
	return nil
}

// lookUp sets wanted[i] to the source's row for fields[i], where there is one.
func (c *Comparison) lookUp(ctx context.Context, s *sourceTable, fields []keyspace.Field, wanted [][]byte) error {
	keys := make([]scan.Key, len(fields))
	for i, field := range fields {
		keys[i] = field.Key()
	}
	err := s.side.Read(ctx, func() error {
		return s.side.Lookup(ctx, keys, func(i int, cells []batches.Cell) {
			if len(cells) == c.width && c.packer.field(cells) == fields[i] { // and not a key that is merely equal
				wanted[i] = batches.AppendCells(nil, cells)
			}
		})
	})
	// A field that somebody else wrote need not be a value of the key's type.
	const dataException = "22"
	switch half := len(fields) / 2; {
	case !strings.HasPrefix(database.SQLState(err), dataException):
		return err
	case half > 0:
		return errors.Join(c.lookUp(ctx, s, fields[:half], wanted[:half]), c.lookUp(ctx, s, fields[half:], wanted[half:]))
	}
	return nil
}

// judge holds what Redis has under the fields against the encoded cells that it should have, or nil.
func (c *Comparison) judge(ctx context.Context, fields []keyspace.Field, wanted [][]byte, found Differences) (err error) {
	findings := make([]keyspace.Finding, len(fields))
	if c.Generation != nil {
		if findings, err = c.Fetch(ctx, fields); err != nil {
			return err
		}
	}
	for i, field := range fields {
		switch value := findings[i].Value; {
		case value == nil && wanted[i] == nil:
		case value == nil:
			found[field] = reconcile.Missing
		case wanted[i] == nil:
			found[field] = reconcile.Extra
		default:
			if cells, err := c.packer.unpack(field, value); err != nil || !slices.Equal(batches.AppendCells(nil, cells), wanted[i]) {
				found[field] = reconcile.Changed
			}
		}
	}
	return nil
}
