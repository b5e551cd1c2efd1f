package main

import (
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"
)

// watching gives a command that reports the flag --watch, with which it runs until it is interrupted.
// Only wrong usage ends it sooner, since whoever watches is waiting for the other errors to pass.
func watching(cmd *cobra.Command) *cobra.Command {
	const every, clearScreen = 2 * time.Second, "\x1b[H\x1b[2J"

	watch, once := cmd.Flags().BoolP("watch", "w", false, "report again every 2 seconds, until interrupted"), cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !*watch {
			return once(cmd, args)
		}
		for ticks := time.Tick(every); ; {
			if isTerminal(os.Stdout) {
				fmt.Print(clearScreen)
			}
			err := once(cmd, args)
			if exitCode(err, exitFailed) == exitUsage {
				return err
			} else if err != nil && cmd.Context().Err() == nil {
				fmt.Fprintln(stderr, explain(err))
			}
			select {
			case <-ticks:
			case <-cmd.Context().Done():
				return nil
			}
		}
	}
	return cmd
}
