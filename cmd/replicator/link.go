package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"

	"github.com/jackc/pgx/v5"
	"github.com/spf13/cobra"

	"github.com/pgrank/pgrank/internal/admin"
	"github.com/pgrank/pgrank/internal/admin/link"
	"github.com/pgrank/pgrank/internal/database"
)

func linkCommand(servers *servers) *cobra.Command {
	var address string
	var settings, readers []string
	var remove bool
	cmd := &cobra.Command{
		Use:   "link [NAME...]",
		Short: "Make a separate target's indexes queryable from the source, by postgres_fdw and dblink",
		Example: examples(
			"replicator link --grant app",
			"replicator link board --address postgres://reader@ranks.internal/ranks",
			"replicator link --remove board"),
		RunE: func(cmd *cobra.Command, names []string) error {
			ctx := cmd.Context()
			options, err := link.ParseOptions(address, settings)
			if err != nil {
				return usageError(err)
			} else if remove && len(options)+len(readers) > 0 {
				return usageError(errors.New("--remove takes no --address, --option or --grant.\nLeave those out"))
			}
			return servers.withSource(ctx, func(_ database.Address, source *pgx.Conn, c targetDB) error {
				switch {
				case c.Version == 0:
					return errNotInstalled
				case remove:
					return removeLinks(ctx, source, c, names)
				}
				return linkIndexes(ctx, database.Pair{Source: source, Target: c.Conn}, names, options, readers)
			})
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&readers, "grant", nil, "let this `role` of the source read the links; repeatable")
	flags.StringVar(&address, "address", "", "the target or its standby, as the source's server reaches it (default: as last linked, then --target)")
	flags.StringArrayVar(&settings, "option", nil, "a further option of libpq or postgres_fdw, as `name=value`; repeatable")
	flags.BoolVar(&remove, "remove", false, "remove the links instead, and with the last one the stored password")
	return cmd
}

// linkIndexes links the named indexes, or with no names all of them. If it fails, the source is as it was.
func linkIndexes(ctx context.Context, conns database.Pair, typed []string, options link.Options, readers []string) error {
	const wanted = `
		SELECT ARRAY(SELECT pgrank.find_index(typed) FROM unnest($1::text[]) typed
		             UNION SELECT name FROM pgrank.indexes WHERE coalesce(cardinality($1), 0) = 0 ORDER BY 1)`

	if same, err := conns.Same(ctx); err != nil {
		return err
	} else if same {
		return usageError(errors.New("the target is the source, so its indexes can be queried there as they are.\nName a separate target with --target"))
	}
	installed, err := admin.Prepare(ctx, slog.Default(), conns)
	if err != nil {
		return err
	}
	var names []string
	if err := conns.Target.QueryRow(ctx, wanted, typed).Scan(&names); err != nil {
		return err
	} else if len(names) == 0 {
		return errNotInstalled
	}

	err = outwait(ctx, func() error {
		return pgx.BeginFunc(ctx, conns.Source, func(tx pgx.Tx) error {
			return link.Server{Name: installed.Slot, Source: tx, Target: conns.Target}.Link(ctx, names, options, readers)
		})
	})
	if err != nil {
		return err
	}
	for _, name := range names {
		fmt.Fprintf(os.Stderr, "Index %q is linked, through foreign server %s.\n", name, installed.Slot)
	}
	return nil
}
