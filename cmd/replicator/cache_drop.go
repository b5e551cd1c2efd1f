package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/spf13/cobra"

	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/database"
	packing "github.com/pgrank/pgrank/internal/store/cache"
)

func cacheDropCommand(servers *servers) *cobra.Command {
	var ifExists, force bool
	cmd := &cobra.Command{
		Use:     "drop NAME",
		Short:   "Drop a cache, and its keys in Redis",
		Example: examples("replicator cache drop profiles"),
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			return servers.withFollowed(ctx, func(source *pgx.Conn, c targetDB) error {
				cache, err := c.find(ctx, catalog.Cache, args[0])
				if ifExists && (errors.Is(err, errNotInstalled) || database.SQLState(err) == database.UndefinedObject) {
					return nil
				} else if err != nil {
					return err
				}
				if err := servers.dropCache(ctx, source, c, cache, force); err != nil {
					return err
				}
				return releaseSource(ctx, source, c)
			})
		},
	}
	cmd.Flags().BoolVar(&ifExists, "if-exists", false, "succeed if there is no such cache")
	cmd.Flags().BoolVar(&force, "force", false, "go ahead even if Redis cannot be reached or lacks the keys, and leave them where they are")
	return cmd
}

// dropCache forgets a cache only once its keys are gone, which would otherwise answer for ever.
func (s *servers) dropCache(ctx context.Context, source *pgx.Conn, c targetDB, cache catalog.Consumer, force bool) error {
	if err := s.dropKeys(ctx, source, c, cache); err != nil && !force {
		return fmt.Errorf("remove the keys of %s: %w.\nTo go ahead without that, add --force", cache, err)
	} else if err != nil {
		fmt.Fprintf(stderr, "warning: any keys of %s stay in Redis, where they no longer change\n", cache)
	}
	_, err := c.Exec(ctx, `SELECT pgrank.forget_cache($1)`, cache.Name)
	return err
}

func (s *servers) dropKeys(ctx context.Context, source *pgx.Conn, c targetDB, cache catalog.Consumer) error {
	keys, err := s.keys(ctx, cache.Name)
	if err != nil {
		return err
	}
	if elsewhere, err := packing.Elsewhere(ctx, database.Pair{Source: source, Target: c.Conn}, c.Slot, cache, keys); err != nil {
		return err
	} else if elsewhere {
		return errors.New("it has been filled, but this Redis does not have it.\nCheck --redis")
	}
	if err := cache.BeginDrop(ctx, c.Conn); err != nil {
		return err
	}
	return packing.Drop(ctx, source, c.Slot, keys)
}
