package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/pgrank/pgrank/internal/board"
)

// A rankReport is a page that holds the entry which was asked for, or no rows if there is none.
type rankReport struct {
	pageReport
	Entry *rankedRow `json:"entry"`
}

func rankCommand(servers *servers) *cobra.Command {
	var around int64
	var seen moves
	cmd := reporting(&cobra.Command{
		Use:   "rank NAME KEY...",
		Short: "Print an entry's ranked row, and its neighbours; exit 3 if there is none",
		Long:  "Print an entry's ranked row, given a value for each column of its key. Exit 3 if there is none.\n" + valuesHelp,
		Example: examples("replicator rank board 4242", "replicator rank board 4242 --around 3 --watch",
			"replicator rank daily --json -- -7 2024-01-06"),
		Args: cobra.MinimumNArgs(2),
	}, func(cmd *cobra.Command, args []string) (report, error) {
		if around < 0 {
			return nil, usageError(fmt.Errorf("--around is %d.\nGive the number of rows to print on each side: 0 or more", around))
		}
		ctx := cmd.Context()
		var r rankReport
		err := servers.readBoard(ctx, args[0], board.Limits{}, func(b board.Board) error {
			entry, err := b.Find(ctx, args[1:])
			if err != nil {
				return err
			}
			page, err := b.Around(ctx, entry, around)
			r.pageReport = reportPage(b.Index, page)
			r.sought = entry.RowNumber
			return err
		})
		if absent, ok := errors.AsType[*board.NoEntryError](err); ok {
			r = rankReport{pageReport: reportPage(absent.Index, board.Page{})}
			r.Size = nil
		} else if err != nil {
			return nil, err
		}
		seen.mark(cmd, &r.pageReport)
		for i, row := range r.Rows {
			if row.RowNumber == r.sought {
				r.Entry = &r.Rows[i]
			}
		}
		return r, err
	})
	cmd.Flags().Int64Var(&around, "around", 0, "how many rows to print on each side of it")
	return watching(takingValues(cmd, "key"))
}
