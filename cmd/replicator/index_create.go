package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/rank"
)

func indexCreateCommand(servers *servers) *cobra.Command {
	var d rank.Definition
	var wait bool
	cmd := &cobra.Command{
		Use:   "create NAME --table TABLE --order-by LIST",
		Short: "Define an index, for the daemon to build",
		Example: examples(
			"replicator index create board --table players --order-by 'score DESC' --select name",
			"replicator index create national --table players --partition-by country --order-by 'score DESC' --tie-break joined",
			"replicator index create board --table players --order-by 'score DESC' --capture column:updated_at"),
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			options, err := defaultFlags.options(servers)
			if err != nil {
				return err
			}
			client, err := servers.client()
			if err != nil {
				return err
			}
			d.Name = args[0]
			name, err := client.Create(cmd.Context(), d)
			if err != nil {
				return err
			} else if wait {
				return runOnce(cmd.Context(), options, catalog.Named(name))
			}
			fmt.Fprintf(stderr, "Index %q is defined. \"replicator run\" builds it and keeps it current.\n", name)
			return nil
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&d.Table, "table", "", "the table to follow")
	flags.StringVar(&d.OrderBy, "order-by", "", "what to rank by: names, each with COLLATE, ASC or DESC, and NULLS FIRST or LAST as in SQL")
	flags.StringVar(&d.PartitionBy, "partition-by", "", "names whose values divide the entries into boards that are ranked alone")
	flags.StringVar(&d.TieBreak, "tie-break", "", "what orders tied entries, without changing their shared rank")
	flags.StringVar(&d.Select, "select", "", "more for a ranked row to hold: columns, or expression AS name")
	flags.StringVar(&d.Where, "where", "", "the condition that a row must meet")
	flags.StringVar(&d.GroupBy, "group-by", "", "rank groups of rows: columns, or expression AS name")
	flags.StringVar(&d.Capture, "capture", "wal", "how changes are found: wal, or by polling with xmin or column:NAME")
	flags.BoolVar(&d.BypassRLS, "bypass-rls", false, "accept a table with row security, which an index does not apply")
	flags.BoolVar(&d.IfNotExists, "if-not-exists", false, "succeed if the index exists with the same definition")
	flags.BoolVar(&wait, "wait", false, "return once the index is ready, building it here if no daemon is running")
	for _, required := range []string{"table", "order-by"} {
		cobra.CheckErr(cmd.MarkFlagRequired(required))
	}
	return cmd
}
