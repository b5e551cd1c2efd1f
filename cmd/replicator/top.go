package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pgrank/pgrank/internal/board"
	"github.com/pgrank/pgrank/internal/cli/printable"
)

const valuesHelp = "A value is PostgreSQL's text for it. The word NULL is NULL, and in single quotes it is text. Times are in UTC."

func topCommand(servers *servers) *cobra.Command {
	var n, from int64
	var seen moves
	cmd := reporting(&cobra.Command{
		Use:   "top NAME [PARTITION...]",
		Short: "Print a page of an index's ranked rows",
		Long:  "Print a page of an index's ranked rows, given a value for each of its partition columns.\n" + valuesHelp,
		Example: examples("replicator top board", "replicator top board -n 20 --from 101", "replicator top by_country NZ --json",
			"replicator top board --watch"),
		Args: cobra.MinimumNArgs(1),
	}, func(cmd *cobra.Command, args []string) (report, error) {
		if n < 1 {
			return nil, usageError(fmt.Errorf("-n is %d.\nAsk for 1 row or more", n))
		} else if from < 1 {
			return nil, usageError(fmt.Errorf("--from is %d.\nThe first row is 1", from))
		}
		ctx := cmd.Context()
		var r pageReport
		err := servers.readBoard(ctx, args[0], board.Limits{}, func(b board.Board) error {
			if len(args) == 1 && len(b.Partition) > 0 {
				return askForPartition(ctx, b)
			}
			page, err := b.Page(ctx, args[1:], from, n)
			r = reportPage(b.Index, page)
			return err
		})
		if err != nil {
			return nil, err
		}
		seen.mark(cmd, &r)
		return r, nil
	})
	cmd.Flags().Int64VarP(&n, "rows", "n", 10, "how many rows to print")
	cmd.Flags().Int64Var(&from, "from", 1, "the number of the first `row` to print")
	return watching(takingValues(cmd, "partition"))
}

// askForPartition returns an error that names some of the partitions.
func askForPartition(ctx context.Context, b board.Board) error {
	const most = 10

	partitions, err := b.Partitions(ctx, most+1)
	if err != nil {
		return err
	}
	fix := "Give a value for each of those columns after its name"
	var choices []string
	for _, p := range partitions[:min(most, len(partitions))] {
		choices = append(choices, "("+printable.Line(p.Values.String())+")")
	}
	if len(partitions) > most {
		fix += ". Among its partitions are " + strings.Join(choices, ", ")
	} else if len(partitions) > 0 {
		fix += ". Its partitions are " + strings.Join(choices, ", ")
	}
	return &board.InputError{Cause: fmt.Sprintf("index %q is partitioned by (%s)", b.Name, board.Names(b.Partition)), Fix: fix}
}
