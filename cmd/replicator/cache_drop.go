package main

import (
	"github.com/spf13/cobra"
)

func cacheDropCommand(servers *servers) *cobra.Command {
	var ifExists, force bool
	cmd := &cobra.Command{
		Use:     "drop NAME",
		Short:   "Drop a cache, and its keys in Redis",
		Example: examples("replicator cache drop profiles"),
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			manager, err := servers.manager()
			if err != nil {
				return err
			}
			return manager.DropCache(cmd.Context(), args[0], ifExists, force)
		},
	}
	cmd.Flags().BoolVar(&ifExists, "if-exists", false, "succeed if there is no such cache")
	cmd.Flags().BoolVar(&force, "force", false, "go ahead even if Redis cannot be reached or lacks the keys, and leave them where they are")
	return cmd
}
