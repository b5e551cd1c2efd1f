package pipeline

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/preflight"
	"github.com/pgrank/pgrank/logical"
	"github.com/pgrank/pgrank/rank"
	"github.com/pgrank/pgrank/sql"
)

// This file has the upkeep that commands share with the daemon.

// TryLock takes the lock that a daemon holds on its target, and keeps it until the connection
// closes. It reports false if a daemon is running.
//
// The lock only keeps daemons from getting in each other's way. What keeps the indexes right, even
// against a daemon that has lost the lock without knowing, is that each write checks its claim.
func TryLock(ctx context.Context, target *pgx.Conn) (bool, error) {
	var locked bool
	if err := target.QueryRow(ctx, `SELECT pg_catalog.pg_try_advisory_lock(pg_catalog.hashtext('pgrank daemon'), 0)`).Scan(&locked); err != nil {
		return false, fmt.Errorf("look for a running daemon: %w", err)
	}
	return locked, nil
}

// Install brings the SQL up to date within tx, on the target, and records whether that is the source.
func Install(ctx context.Context, conns database.Pair, tx pgx.Tx) error {
	same, err := conns.Same(ctx)
	if err != nil {
		return err
	}
	if err := sql.Install(ctx, tx); err != nil {
		return err
	}
	_, err = tx.Exec(ctx, `UPDATE pgrank.installation SET target_is_source = $1 WHERE target_is_source <> $1`, same)
	return err
}

// Upgrade runs [Install] in a transaction of its own.
func Upgrade(ctx context.Context, conns database.Pair) (sql.Installation, error) {
	if err := pgx.BeginFunc(ctx, conns.Target, func(tx pgx.Tx) error { return Install(ctx, conns, tx) }); err != nil {
		return sql.Installation{}, err
	}
	return sql.Installed(ctx, conns.Target)
}

// CheckSource fails unless the source is the installation's, or may have replaced that.
func CheckSource(ctx context.Context, log *slog.Logger, conns database.Pair) error {
	installed, indexes, err := readCatalog(ctx, conns.Target)
	if err != nil {
		return err
	}
	source, err := preflight.Source(ctx, conns.Source, installed, indexes)
	if err != nil {
		return err
	} else if source.Status == preflight.Warning {
		log.Warn("following another source", "cause", source.Detail, "fix", source.Fix)
	}
	return preflight.Require([]preflight.Check{source})
}

// Prepare runs [CheckSource] and then [Upgrade].
func Prepare(ctx context.Context, log *slog.Logger, conns database.Pair) (sql.Installation, error) {
	if err := CheckSource(ctx, log, conns); err != nil {
		return sql.Installation{}, err
	}
	return Upgrade(ctx, conns)
}

// readCatalog returns what is installed in the target, which may be nothing, and its indexes.
func readCatalog(ctx context.Context, target *pgx.Conn) (sql.Installation, []rank.Index, error) {
	installed, err := sql.Installed(ctx, target)
	if err != nil || installed.Version == 0 {
		return installed, nil, err
	}
	indexes, err := rank.List(ctx, target)
	return installed, indexes, err
}

// OwnSlot finds the slot of that name, unless it is another database's. That happens where the
// catalog is a copy, and the slot belongs to the original.
func OwnSlot(ctx context.Context, source *pgx.Conn, name string) (logical.Slot, bool, error) {
	slot, found, err := logical.FindSlot(ctx, source, name)
	if err == nil && found {
		err = source.QueryRow(ctx, `SELECT current_database() = $1`, slot.Database).Scan(&found)
	}
	return slot, found, err
}

// AdoptSource records that the installation's slot is on this source, and returns the slot's name.
// That is a new one if another database of the cluster has the old one.
func AdoptSource(ctx context.Context, conns database.Pair, name string) (string, error) {
	const query = `SELECT EXISTS (SELECT FROM pg_replication_slots WHERE slot_name = $1 AND database <> current_database())`

	var taken bool
	if err := conns.Source.QueryRow(ctx, query, name).Scan(&taken); err != nil {
		return "", err
	} else if taken {
		if err := logical.Publication(name).Drop(ctx, conns.Source); err != nil { // it was copied too
			return "", err
		}
		if _, err := conns.Target.Exec(ctx, `UPDATE pgrank.installation SET slot = DEFAULT`); err != nil {
			return "", err
		}
	}
	identity, err := preflight.Identify(ctx, conns.Source)
	if err == nil {
		err = conns.Target.QueryRow(ctx, `UPDATE pgrank.installation SET slot_source = $1 RETURNING slot`, identity).Scan(&name)
	}
	return name, err
}

// EnsureSlot makes the main slot unless there is a sound one.
func EnsureSlot(ctx context.Context, log *slog.Logger, conns database.Pair, conn *logical.Conn, name string) error {
	slot, found, err := OwnSlot(ctx, conns.Source, name)
	if err != nil {
		return err
	}
	var published bool
	if err := conns.Source.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_publication WHERE pubname = $1)`, name).Scan(&published); err != nil {
		return err
	}
	// A server before 18 can never stream past WAL that was written without the publication.
	if found && !slot.Lost && published {
		return nil
	}

	if err := DemoteReady(ctx, conns.Target, errSlotLost.Error()); err != nil {
		return err
	}
	if found {
		if err := logical.DropSlot(ctx, conns.Source, name); err != nil {
			return err
		}
	}
	if err := logical.Publication(name).Create(ctx, conns.Source); err != nil {
		return err
	}
	if err := namingBlockers(ctx, log, conns.Source, conn, func() error { return conn.CreateSlot(ctx, name) }); err != nil {
		return err
	}
	log.Info("created the replication slot", "slot", name)
	return nil
}

// DemoteReady makes stale every ready index that the slot feeds.
func DemoteReady(ctx context.Context, target *pgx.Conn, reason string) error {
	indexes, err := rank.List(ctx, target)
	for _, index := range indexes {
		if err == nil && index.State == rank.Ready && !index.Polled() {
			err = index.Demote(ctx, target, reason)
		}
	}
	return err
}

// NeededTables returns the OIDs of the tables that must stay in the publication.
func NeededTables(indexes []rank.Index) []uint32 {
	tables := []uint32{}
	for _, index := range indexes {
		if index.State != rank.Failed && !index.Polled() {
			tables = append(tables, index.TableOID)
		}
	}
	return tables
}
