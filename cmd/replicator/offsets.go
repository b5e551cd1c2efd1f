package main

import (
	"cmp"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/daemon"
)

func offsetsCommand(servers *servers) *cobra.Command {
	return group("offsets", "See how far each index has read, or start one from now",
		offsetsListCommand(servers), offsetsInitCommand(servers))
}

// offset is a row of the view pgrank.offsets.
type offset struct {
	Name        string  `json:"name"`
	SourceTable string  `json:"source_table"`
	Capture     string  `json:"capture"`
	Position    *string `json:"position"`
}

type offsetList struct {
	Offsets []offset `json:"offsets"`
}

func (l offsetList) print(w io.Writer) {
	row(w, "NAME", "TABLE", "CAPTURE", "POSITION")
	for _, o := range l.Offsets {
		row(w, o.Name, o.SourceTable, o.Capture, *cmp.Or(o.Position, new("-")))
	}
}

func offsetsListCommand(servers *servers) *cobra.Command {
	return reporting(&cobra.Command{
		Use:     "list",
		Short:   "List how far each index has read each of its tables",
		Example: examples("replicator offsets list --json"),
		Args:    cobra.NoArgs,
	}, func(cmd *cobra.Command, _ []string) (report, error) {
		client, err := servers.client()
		if err != nil {
			return nil, err
		}
		all, err := client.Offsets(cmd.Context())
		if err != nil {
			return nil, err
		}
		list := offsetList{Offsets: []offset{}}
		for _, o := range all {
			list.Offsets = append(list.Offsets, offset{o.Name, o.Table, o.Capture, orNull(o.Position)})
		}
		return list, nil
	})
}

func offsetsInitCommand(servers *servers) *cobra.Command {
	return &cobra.Command{
		Use:   "init NAME",
		Short: "Adopt an index's side tables, as after a restore: start from now, and write only what differs",
		Example: examples(
			"pg_dump --schema board old | psql new",
			"replicator offsets init board"),
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			options, err := defaultFlags.options(servers)
			if err != nil {
				return err
			}
			manager, err := servers.manager()
			if err != nil {
				return err
			}
			manager.Log = options.Log
			index, err := manager.Adopt(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			if index, err = daemon.Repair(cmd.Context(), options, index, "its side tables are being adopted"); err != nil {
				return err
			} else if index.State == catalog.Ready {
				fmt.Fprintf(os.Stderr, "Index %q is ready, at %s. \"replicator run\" keeps it current.\n", index.Name, index.Offset)
			}
			return troubles([]catalog.Consumer{index})
		},
	}
}
