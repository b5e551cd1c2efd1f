package build

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/monitor"
	"github.com/pgrank/pgrank/internal/source/scan"
	"github.com/pgrank/pgrank/logical"
)

// A Snapshot is a consumer's tables in the open transaction of Conns.Source, for a [Filler] to read.
// The filler calls [Snapshot.Release] once it has read all, and then [Snapshot.Record].
type Snapshot struct {
	Claim    *catalog.Claim
	Conns    database.Pair
	Tables   []scan.Table // one for each input
	Position logical.LSN  // the snapshot sees all that committed before this
	AsOf     time.Time

	FromScratch bool // the stored rows are to be discarded, and not compared
	BatchBytes  int
	SampleBytes int

	Read, Written int64 // rows, which the filler counts

	job     *Job
	tx      pgx.Tx
	lineage string
	located catalog.Facts
	finish  func(pgx.Tx) error // the job's own part of the last transaction; nil for none
}

// open finds the tables in tx, which must see them as the consumer was fitted to them.
func (s *Snapshot) open(ctx context.Context, tx pgx.Tx, lineage string, position logical.LSN) (err error) {
	s.tx, s.lineage, s.Position = tx, lineage, position
	if s.located, err = s.locate(ctx); err != nil {
		return err
	}
	if description, err := s.job.first.of.Describe(ctx, s.Conns.Source, s.located); err != nil {
		return err
	} else if string(description) != string(s.job.first.description) {
		return scan.ErrMoved
	}
	if s.Tables, err = scan.FindAll(ctx, s.Conns.Source, s.located); err == nil {
		s.AsOf = s.Tables[0].Seen
	}
	return err
}

func (s *Snapshot) locate(ctx context.Context) (catalog.Facts, error) {
	return s.Claim.Locate(ctx, s.Conns.Source, s.job.Installed.Publication())
}

// NewMeter returns one for the progress of the fill.
func (s *Snapshot) NewMeter() monitor.Meter {
	return s.job.NewMeter(s.Claim.Consumer, scan.Rows(s.Tables))
}

// Release ends the snapshot. Queries go by the columns' latest names, so it fails if DDL between two
// pages can have changed those.
func (s *Snapshot) Release(ctx context.Context) error {
	if err := s.tx.Commit(ctx); err != nil {
		return err
	}
	now, err := s.locate(ctx)
	if err == nil && !s.located.Matches(now) {
		return scan.ErrMoved
	}
	return err
}

// Record notes in the fill's last transaction on the target that the rows are those of the snapshot.
func (s *Snapshot) Record(ctx context.Context, tx pgx.Tx) error {
	if err := s.Claim.Filled(ctx, tx, s.lineage, s.located, s.Position, s.AsOf); err != nil || s.finish == nil {
		return err
	}
	return s.finish(tx)
}
