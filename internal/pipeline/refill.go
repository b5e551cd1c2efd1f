package pipeline

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/batches"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/reconcile"
	"github.com/pgrank/pgrank/logical"
	"github.com/pgrank/pgrank/rank"
)

// errMoved says that the table changed between two steps of a job, which has to start again.
var errMoved = errors.New("the table was altered or truncated as its snapshot was taken")

// A refill brings the side tables to a snapshot, by applying what differs.
//
// An index that still answers is repaired in one transaction. One that does not commits each
// batch, so that an interrupted build keeps its rows.
type refill struct {
	*job
	snapshot    logical.Snapshot
	description []byte // of the table, as the index was fitted to it

	tx                pgx.Tx
	folder            batches.Folder
	meter             Meter
	rows, differences int64
}

// A sighting is a table as a snapshot sees it.
type sighting struct {
	rank.Table
	name string
	rows int64 // an estimate, or -1
	at   time.Time
}

func (r *refill) run(ctx context.Context) error {
	source, err := r.snapshot.Begin(ctx, r.conns.Source)
	if err != nil {
		return err
	}
	table, err := r.sight(ctx, source)
	if err != nil {
		return err
	}
	r.meter = r.Meter(r.writer.Name, table.rows)
	defer r.meter.Close()

	if err := r.begin(ctx); err != nil {
		return err
	}
	if r.fromScratch {
		r.folder.Truncate()
		if err := r.flush(ctx); err != nil {
			return err
		}
	}
	empty, err := r.writer.BeginRefill(ctx, r.tx)
	if err != nil {
		return err
	}
	comparison := reconcile.Comparison{
		Index: r.writer.Index, Table: table.name, Source: r.conns.Source, Target: r.conns.Target,
		Empty: empty, PageBytes: r.batchBytes() / 4,
	}
	if err := comparison.Run(ctx, r); err != nil {
		return err
	}
	// The application's DDL has been waiting for this.
	if err := source.Commit(ctx); err != nil {
		return err
	}

	if err := r.flush(ctx); err != nil {
		return err
	}
	if err := r.writer.EndRefill(ctx, r.tx, r.rows, r.lineage, table.Table); err != nil {
		return err
	}
	if err := r.writer.Advance(ctx, r.tx, r.snapshot.LSN, table.at); err != nil {
		return err
	}
	return r.tx.Commit(ctx)
}

// sight locks the table, and makes sure that the snapshot can be trusted with it: to an older
// snapshot, a table that has been rewritten or truncated looks empty.
func (r *refill) sight(ctx context.Context, source pgx.Tx) (s sighting, err error) {
	if s.Table, err = r.writer.Locate(ctx, source.Conn(), r.publication); err != nil {
		return s, err
	}
	description, err := s.Describe(ctx, source.Conn())
	if err != nil {
		return s, err
	} else if string(description) != string(r.description) {
		return s, errMoved
	}

	const query = `
		SELECT oid::regclass::text, CASE WHEN reltuples > 0 THEN reltuples::bigint ELSE -1 END, now()
		FROM pg_class WHERE oid = $1`
	if err := source.QueryRow(ctx, query, s.OID).Scan(&s.name, &s.rows, &s.at); err != nil {
		return s, err
	}
	var intact bool
	if _, err = source.Exec(ctx, "SELECT FROM "+s.name+" LIMIT 0"); err == nil {
		err = source.QueryRow(ctx, `SELECT relfilenode = pg_relation_filenode(oid) AND oid = to_regclass($2) FROM pg_class WHERE oid = $1`,
			s.OID, s.name).Scan(&intact)
	}
	if err == nil && !intact || database.SQLState(err) == database.UndefinedTable {
		return s, errMoved
	}
	return s, err
}

func (r *refill) begin(ctx context.Context) (err error) {
	if r.tx, err = r.conns.Target.Begin(ctx); err != nil {
		return fmt.Errorf("begin a batch: %w", err)
	}
	return r.writer.Hold(ctx, r.tx)
}

func (r *refill) flush(ctx context.Context) error { return r.writer.Apply(ctx, r.tx, r.folder.Take()) }

func (r *refill) Missing(key, row []batches.Cell) {
	r.differences++
	r.folder.Insert(batches.Time(r.snapshot.LSN), key, row)
}

func (r *refill) Changed(key, row []batches.Cell) {
	r.differences++
	r.folder.Update(batches.Time(r.snapshot.LSN), key, key, row)
}

func (r *refill) Extra(key []batches.Cell) {
	r.differences++
	r.folder.Delete(batches.Time(r.snapshot.LSN), key)
}

func (r *refill) Compared(ctx context.Context, rows int) error {
	r.rows += int64(rows)
	_ = r.meter.Add(rows) // a broken terminal is no reason to stop
	if r.folder.Size() < min(r.batchBytes()/2, 4<<20) {
		return nil
	}
	if err := r.flush(ctx); err != nil || r.writer.State == rank.Stale {
		return err
	}
	if err := r.tx.Commit(ctx); err != nil {
		return err
	}
	return r.begin(ctx)
}
