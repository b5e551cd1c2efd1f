package main

import (
	"fmt"

	"github.com/spf13/cobra"
)

// moves remembers the last page of a watch.
type moves struct {
	ranks map[string]int64 // by key; nil before the first page
}

// mark notes in each row how its rank has changed since the last page, or that it was not on that page.
func (m *moves) mark(cmd *cobra.Command, r *pageReport) {
	r.watched, _ = cmd.Flags().GetBool("watch") // which fails only for a command without the flag
	ranks := map[string]int64{}
	for i, entry := range r.page.Rows {
		key, row := entry.Key.String(), &r.Rows[i]
		ranks[key] = row.Rank
		before, seen := m.ranks[key]
		if seen {
			row.PreviousRank = &before
		}
		switch {
		case !seen && m.ranks != nil:
			row.move = "new"
		case seen && row.Rank < before:
			row.move = fmt.Sprintf("↑%d", before-row.Rank)
		case seen && row.Rank > before:
			row.move = fmt.Sprintf("↓%d", row.Rank-before)
		}
	}
	m.ranks = ranks
}
