package main

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/spf13/cobra"

	"github.com/pgrank/pgrank/internal/admin"
	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/logical"
)

func indexDropCommand(servers *servers) *cobra.Command {
	var ifExists bool
	cmd := &cobra.Command{
		Use:     "drop NAME",
		Short:   "Drop an index, and its link on the source",
		Example: examples("replicator index drop board"),
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			return servers.withFollowed(ctx, func(source *pgx.Conn, c targetDB) error {
				if c.Version == 0 && ifExists {
					return nil
				} else if c.Version == 0 {
					return errNotInstalled
				}
				drop := func() error {
					return c.alter(ctx, pgx.Tx.Commit, `SELECT pgrank.drop_index($1, $2)`, args[0], ifExists)
				}
				if _, err := unlinking(ctx, source, c, args, drop); err != nil {
					return err
				}
				return releaseSource(ctx, source, c)
			})
		},
	}
	cmd.Flags().BoolVar(&ifExists, "if-exists", false, "succeed if there is no such index")
	return cmd
}

// releaseSource unpublishes what no index needs. A slot with neither an index nor a daemon would
// only fill the source's disk, so that goes too.
func releaseSource(ctx context.Context, source *pgx.Conn, c targetDB) error {
	alone, err := admin.TryLock(ctx, c.Conn)
	if err != nil {
		return err
	}
	indexes, err := c.consumers(ctx, catalog.Any)
	if err != nil {
		return err
	}
	err = outwait(ctx, func() error { return logical.Publication(c.Slot).Retain(ctx, source, admin.NeededTables(indexes)) })
	if err != nil || !alone || slices.ContainsFunc(indexes, streamed) {
		return err
	}
	_, err = dropSlot(ctx, source, c)
	return err
}
