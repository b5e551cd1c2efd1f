package main

import (
	"context"
	_ "embed" // for the check
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/spf13/cobra"

	"github.com/pgrank/pgrank/internal/admin/preflight"
	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/logical"
	"github.com/pgrank/pgrank/sql"
)

//go:embed uninstall_check.sql
var uninstallCheck string

func uninstallCommand(servers *servers) *cobra.Command {
	var force bool
	cmd := confirming(&cobra.Command{
		Use:     "uninstall",
		Short:   "Remove the slot, the publication, every index, link and cache, and the schema pgrank",
		Example: examples("replicator uninstall --yes"),
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return servers.withSource(cmd.Context(), func(_ database.Address, source *pgx.Conn, c targetDB) error {
				return servers.uninstall(cmd.Context(), source, c, force)
			})
		},
	}, "removes every rank index and cache")
	cmd.Flags().BoolVar(&force, "force", false, "go ahead even if the source is not the database that was followed, or Redis cannot be reached")
	return cmd
}

func (s *servers) uninstall(ctx context.Context, source *pgx.Conn, c targetDB, force bool) error {
	if c.Version == 0 {
		fmt.Fprintln(stderr, "pgrank is not installed in the target database.")
		return nil
	}
	if err := c.excludeDaemon(ctx); err != nil {
		return err
	}
	// An extension that nothing has used since it was created or updated has yet to write its rows.
	if _, err := c.Exec(ctx, `SELECT pgrank.unpack()`); err != nil {
		return err
	} else if c.Installation, err = sql.Installed(ctx, c.Conn); err != nil {
		return err
	}
	if identity, err := preflight.Source(ctx, source, c.Installation, nil); err != nil {
		return err
	} else if identity.Status != preflight.OK && !force {
		return usageError(fmt.Errorf("%s.\nPass that database as --source or, if it is gone, add --force", identity.Detail))
	}
	// The catalog goes last, as it has the slot's name. A rehearsal finds what would stop that. The caches
	// go first, as nothing rehearses Redis.
	_, err := unlinking(ctx, source, c, nil, func() error {
		if err := c.dropIndexes(ctx, pgx.Tx.Rollback); err != nil {
			return err
		} else if _, err := c.Exec(ctx, uninstallCheck); err != nil {
			return err
		}
		return s.dropCaches(ctx, source, c, force)
	})
	if err != nil {
		return err
	}
	if _, err := dropSlot(ctx, source, c); err != nil {
		return err
	}
	if err := outwait(ctx, func() error { return logical.Publication(c.Slot).Drop(ctx, source) }); err != nil {
		return err
	}
	if err := c.dropIndexes(ctx, pgx.Tx.Commit); err != nil {
		return err
	}
	if err := c.alter(ctx, pgx.Tx.Commit, `SELECT pgrank.uninstall(rehearse => false)`); err != nil {
		return err
	}
	fmt.Fprintln(stderr, "pgrank is uninstalled.")
	return nil
}

// dropIndexes gives each index a transaction of its own, since the server has room for only so many locks.
func (c targetDB) dropIndexes(ctx context.Context, end ending) error {
	var names []string
	if err := c.QueryRow(ctx, `SELECT ARRAY(SELECT name FROM pgrank.status WHERE kind = 'index' ORDER BY name)`).Scan(&names); err != nil {
		return err
	}
	for _, name := range names {
		if err := c.alter(ctx, end, `SELECT pgrank.drop_index($1, if_exists => true)`, name); err != nil {
			return err
		}
	}
	return nil
}

func (s *servers) dropCaches(ctx context.Context, source *pgx.Conn, c targetDB, force bool) error {
	caches, err := c.consumers(ctx, catalog.Cache)
	if err != nil {
		return err
	}
	for _, cache := range caches {
		if err := s.dropCache(ctx, source, c, cache, force); err != nil {
			return err
		}
	}
	return nil
}
