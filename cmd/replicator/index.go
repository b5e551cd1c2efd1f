package main

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/pgrank/pgrank/rank"
)

func indexCommand(servers *servers) *cobra.Command {
	return group("index", "Create, inspect and drop rank indexes",
		indexCreateCommand(servers), indexListCommand(servers), indexShowCommand(servers),
		indexRebuildCommand(servers),
		indexAccessCommand(servers, "grant", "Let a role read an index", (*rank.Client).Grant),
		indexAccessCommand(servers, "revoke", "Stop a role from reading an index", (*rank.Client).Revoke),
		indexDropCommand(servers))
}

type indexList struct {
	Indexes []indexStatus `json:"indexes"`
}

func (l indexList) print(w io.Writer) {
	row(w, "NAME", "TABLE", "CAPTURE", "STATE")
	for _, i := range l.Indexes {
		state := string(i.State)
		if i.Replacement != nil {
			state += fmt.Sprintf(" (replacement: %s)", *i.Replacement)
		}
		row(w, i.Name, i.tables(), i.Capture, state)
	}
}

func indexListCommand(servers *servers) *cobra.Command {
	return reporting(&cobra.Command{
		Use:     "list",
		Short:   "List the indexes",
		Example: examples("replicator index list --json"),
		Args:    cobra.NoArgs,
	}, func(cmd *cobra.Command, _ []string) (report, error) {
		indexes, err := servers.list(cmd.Context(), rank.KindIndex)
		if err != nil {
			return nil, err
		}
		return indexList{statusOfAll(indexes)}, nil
	})
}

func indexRebuildCommand(servers *servers) *cobra.Command {
	return &cobra.Command{
		Use:     "rebuild NAME",
		Short:   "Have an index compared with its table and repaired; it goes on answering meanwhile",
		Example: examples("replicator index rebuild board"),
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			client, err := servers.client()
			if err != nil {
				return err
			}
			return client.Rebuild(cmd.Context(), args[0])
		},
	}
}

func indexAccessCommand(servers *servers, verb, short string, change func(c *rank.Client, ctx context.Context, name, role string) error) *cobra.Command {
	return &cobra.Command{
		Use:     verb + " NAME ROLE",
		Short:   short,
		Example: examples("replicator index " + verb + " board app"),
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			client, err := servers.client()
			if err != nil {
				return err
			}
			return change(client, cmd.Context(), args[0], args[1])
		},
	}
}
