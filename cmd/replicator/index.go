package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/rank"
)

func indexCommand(servers *servers) *cobra.Command {
	return group("index", "Create, inspect and drop rank indexes",
		indexCreateCommand(servers), indexListCommand(servers), indexShowCommand(servers),
		rebuildCommand(servers, catalog.Index, "Have an index compared with its table and mended; it goes on answering meanwhile", "replicator index rebuild board"),
		indexAccessCommand(servers, "grant", "Let a role read an index", `SELECT pgrank.grant_index($1, $2)`),
		indexAccessCommand(servers, "revoke", "Stop a role from reading an index", `SELECT pgrank.revoke_index($1, $2)`),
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
	}, func(cmd *cobra.Command, _ []string) (r report, err error) {
		err = servers.withCatalog(cmd.Context(), func(c targetDB) error {
			indexes, err := c.consumers(cmd.Context(), catalog.Index)
			if err == nil {
				r = indexList{statusOfAll(indexes)}
			}
			return err
		})
		return r, err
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

func failingRow(ctx context.Context, c targetDB, index catalog.Consumer) (*rowKey, error) {
	if !c.Current() {
		return nil, nil
	}
	key, err := index.FailingRow(ctx, c.Conn)
	if len(key) != len(index.Identity) {
		return nil, err
	}
	var r rowKey
	for k, column := range index.Identity {
		r.Columns, r.Key = append(r.Columns, index.Columns[column]), append(r.Key, &key[k])
	}
	return &r, nil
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
	}, func(cmd *cobra.Command, args []string) (r report, err error) {
		err = servers.withConsumer(cmd.Context(), catalog.Index, args[0], func(c targetDB, index catalog.Consumer) error {
			explained, err := rank.Explain(cmd.Context(), c.Conn, index.Name)
			if err != nil {
				return err
			}
			failing, err := failingRow(cmd.Context(), c, index)
			if err == nil {
				r = indexDetails{statusOf(index), explained.Query, orNull(explained.Upkeep), failing}
			}
			return err
		})
		return r, err
	})
}

func rebuildCommand(servers *servers, kind catalog.Kind, short, example string) *cobra.Command {
	return &cobra.Command{
		Use:     "rebuild NAME",
		Short:   short,
		Example: examples(example),
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return servers.withConsumer(cmd.Context(), kind, args[0], func(c targetDB, found catalog.Consumer) error {
				if err := found.Demote(cmd.Context(), c.Conn, "a rebuild was asked for"); err != nil {
					return err
				}
				fmt.Fprintf(os.Stderr, "\"replicator run\" will rebuild %s.\n", found)
				return nil
			})
		},
	}
}

func indexAccessCommand(servers *servers, verb, short, statement string) *cobra.Command {
	return &cobra.Command{
		Use:     verb + " NAME ROLE",
		Short:   short,
		Example: examples("replicator index " + verb + " board app"),
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			return servers.withConsumer(cmd.Context(), catalog.Index, args[0], func(c targetDB, index catalog.Consumer) error {
				_, err := c.Exec(cmd.Context(), statement, index.Name, args[1])
				return err
			})
		},
	}
}
