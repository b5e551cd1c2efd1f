package main

import (
	"context"
	"fmt"
	"io"
	"strings"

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
		row(w, i.Name, i.SourceTable, i.Capture, string(i.State))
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

type indexDetails struct {
	indexStatus
	Query  string  `json:"query"`
	Upkeep *string `json:"upkeep"` // null unless grouped
	// FailingRow is null unless one source row is known to have made the index fail.
	FailingRow *rowKey `json:"failing_row"`
}

type rowKey struct {
	Columns []string  `json:"columns"`
	Key     []*string `json:"key"`
}

func detailsOf(d rank.Details) indexDetails {
	details := indexDetails{indexStatus: statusOf(d.Info), Query: d.Query, Upkeep: orNull(d.Upkeep)}
	if d.FailingRow != nil {
		details.FailingRow = &rowKey{Columns: d.FailingRow.Columns}
		for _, value := range d.FailingRow.Values {
			details.FailingRow.Key = append(details.FailingRow.Key, &value)
		}
	}
	return details
}

var upkeeps = map[string]string{
	"incremental": "a change costs the same in a group of any size",
	"recompute":   "a batch reads every row of each group that it touches",
}

// print writes SQL that can be run as it is.
func (d indexDetails) print(w io.Writer) {
	row(w, fmt.Sprintf("-- %s: %s, by %s", d.Name, d.State, d.Capture))
	if d.Error != nil {
		row(w, "-- "+*d.Error)
	}
	if r := d.FailingRow; r != nil {
		row(w, fmt.Sprintf("-- the row that fails it: (%s) = (%s)", strings.Join(r.Columns, ", "), literals(r.Key)))
	}
	if d.Upkeep != nil {
		row(w, fmt.Sprintf("-- upkeep: %s (%s)", *d.Upkeep, upkeeps[*d.Upkeep]))
	}
	fmt.Fprintln(w, d.Query+";")
}

func indexShowCommand(servers *servers) *cobra.Command {
	return reporting(&cobra.Command{
		Use:     "show NAME",
		Short:   "Print the query whose answer an index keeps",
		Example: examples("replicator index show board"),
		Args:    cobra.ExactArgs(1),
	}, func(cmd *cobra.Command, args []string) (report, error) {
		client, err := servers.client()
		if err != nil {
			return nil, err
		}
		details, err := client.Show(cmd.Context(), args[0])
		if err != nil {
			return nil, err
		}
		return detailsOf(details), nil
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
