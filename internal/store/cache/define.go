package cache

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/codec"
	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/failure"
)

// Definition is a cache as a user asks for it.
type Definition struct {
	Name, Table string
	Columns     string         // a SQL list; if it is empty, those of the pattern, or else all
	Pattern     *codec.Pattern // nil to have one trained at each fill
	BypassRLS   bool
	IfNotExists bool
}

// Create validates a definition and records it in tx, on a target where the schema pgrank is installed.
// The table is looked up in source's search_path. It returns the cache's name, and a pattern of its columns.
func Create(ctx context.Context, source *pgx.Conn, tx pgx.Tx, d Definition) (name string, pattern *codec.Pattern, err error) {
	const define = `SELECT pgrank.define_cache($1, $2, coalesce(pgrank.parse_columns($3), to_jsonb($4::text[])), $5, $6, $7)`

	description, err := catalog.DescribeNamed(ctx, source, tx, d.Table)
	if err != nil {
		return "", nil, err
	}
	var columns []string
	var given []byte
	if d.Pattern != nil {
		if d.Pattern, err = d.Pattern.WithVersion(cmp.Or(d.Pattern.Version(), 1)); err != nil {
			return "", nil, err
		} else if given, err = d.Pattern.MarshalJSON(); err != nil {
			return "", nil, err
		}
		columns = d.Pattern.Columns()
	}
	if err := tx.QueryRow(ctx, define, d.Name, description, d.Columns, columns, given, d.BypassRLS, d.IfNotExists).Scan(&name); err != nil {
		return "", nil, err
	}
	cache, err := catalog.Find(ctx, tx.Conn(), catalog.Cache, name)
	if err != nil {
		return "", nil, err
	}
	err = database.Qualifying(ctx, source, func() error {
		located, err := cache.Locate(ctx, source, "")
		if err == nil {
			pattern, err = fit(ctx, source, cache, located.Tables[0].OID, d.Pattern)
		}
		return err
	})
	return name, pattern, err
}

// fit returns the given pattern if that is one of the cache's columns, or with none an untrained one.
func fit(ctx context.Context, source *pgx.Conn, cache catalog.Consumer, table uint32, given *codec.Pattern) (*codec.Pattern, error) {
	var description []byte
	err := source.QueryRow(ctx, codec.DescribeSQL, table, cache.Inputs[0].KeyColumns(), slices.Concat(cache.Inputs[0].Columns, cache.Inputs[0].Generated)).Scan(&description)
	if err != nil {
		return nil, fmt.Errorf("describe the columns of %s: %w", cache.Table, err)
	}
	untrained, err := codec.Parse(description)
	if err != nil {
		return nil, failure.Fail.Wrap(err)
	} else if given == nil {
		return untrained, nil
	} else if err := given.Check(untrained); err != nil {
		return nil, failure.Fail.Wrap(fmt.Errorf("the pattern does not fit %s: %w, and create the cache with that", cache.Table, err))
	}
	return given, nil
}

// A Record is what the catalog has of a cache alone.
type Record struct {
	Pattern    *codec.Pattern // that of the latest fill, or the one given; nil for none
	Given      bool
	generation string
}

// Load reads a cache's record.
func Load(ctx context.Context, target *pgx.Conn, cache catalog.Consumer) (r Record, err error) {
	var pattern []byte
	err = target.QueryRow(ctx, `SELECT pattern, given, coalesce(generation, '') FROM pgrank.caches WHERE name = $1`, cache.Name).
		Scan(&pattern, &r.Given, &r.generation)
	if err == nil && pattern != nil {
		r.Pattern, err = codec.Parse(pattern)
	}
	if err != nil {
		return Record{}, fmt.Errorf("read the record of %s: %w", cache, err)
	}
	return r, nil
}
