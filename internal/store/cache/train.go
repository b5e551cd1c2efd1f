package cache

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/batches"
	"github.com/pgrank/pgrank/codec"
	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/source/scan"
)

// A sourceTable is a cache's table, in the open transaction of a pair's source.
type sourceTable struct {
	conns database.Pair
	cache catalog.Consumer
	table scan.Table
	side  *scan.Side
}

// openTable finds a cache's table in the open transaction of conns.Source.
func openTable(ctx context.Context, conns database.Pair, cache catalog.Consumer, table scan.Table) (*sourceTable, error) {
	side, err := scan.Cached(ctx, conns, cache.Name, table)
	return &sourceTable{conns, cache, table, side}, err
}

// pattern returns the one for a fill: that which the user gave, or else one that is trained on a sample
// of at most budget bytes, with the version after the last.
func (s *sourceTable) pattern(ctx context.Context, budget int) (*codec.Pattern, error) {
	record, err := Load(ctx, s.conns.Target, s.cache)
	if err != nil {
		return nil, err
	} else if record.Given {
		return fit(ctx, s.conns.Source, s.cache, s.table.OID, record.Pattern)
	}
	untrained, err := fit(ctx, s.conns.Source, s.cache, s.table.OID, nil)
	if err != nil {
		return nil, err
	}
	packer, err := newPacker(s.cache, untrained)
	if err != nil {
		return nil, err
	}

	// Twice as many as are wanted, since the table's size is an estimate.
	share, sample := min(1, 2*sampleRows/float64(max(s.table.Rows, 1))), newReservoir(budget)
	err = s.side.Read(ctx, func() error {
		return s.side.Sample(ctx, share, func(cells []batches.Cell) error {
			sample.offer(packer.arrange(cells))
			return nil
		})
	})
	if err != nil {
		return nil, err
	}
	s.table.Rows = int64(float64(sample.offered) / share)
	version := 1
	if record.Pattern != nil {
		version += record.Pattern.Version()
	}
	return untrained.Train(version, sample.rows)
}

// Preview returns the pattern that a fill would get now.
func Preview(ctx context.Context, conns database.Pair, cache catalog.Consumer, budget int) (pattern *codec.Pattern, _ error) {
	if err := cache.Check(ctx, conns.Source, conns.Target); err != nil {
		return nil, err
	}
	err := pgx.BeginTxFunc(ctx, conns.Source, pgx.TxOptions{IsoLevel: pgx.RepeatableRead}, func(pgx.Tx) error {
		located, err := cache.Locate(ctx, conns.Source, "")
		if err != nil {
			return err
		}
		table, err := scan.Find(ctx, conns.Source, located.Tables[0].OID)
		if err != nil {
			return err
		}
		snapshot, err := openTable(ctx, conns, cache, table)
		if err == nil {
			pattern, err = snapshot.pattern(ctx, budget)
		}
		return err
	})
	return pattern, err
}
