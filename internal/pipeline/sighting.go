package pipeline

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/source/scan"
	"github.com/pgrank/pgrank/logical"
)

// A sighting is a snapshot of the source, in which a job has found the table that it fitted its consumer to.
type sighting struct {
	snapshot pgx.Tx
	position logical.LSN
	located  catalog.Table
	table    scan.Table
}

func (j *job) sight(ctx context.Context, snapshot pgx.Tx, position logical.LSN) (s sighting, err error) {
	s = sighting{snapshot: snapshot, position: position}
	if s.located, err = j.claim.Locate(ctx, j.conns.Source, j.installed.Publication()); err != nil {
		return s, err
	}
	if description, err := s.located.Describe(ctx, j.conns.Source); err != nil {
		return s, err
	} else if string(description) != string(j.description) {
		return s, scan.ErrMoved
	}
	s.table, err = scan.Sight(ctx, j.conns.Source, s.located.OID)
	return s, err
}

// release ends the snapshot. Queries go by the columns' latest names, so it fails if DDL between two
// pages can have changed those.
func (j *job) release(ctx context.Context, s sighting) error {
	if err := s.snapshot.Commit(ctx); err != nil {
		return err
	}
	now, err := j.claim.Locate(ctx, j.conns.Source, j.installed.Publication())
	if err == nil && now.Fingerprint != s.located.Fingerprint {
		return scan.ErrMoved
	}
	return err
}
