package main

import (
	"github.com/spf13/cobra"
)

func indexDropCommand(servers *servers) *cobra.Command {
	var ifExists bool
	cmd := &cobra.Command{
		Use:     "drop NAME",
		Short:   "Drop an index, and its link on the source",
		Example: examples("replicator index drop board"),
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			client, err := servers.client()
			if err != nil {
				return err
			} else if ifExists {
				return client.DropIfExists(cmd.Context(), args[0])
			}
			return client.Drop(cmd.Context(), args[0])
		},
	}
	cmd.Flags().BoolVar(&ifExists, "if-exists", false, "succeed if there is no such index")
	return cmd
}
