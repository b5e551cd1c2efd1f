package logical

import (
	"context"
	_ "embed" // for the scripts
	"fmt"
	"slices"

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
	//go:embed sql/publication_remove.sql
	publicationRemoveSQL string
)

// Publication is the name of a publication of whole tables and all operations.
// Column lists, row filters and FOR ALL TABLES are left out, because each can
// make the application's updates fail.
//
// Its methods are safe to repeat, and to run at once from several sessions.
// They wait for a lock a little longer than deadlock_timeout, which is when an
// autovacuum gives way, and then fail with SQLSTATE 55P03, which the caller
// should retry. No read or write of a table queues behind that wait.
type Publication string

// Create creates the publication, empty, unless it exists, in which case it
// needs no privilege. From PostgreSQL 18 on, the publication includes stored
// generated columns.
func (p Publication) Create(ctx context.Context, conn *pgx.Conn) error {
	if err := p.run(ctx, conn, publicationCreateSQL, noTable); err != nil {
		return fmt.Errorf("create publication %q: %w", p, err)
	}
	return nil
}

// Drop drops the publication if it exists.
func (p Publication) Drop(ctx context.Context, conn *pgx.Conn) error {
	if err := p.run(ctx, conn, publicationDropSQL, noTable); err != nil {
		return fmt.Errorf("drop publication %q: %w", p, err)
	}
	return nil
}

// Add publishes the table with that OID, unless it is published already. That
// covers its partitions, but not tables that inherit from it. On PostgreSQL 14
// it must be repeated after a partition is attached.
//
// Add changes nothing unless [Publication.Covers] then holds.
func (p Publication) Add(ctx context.Context, conn *pgx.Conn, table uint32) error {
	err := p.transact(ctx, conn, table, func() error {
		if _, err := conn.Exec(ctx, publicationAddSQL); err != nil {
			return err
		}
		return p.Covers(ctx, conn, table)
	})
	if err != nil {
		return fmt.Errorf("publish the table: %w", err)
	}
	return nil
}

// Retain removes every table from the publication but those with the given
// OIDs. It does nothing if the publication does not exist. If it fails, some
// tables may have been removed.
func (p Publication) Retain(ctx context.Context, conn *pgx.Conn, tables []uint32) error {
	published, err := p.tables(ctx, conn)
	if err != nil {
		return err
	}
	for _, table := range published {
		if slices.Contains(tables, table) {
			continue
		} else if err := p.remove(ctx, conn, table); err != nil {
			return err
		}
	}
	return nil
}

// remove takes one table, so as not to hold its lock while waiting for another's.
func (p Publication) remove(ctx context.Context, conn *pgx.Conn, table uint32) error {
	if err := p.run(ctx, conn, publicationRemoveSQL, table); err != nil {
		return fmt.Errorf("remove a table from publication %q: %w", p, err)
	}
	return nil
}

// tables returns the OIDs of the tables that the publication names.
func (p Publication) tables(ctx context.Context, conn *pgx.Conn) (tables []uint32, _ error) {
	const query = `
		SELECT ARRAY(SELECT r.prrelid FROM pg_catalog.pg_publication p JOIN pg_catalog.pg_publication_rel r ON r.prpubid = p.oid
		             WHERE p.pubname = $1 ORDER BY r.prrelid)`

	if err := conn.QueryRow(ctx, query, string(p)).Scan(&tables); err != nil {
		return nil, fmt.Errorf("read publication %q: %w", p, err)
	}
	return tables, nil
}

// noTable is the argument of a script that concerns none.
const noTable = 0

// run runs a script in a transaction of its own.
func (p Publication) run(ctx context.Context, conn *pgx.Conn, script string, table uint32) error {
	return p.transact(ctx, conn, table, func() error {
		_, err := conn.Exec(ctx, script)
		return err
	})
}

// transact sets a transaction up for a script. Under READ COMMITTED, what work
// reads after taking a lock includes the work of whoever held it last.
func (p Publication) transact(ctx context.Context, conn *pgx.Conn, table uint32, work func() error) error {
	return pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, publicationSettingsSQL, string(p), table); err != nil {
			return err
		}
		return work()
	})
}
