package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/pgrank/pgrank/internal/admin/link"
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
			options, err := link.ParseOptions(address, settings)
			if err != nil {
				return usageError(err)
			} else if remove && len(options)+len(readers) > 0 {
				return usageError(errors.New("--remove takes no --address, --option or --grant.\nLeave those out"))
			}
			manager, err := servers.manager()
			if err != nil {
				return err
			} else if remove {
				return manager.Unlink(cmd.Context(), names)
			}
			return manager.Link(cmd.Context(), names, options, readers)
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
