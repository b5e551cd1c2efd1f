package admin

import (
	"context"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/daemon/pace"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/logical"
	"github.com/pgrank/pgrank/sql"
)

// NeededTables returns the OIDs of the tables that must stay in the publication.
func NeededTables(consumers []catalog.Consumer) []uint32 {
	tables := []uint32{}
	for _, c := range consumers {
		if c.State != catalog.Failed && !c.Polled() {
			tables = append(tables, c.TableOIDs()...)
		}
	}
	return tables
}

// Publish has the installation's publication send every change of a table, or says why it does not.
func Publish(ctx context.Context, source *pgx.Conn, installed sql.Installation, table uint32) error {
	if installed.GivenPublication == "" {
		return logical.Publication(installed.Slot).Add(ctx, source, table)
	}
	return logical.Publication(installed.GivenPublication).Covers(ctx, source, table)
}

// SpareApplication unpublishes a table as soon as being published makes its updates fail. Its index
// would get to that only when its turn came for a repair.
func SpareApplication(ctx context.Context, log *slog.Logger, address database.Address, own logical.Publication) error {
	source, err := address.Connect(ctx)
	if err != nil {
		return err
	}
	defer database.Close(source)
	for {
		if err := own.Spare(ctx, source); database.Refused(err) {
			log.Error("a published table's updates fail, and it cannot be unpublished", "error", database.Explain(err))
		} else if err != nil && database.SQLState(err) != database.LockNotAvailable {
			return err
		}
		if err := pace.Sleep(ctx, time.Second); err != nil {
			return err
		}
	}
}
