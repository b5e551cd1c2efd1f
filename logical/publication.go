package logical

import (
	"context"
	_ "embed" // for the scripts
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
)

var (
	//go:embed sql/publication_settings.sql
	publicationSettingsSQL string
	//go:embed sql/publication_create.sql
	publicationCreateSQL string
	//go:embed sql/publication_drop.sql
	publicationDropSQL string
	//go:embed sql/publication_add.sql
	publicationAddSQL string
	//go:embed sql/publication_retain.sql
	publicationRetainSQL string
	//go:embed sql/publication_cover.sql
	publicationCoverSQL string
)

// Publication is the name of a publication of whole tables and all operations.
// Column lists, row filters and FOR ALL TABLES are left out, because each can
// make the application's updates fail.
//
// Its methods are safe to repeat, and to run at once from several sessions.
// They wait only briefly for a lock, and then fail with SQLSTATE 55P03, which
// the caller should retry.
type Publication string

// Create creates the publication, empty, unless it exists, in which case it
// needs no privilege. From PostgreSQL 18 on, the publication includes stored
// generated columns.
func (p Publication) Create(ctx context.Context, conn *pgx.Conn) error {
	if err := p.run(ctx, conn, publicationCreateSQL); err != nil {
		return fmt.Errorf("create publication %q: %w", p, err)
	}
	return nil
}

// Drop drops the publication if it exists.
func (p Publication) Drop(ctx context.Context, conn *pgx.Conn) error {
	if err := p.run(ctx, conn, publicationDropSQL); err != nil {
		return fmt.Errorf("drop publication %q: %w", p, err)
	}
	return nil
}

// Add publishes the table with that OID, unless it is published already. That
// covers its partitions, but not tables that inherit from it.
//
// Add fails with SQLSTATE 55000 if the table or one of its partitions has no
// usable replica identity, since its updates would fail once it was published.
func (p Publication) Add(ctx context.Context, conn *pgx.Conn, table uint32) error {
	if err := p.run(ctx, conn, publicationAddSQL, table); err != nil {
		return fmt.Errorf("add table %d to publication %q: %w", table, p, err)
	}
	return nil
}

// Retain removes every table from the publication but those with the given
// OIDs. It does nothing if the publication does not exist.
func (p Publication) Retain(ctx context.Context, conn *pgx.Conn, tables []uint32) error {
	if err := p.run(ctx, conn, publicationRetainSQL, tables...); err != nil {
		return fmt.Errorf("remove tables from publication %q: %w", p, err)
	}
	return nil
}

// A CoverError says why a publication would not send every change of a table.
type CoverError struct {
	Cause string
	SQL   string // that mends it; empty if only another publication will do
}

func (e *CoverError) Error() string { return e.Cause + ".\n" + e.Fix() }

// Fix says what to do, in a sentence that lacks its full stop.
func (e *CoverError) Fix() string {
	if e.SQL == "" {
		return "Use a publication that names its tables"
	}
	return "Run " + e.SQL
}

// Covers fails with a [*CoverError] unless the publication names the table, and
// sends all its changes whole and under the OID of the partition that they were
// made to. It needs no privilege, and can be asked within a snapshot.
func (p Publication) Covers(ctx context.Context, conn *pgx.Conn, table uint32) error {
	var gap CoverError
	switch err := conn.QueryRow(ctx, publicationCoverSQL, string(p), table).Scan(&gap.Cause, &gap.SQL); {
	case errors.Is(err, pgx.ErrNoRows):
		return nil
	case err != nil:
		return fmt.Errorf("read publication %q: %w", p, err)
	}
	return &gap
}

// run runs a script in a transaction of its own. Under READ COMMITTED, what the
// script reads after taking a lock includes the work of whoever held it last.
func (p Publication) run(ctx context.Context, conn *pgx.Conn, script string, tables ...uint32) error {
	return pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, publicationSettingsSQL, string(p), tables); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, script)
		return err
	})
}
