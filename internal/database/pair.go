package database

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// Addresses are where tables are read and where side tables live, which may be one database.
type Addresses struct {
	Source, Target Address
}

// Pair is a connection to each of the source and the target.
type Pair struct {
	Source, Target *pgx.Conn
}

// Connect opens a pair, which the caller must close.
func (a Addresses) Connect(ctx context.Context) (Pair, error) {
	source, err := a.Source.Connect(ctx)
	if err != nil {
		return Pair{}, err
	}
	target, err := a.Target.Connect(ctx)
	if err != nil {
		Close(source)
		return Pair{}, err
	}
	return Pair{source, target}, nil
}

// Close closes both connections.
func (p Pair) Close() { Close(p.Source, p.Target) }

// Same reports whether both connections reach one database, however they were addressed.
func (p Pair) Same(ctx context.Context) (bool, error) {
	const query = `SELECT pg_catalog.concat(pg_catalog.pg_postmaster_start_time(), ' ', pg_catalog.current_database())`

	var source, target string
	if err := p.Source.QueryRow(ctx, query).Scan(&source); err != nil {
		return false, fmt.Errorf("identify the source: %w", err)
	}
	if err := p.Target.QueryRow(ctx, query).Scan(&target); err != nil {
		return false, fmt.Errorf("identify the target: %w", err)
	}
	return source == target, nil
}
