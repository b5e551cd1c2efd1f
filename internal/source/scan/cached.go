package scan

import (
	"context"
	_ "embed" // for the query
	"fmt"

	"github.com/pgrank/pgrank/batches"
	"github.com/pgrank/pgrank/internal/database"
)

//go:embed extent.sql
var extentSQL string

// Cached returns the source table of a cache. Of the queries it has [Side.Lookup], and those below.
func Cached(ctx context.Context, conns database.Pair, cache string, table Table) (*Side, error) {
	s := &Side{conn: conns.Source, oid: table.OID, divided: table.File == 0}
	err := conns.Target.QueryRow(ctx, `SELECT pgrank.cache_queries(layout, $2) FROM pgrank.consumers WHERE name = $1`, cache, table.Name).Scan(&s.queries)
	if err != nil {
		return nil, fmt.Errorf("make the queries of cache %q: %w", cache, err)
	}
	return s, nil
}

// Sample visits a share of the rows, from 0 to 1, and the same ones while the table stays the same.
func (s *Side) Sample(ctx context.Context, share float64, visit func(row []batches.Cell) error) error {
	return s.each(ctx, s.queries.Sample, [][]byte{fmt.Appendf(nil, "%g", 100*share)}, visit)
}

// A Tour goes through a table in the order of its files. The zero value is at the start.
type Tour struct {
	Done  bool
	block int64
	files string
}

// Next visits the rows of a tour's next few blocks. It fails with [ErrMoved] if the table has been
// rewritten since the first.
func (s *Side) Next(ctx context.Context, t *Tour, visit func(row []batches.Cell) error) error {
	const blocks = 256

	var end int64
	var files string
	if err := s.conn.QueryRow(ctx, extentSQL, s.Name()).Scan(&end, &files); err != nil {
		return fmt.Errorf("measure %s: %w", s.Name(), err)
	} else if t.block > 0 && files != t.files {
		return ErrMoved
	}
	first := t.block
	*t = Tour{Done: first+blocks >= end, block: min(first+blocks, end), files: files}
	return s.each(ctx, s.queries.Blocks, [][]byte{fmt.Appendf(nil, "(%d,0)", first), fmt.Appendf(nil, "(%d,0)", t.block)}, visit)
}
