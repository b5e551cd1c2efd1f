package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/pgrank/pgrank/internal/cli/printable"
)

// A report is a command's result. Its JSON fields are only ever added to.
type report interface {
	print(w io.Writer)
}

// reporting gives a command the flag --json, and has it print what it returns. A report is printed
// even if it comes with an error.
func reporting(cmd *cobra.Command, run func(cmd *cobra.Command, args []string) (report, error)) *cobra.Command {
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		r, err := run(cmd, args)
		switch {
		case r == nil:
			return err
		case *asJSON:
			encoder := json.NewEncoder(jsonStdout)
			encoder.SetIndent("", "  ")
			encoder.SetEscapeHTML(false)
			return errors.Join(err, encoder.Encode(r))
		}
		table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
		r.print(printable.Text(table))
		return errors.Join(err, table.Flush())
	}
	return cmd
}

// printingJSON gives the flag --json to a command that prints nothing else.
func printingJSON(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().Bool("json", false, "print JSON, as it does anyway")
	return cmd
}

// row prints one line of a report's table.
func row(w io.Writer, cells ...string) {
	for i, cell := range cells {
		cells[i] = printable.Line(cell)
	}
	fmt.Fprintln(w, strings.TrimRight(strings.Join(cells, "\t"), "\t"))
}

func yesNo(b bool) string {
	if b {
		return "yes"
	}
	return "no"
}

// orNull turns an empty string into JSON's null.
func orNull(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}

// confirming gives a command the flag --yes. Without it, the command asks first, or off a terminal refuses.
func confirming(cmd *cobra.Command, consequence string) *cobra.Command {
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask first")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if *yes {
			return nil
		} else if !isTerminal(os.Stdin) {
			return usageError(fmt.Errorf("this %s.\nPass --yes to go ahead", consequence))
		}
		fmt.Fprintf(stderr, "This %s. Go ahead? [y/N] ", consequence)
		answer := make(chan string, 1)
		go func() {
			line, _ := bufio.NewReader(os.Stdin).ReadString('\n') // no answer means no
			answer <- strings.ToLower(strings.TrimSpace(line))
		}()
		select {
		case a := <-answer:
			if a == "y" || a == "yes" {
				return nil
			}
		case <-cmd.Context().Done():
		}
		return errors.New("nothing was changed")
	}
	return cmd
}
