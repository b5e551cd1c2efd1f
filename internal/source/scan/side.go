// Package scan reads a consumer's rows, as PostgreSQL's text, from its source table or from an index's
// side tables. The queries are the same for both, and the target renders them.
package scan

import (
	"cmp"
	"context"
	_ "embed" // for the query
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/database"
)

//go:embed intact.sql
var intactSQL string

// ErrMoved says that a snapshot no longer shows a table as it was, and a new one must be taken.
var ErrMoved = errors.New("the table was altered or truncated while it was being read")

// A Table is a source table as a snapshot sees it.
type Table struct {
	OID  uint32
	File uint32    // changes when the table is truncated or rewritten; zero if it is partitioned
	Name string    // qualified and quoted
	Rows int64     // an estimate, or -1
	Seen time.Time // by the source's clock
}

// Find looks a table up in the snapshot of source's transaction. It takes no lock.
func Find(ctx context.Context, source *pgx.Conn, oid uint32) (Table, error) {
	const query = `
		SELECT oid, relfilenode, oid::regclass::text, CASE WHEN reltuples > 0 THEN reltuples::bigint ELSE -1 END, now()
		FROM pg_class WHERE oid = $1 AND pg_table_is_visible(oid) IS NOT NULL` // NULL once it is dropped

	rows, _ := source.Query(ctx, query, oid) // CollectOneRow reports the error
	t, err := pgx.CollectOneRow(rows, pgx.RowToStructByPos[Table])
	if errors.Is(err, pgx.ErrNoRows) {
		return Table{}, ErrMoved
	}
	return t, err
}

// FindAll is [Find] for each of a consumer's tables.
func FindAll(ctx context.Context, source *pgx.Conn, located catalog.Facts) ([]Table, error) {
	tables := make([]Table, len(located.Tables))
	for i, facts := range located.Tables {
		var err error
		if tables[i], err = Find(ctx, source, facts.OID); err != nil {
			return nil, err
		}
	}
	return tables, nil
}

// Rows estimates those of some tables together, or returns -1.
func Rows(tables []Table) (rows int64) {
	for _, t := range tables {
		rows += max(t.Rows, 0)
	}
	return cmp.Or(rows, -1)
}

// A Side is one place where a consumer's rows are. Its queries can be run only within [Side.Read].
type Side struct {
	conn    *pgx.Conn
	oid     uint32 // zero for whichever table has the name
	divided bool   // into partitions, which can be attached while it is being read
	queries struct {
		Relation, All, Digest, Page, Lookup, Changed, Unread, Latest, Sample, Blocks string
		InPartitions                                                                 string `json:"in_partitions"`
	}
}

// Source returns the side of an index's input that is its source table, or a partition of that.
func Source(ctx context.Context, conns database.Pair, index catalog.Consumer, in catalog.Input, table Table) (*Side, error) {
	s := &Side{conn: conns.Source, oid: table.OID, divided: table.File == 0}
	return s, s.render(ctx, conns.Target, index, in, &table.Name)
}

// Sources is [Source] for each input.
func Sources(ctx context.Context, conns database.Pair, index catalog.Consumer, tables []Table) ([]*Side, error) {
	sides := make([]*Side, len(tables))
	for i, table := range tables {
		var err error
		if sides[i], err = Source(ctx, conns, index, index.Inputs[i], table); err != nil {
			return nil, err
		}
	}
	return sides, nil
}

// Stored returns the side of an index's input that is in its side tables.
func Stored(ctx context.Context, target *pgx.Conn, index catalog.Consumer, in catalog.Input) (*Side, error) {
	s := &Side{conn: target}
	return s, s.render(ctx, target, index, in, nil)
}

func (s *Side) render(ctx context.Context, target *pgx.Conn, index catalog.Consumer, in catalog.Input, table *string) error {
	query, arguments := `SELECT pgrank.queries(i, $2) FROM pgrank.indexes i WHERE i.name = $1`, []any{index.ID, table}
	if index.Query {
		query, arguments = `SELECT pgrank.queries(i, $2, input => $3) FROM pgrank.indexes i WHERE i.name = $1`, append(arguments, in.Number)
	}
	if err := target.QueryRow(ctx, query, arguments...).Scan(&s.queries); err != nil {
		return fmt.Errorf("make the queries of %s: %w", index, err)
	}
	return nil
}

// Name returns the name of the table, qualified and quoted.
func (s *Side) Name() string { return s.queries.Relation }

// Read runs work in the connection's open transaction, and holds the table's lock for no longer, so
// that DDL waits for one page and not for a pass. To an older snapshot, a table that has since been
// rewritten or truncated looks empty: Read then fails with [ErrMoved].
func (s *Side) Read(ctx context.Context, work func() error) error {
	// Pages must come in an index's order, whatever the statistics say.
	const begin = `
		SAVEPOINT read;
		SET LOCAL enable_seqscan = off; SET LOCAL enable_sort = off; SET LOCAL max_parallel_workers_per_gather = 0;
		SELECT FROM %s LIMIT 0`

	_, err := s.conn.Exec(ctx, fmt.Sprintf(begin, s.Name()))
	if s.oid != 0 && database.SQLState(err) == database.UndefinedTable {
		err = ErrMoved
	}
	if err == nil {
		err = s.stillThere(ctx)
	}
	if err == nil {
		err = work()
	}
	if err == nil && s.divided {
		err = s.stillThere(ctx)
	}
	if _, released := s.conn.Exec(ctx, `ROLLBACK TO read; RELEASE read`); err == nil {
		err = released
	}
	return err
}

func (s *Side) stillThere(ctx context.Context) error {
	var intact bool
	if err := s.conn.QueryRow(ctx, intactSQL, s.Name(), s.oid).Scan(&intact); err != nil || intact {
		return err
	}
	return ErrMoved
}
