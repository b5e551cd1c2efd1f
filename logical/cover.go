package logical

import (
	"context"
	_ "embed" // for the queries
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/failure"
)

//go:embed sql/publication_cover.sql
var publicationCoverSQL string

//go:embed sql/publication_suspects.sql
var publicationSuspectsSQL string

// A CoverError says why a publication cannot send every change of a table.
type CoverError struct {
	Cause  string
	SQL    string // removes the cause, or is empty
	Advice string // stands in for SQL
	Harms  bool   // the table's updates fail while it is published
}

func (e *CoverError) Error() string {
	if e.SQL == "" {
		return e.Cause + ".\n" + e.Advice
	}
	return e.Cause + ".\nRun " + e.SQL
}

// Is reports that somebody must act before the error can go away.
func (e *CoverError) Is(target error) bool { return target == failure.Fail }

// Covers fails with a [*CoverError] unless the publication names the table, does
// it no harm, and sends all its changes whole and under the OID of the partition
// that they were made to. It needs no privilege, and can be asked in a snapshot.
func (p Publication) Covers(ctx context.Context, conn *pgx.Conn, table uint32) error {
	rows, _ := conn.Query(ctx, publicationCoverSQL, string(p), table) // CollectOneRow reports the error
	switch gap, err := pgx.CollectOneRow(rows, pgx.RowToAddrOfStructByPos[CoverError]); {
	case errors.Is(err, pgx.ErrNoRows):
		return nil
	case err != nil:
		return fmt.Errorf("read publication %q: %w", p, err)
	default:
		return gap
	}
}

// Spare removes the tables whose updates have come to fail for being published.
func (p Publication) Spare(ctx context.Context, conn *pgx.Conn) error {
	var tables []uint32
	if err := conn.QueryRow(ctx, publicationSuspectsSQL, string(p)).Scan(&tables); err != nil {
		return fmt.Errorf("read publication %q: %w", p, err)
	}
	for _, table := range tables {
		err := p.Covers(ctx, conn, table)
		if gap, ok := errors.AsType[*CoverError](err); ok && gap.Harms {
			if err := p.remove(ctx, conn, table); err != nil {
				return err
			}
		} else if !ok && err != nil {
			return err
		}
	}
	return nil
}
