package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/daemon"
	"github.com/pgrank/pgrank/rank"
)

// outcomes has what is said of an index that was defined, and then what is said unless the command waits.
var outcomes = map[rank.Outcome][2]string{
	rank.Created:   {"is created.", `"replicator run" builds it and keeps it current.`},
	rank.Unchanged: {"has this definition already, and is left alone.", `"replicator run" keeps it current.`},
	rank.Replacing: {"is being replaced.", `It answers as before, until "replicator run" has built the new version.`},
}

func indexCreateCommand(servers *servers) *cobra.Command {
	var d rank.Definition
	var queryFile string
	var wait bool
	cmd := &cobra.Command{
		Use:   "create NAME (--table TABLE | --query SQL --key LIST) --order-by LIST",
		Short: "Define or replace an index, for the daemon to build",
		Example: examples(
			"replicator index create board --table players --order-by 'score DESC' --select name",
			"replicator index create national --table players --partition-by country --order-by 'score DESC' --tie-break joined",
			"replicator index create board --table players --order-by 'score DESC' --capture column:updated_at",
			"replicator index create board --or-replace --table players --order-by 'score DESC' --where 'NOT banned'",
			"replicator index create standings --query-file standings.sql --key id --order-by 'score DESC'"),
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			options, err := defaultFlags.options(servers)
			if err != nil {
				return err
			}
			if d.RefreshEvery <= 0 {
				return usageError(errors.New("--refresh-every must be above zero.\nGive a time such as 30s or 5m"))
			} else if cmd.Flags().Changed("query-file") {
				if d.Query, err = readQuery(queryFile); err != nil {
					return usageError(err)
				}
			}
			client, err := servers.client()
			if err != nil {
				return err
			}
			d.Name = args[0]
			defined, err := client.Define(cmd.Context(), d)
			if err != nil {
				return err
			} else if wait {
				fmt.Fprintf(stderr, "Index %q %s\n", defined.Name, outcomes[defined.Outcome][0])
				return awaitDefined(cmd.Context(), options, defined)
			}
			fmt.Fprintf(stderr, "Index %q %s %s\n", defined.Name, outcomes[defined.Outcome][0], outcomes[defined.Outcome][1])
			return nil
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&d.Table, "table", "", "the table or view to follow")
	flags.StringVar(&d.Query, "query", "", "one SELECT whose rows are ranked, in place of --table, --select, --where and --group-by")
	flags.StringVar(&queryFile, "query-file", "", "the `file` that holds that SELECT, or - for standard input")
	flags.StringVar(&d.Key, "key", "", "the columns that identify an entry; a query or a view needs it")
	flags.StringVar(&d.OrderBy, "order-by", "", "what to rank by: names, each with COLLATE, ASC or DESC, and NULLS FIRST or LAST as in SQL")
	flags.StringVar(&d.PartitionBy, "partition-by", "", "names whose values divide the entries into boards that are ranked alone")
	flags.StringVar(&d.TieBreak, "tie-break", "", "what orders tied entries, without changing their shared rank")
	flags.StringVar(&d.Select, "select", "", "more for a ranked row to hold: columns, or expression AS name")
	flags.StringVar(&d.Where, "where", "", "the condition that a row must meet")
	flags.StringVar(&d.GroupBy, "group-by", "", "rank groups of rows: columns, or expression AS name")
	flags.StringVar(&d.Having, "having", "", "the condition that a group must meet")
	flags.StringVar(&d.TimeZone, "time-zone", "", "the zone of the definition's casts, literals and CURRENT_DATE (default UTC)")
	flags.DurationVar(&d.RefreshEvery, "refresh-every", 10*time.Second, "the least time between two recomputations of the whole query, where those are needed")
	flags.StringVar(&d.Capture, "capture", "wal", "how changes are found: wal, or by polling with xmin or column:NAME")
	flags.BoolVar(&d.BypassRLS, "bypass-rls", false, "accept a table with row security, which an index does not apply")
	flags.BoolVar(&d.IfNotExists, "if-not-exists", false, "succeed if the index exists with the same definition")
	flags.BoolVar(&d.OrReplace, "or-replace", false, "replace the index if it exists with another definition; it answers meanwhile")
	flags.BoolVar(&wait, "wait", false, "return once the index is ready or replaced, building it here if no daemon is running")
	cobra.CheckErr(cmd.MarkFlagRequired("order-by"))
	cmd.MarkFlagsOneRequired("table", "query", "query-file")
	cmd.MarkFlagsMutuallyExclusive("query", "query-file")
	return cmd
}

// awaitDefined returns once an index has the definition that it was given, or cannot have it.
func awaitDefined(ctx context.Context, options daemon.Options, defined rank.Defined) error {
	indexes, err := daemon.Once(ctx, options, catalog.Named(defined.Name))
	if err != nil {
		return err
	}
	for _, index := range indexes {
		if defined.Outcome == rank.Replacing && index.Replacement == catalog.Failed {
			return fmt.Errorf("the replacement of %s has failed: %s.\n"+
				"The index keeps its old definition. Remove the cause, or ask for that definition again to cancel the replacement",
				index, strings.TrimSuffix(index.ReplacementError, "."))
		}
	}
	return troubles(indexes)
}

// readQuery reads a file in UTF-8, or in UTF-16 if it starts with a byte-order mark.
func readQuery(path string) (string, error) {
	file := os.Stdin
	if path != "-" {
		var err error
		if file, err = os.Open(path); err != nil {
			return "", fmt.Errorf("read --query-file: %w", err)
		}
		defer file.Close()
	}
	const limit = 2 << 20 // past the longest definition that is accepted
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(encoding.Nop.NewDecoder())), limit))
	if err != nil {
		return "", fmt.Errorf("read --query-file: %w", err)
	} else if strings.TrimSpace(string(text)) == "" {
		return "", fmt.Errorf("%s is empty.\nWrite one SELECT into it", path)
	}
	return string(text), nil
}
