package main

import (
	"github.com/spf13/cobra"
)

func uninstallCommand(servers *servers) *cobra.Command {
	var force bool
	cmd := confirming(&cobra.Command{
		Use:     "uninstall",
		Short:   "Remove the slot, the publication, every index, link and cache, and the schema pgrank",
		Example: examples("replicator uninstall --yes"),
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			manager, err := servers.manager()
			if err != nil {
				return err
			}
			return manager.Uninstall(cmd.Context(), force)
		},
	}, "removes every rank index and cache")
	cmd.Flags().BoolVar(&force, "force", false, "go ahead even if the source is not the database that was followed, or Redis cannot be reached")
	return cmd
}
