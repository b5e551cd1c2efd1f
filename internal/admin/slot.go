package admin

import (
	"context"
	"log/slog"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/admin/preflight"
	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/source"
	"github.com/pgrank/pgrank/logical"
	"github.com/pgrank/pgrank/sql"
)

// AdoptSource records that the installation follows this source, and returns the installation.
// Its slot has a new name if another database of the cluster has the old one.
func AdoptSource(ctx context.Context, conns database.Pair, slot string) (sql.Installation, error) {
	const query = `SELECT EXISTS (SELECT FROM pg_replication_slots WHERE slot_name = $1 AND database <> current_database())`

	var taken bool
	if err := conns.Source.QueryRow(ctx, query, slot).Scan(&taken); err != nil {
		return sql.Installation{}, err
	} else if taken {
		if err := logical.Publication(slot).Drop(ctx, conns.Source); err != nil { // it was copied too
			return sql.Installation{}, err
		}
		if _, err := conns.Target.Exec(ctx, `UPDATE pgrank.installation SET slot = DEFAULT`); err != nil {
			return sql.Installation{}, err
		}
	}
	identity, err := preflight.Identify(ctx, conns.Source)
	if err != nil {
		return sql.Installation{}, err
	}
	if _, err := conns.Target.Exec(ctx, `UPDATE pgrank.installation SET source = $1`, identity); err != nil {
		return sql.Installation{}, err
	}
	return sql.Installed(ctx, conns.Target)
}

// EnsureSlot makes the main slot unless there is a sound one.
func EnsureSlot(ctx context.Context, log *slog.Logger, address database.Address, conns database.Pair, installed sql.Installation) error {
	slot, found, err := logical.FindSlot(ctx, conns.Source, installed.Slot)
	if err != nil {
		return err
	}
	var published bool
	if err := conns.Source.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_publication WHERE pubname = $1)`, installed.Publication()).Scan(&published); err != nil {
		return err
	}
	// A server before 18 can never stream past WAL that was written without the publication.
	if found && !slot.Lost && published {
		return nil
	}

	if err := DropSlot(ctx, conns, installed.Slot, "the replication slot or the publication was lost"); err != nil {
		return err
	}
	if installed.GivenPublication == "" {
		if err := logical.Publication(installed.Slot).Create(ctx, conns.Source); err != nil {
			return err
		}
	}
	conn, err := address.Replicate(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := source.LogBlockers(ctx, log, conns.Source, conn, func() error { return conn.CreateSlot(ctx, installed.Slot) }); err != nil {
		return err
	}
	log.Info("created the replication slot", "slot", installed.Slot)
	return nil
}

// DropSlot leaves the streamed consumers stale, and drops the slot if there is one.
func DropSlot(ctx context.Context, conns database.Pair, slot, reason string) error {
	if err := DemoteReady(ctx, conns.Target, reason); err != nil {
		return err
	}
	if _, found, err := logical.FindSlot(ctx, conns.Source, slot); err != nil || !found {
		return err
	}
	return logical.DropSlot(ctx, conns.Source, slot)
}

// DemoteReady makes stale every ready consumer that is streamed from the slot.
func DemoteReady(ctx context.Context, target *pgx.Conn, reason string) error {
	consumers, err := catalog.List(ctx, target)
	for _, c := range consumers {
		if err == nil && c.State == catalog.Ready && !c.Polled() {
			err = c.Demote(ctx, target, reason)
		}
	}
	return err
}
