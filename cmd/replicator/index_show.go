package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pgrank/pgrank/rank"
)

type indexDetails struct {
	indexStatus
	Query  string  `json:"query"`
	Upkeep *string `json:"upkeep"` // null unless grouped
	// FailingRow is null unless one source row is known to have made the index fail.
	FailingRow *rowKey `json:"failing_row"`

	// These three are null or empty until the schema pgrank has been upgraded.
	Command   *string  `json:"command"`
	Functions []string `json:"functions"`
	TimeZone  *string  `json:"time_zone"`

	Costs []cost `json:"costs"` // empty unless it is an index on a query
}

type rowKey struct {
	Table   string    `json:"table"`
	Columns []string  `json:"columns"`
	Key     []*string `json:"key"`
}

type cost struct {
	Table  *string `json:"table"` // null for the clock
	Whole  bool    `json:"whole_query"`
	Reason *string `json:"reason"`
}

func (c cost) String() string {
	change := "a change to " + *cmp.Or(c.Table, new("the clock"))
	if c.Whole {
		return change + " costs the whole query: " + *cmp.Or(c.Reason, new(""))
	}
	return change + " costs the entries that it touches"
}

func detailsOf(d rank.Details) indexDetails {
	details := indexDetails{
		indexStatus: statusOf(d.Info), Query: d.Query, Upkeep: orNull(d.Upkeep),
		Command: orNull(d.Command), Functions: append([]string{}, d.Functions...), TimeZone: orNull(d.TimeZone), Costs: []cost{},
	}
	for _, c := range d.Costs {
		details.Costs = append(details.Costs, cost{orNull(c.Table), c.Whole, orNull(c.Reason)})
	}
	if d.FailingRow != nil {
		details.FailingRow = &rowKey{Table: d.FailingRow.Table, Columns: d.FailingRow.Columns}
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
	comment := func(format string, arguments ...any) { row(w, "-- "+fmt.Sprintf(format, arguments...)) }

	comment("%s: %s, by %s", d.Name, d.State, d.Capture)
	if d.Error != nil {
		comment("%s", *d.Error)
	}
	if r := d.FailingRow; r != nil && len(d.SourceTables) > 1 {
		comment("the row of %s that fails it: (%s) = (%s)", r.Table, strings.Join(r.Columns, ", "), literals(r.Key))
	} else if r != nil {
		comment("the row that fails it: (%s) = (%s)", strings.Join(r.Columns, ", "), literals(r.Key))
	}
	if d.ReplacementError != nil {
		comment("replacement: %s: %s", *d.Replacement, *d.ReplacementError)
	} else if d.Replacement != nil {
		comment("replacement: %s", *d.Replacement)
	}
	if d.Upkeep != nil {
		comment("upkeep: %s (%s)", *d.Upkeep, upkeeps[*d.Upkeep])
	}
	for _, c := range d.Costs {
		comment("%s", c)
	}
	if d.Command != nil {
		fmt.Fprintln(w, "--")
		comment("%s", *d.Command)
		fmt.Fprintln(w, "--")
	}
	for _, signature := range d.Functions {
		comment("%s", signature)
	}
	if d.TimeZone != nil && *d.TimeZone != "UTC" {
		comment("the query gives the index's answer after SET TIME ZONE %s", literals([]*string{d.TimeZone}))
	}
	fmt.Fprintln(w, d.Query+";")
}

func indexShowCommand(servers *servers) *cobra.Command {
	return reporting(&cobra.Command{
		Use:     "show NAME",
		Short:   "Print the query whose answer an index keeps, the command that makes it, and its functions",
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
