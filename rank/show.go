package rank

import (
	"context"
	_ "embed" // for the query
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/admin/manage"
	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/database"
)

//go:embed show.sql
var showSQL string

// Details is all that is known of one index.
type Details struct {
	Info
	Explanation

	// These are empty until the schema pgrank has been upgraded to this release.
	Command   string   // the "replicator index create" that makes it, quoted for a POSIX shell
	Functions []string // their signatures
	TimeZone  string   // in which its query has the index's answer

	Costs []Cost // empty unless it is an index on a query
	// FailingRow is nil unless one source row is known to have made the index fail. It is the table's data,
	// so keep it out of logs.
	FailingRow *RowKey
}

// A RowKey identifies a row of a source table.
type RowKey struct {
	Table   string
	Columns []string
	Values  []string // as PostgreSQL prints them
}

// Show describes one index. It needs only the target, and can fail with [ErrNotInstalled] or [ErrNotFound].
func (c *Client) Show(ctx context.Context, name string) (d Details, err error) {
	err = c.manager.WithConsumer(ctx, catalog.Index, name, func(s *manage.Session, index catalog.Consumer) error {
		infos, err := infosOf(ctx, s.Target, index)
		if err != nil {
			return err
		}
		d.Info = infos[0]
		if d.Explanation, err = Explain(ctx, s.Target, index.Name); err != nil || !s.Installed.Current() {
			return err
		}
		if err := s.Target.QueryRow(ctx, showSQL, index.ID).Scan(&d.Command, &d.Functions, &d.TimeZone); err != nil {
			return fmt.Errorf("print the definition of %s: %w", index, err)
		}
		if index.Query {
			// Before its first build, a standby cannot work them out, nor can any server if the query has become invalid.
			if d.Costs, err = costsOf(ctx, s.Target, index.ID); err != nil && database.SQLState(err) == "" {
				return err
			}
		}
		d.FailingRow, err = failingRow(ctx, s.Target, index)
		return err
	})
	return d, err
}

func failingRow(ctx context.Context, target *pgx.Conn, index catalog.Consumer) (*RowKey, error) {
	key, err := index.FailingRow(ctx, target)
	if key == nil {
		return nil, err
	}
	input := index.Inputs[key.Input]
	return &RowKey{Table: input.Table, Columns: input.KeyColumns(), Values: key.Values}, nil
}
