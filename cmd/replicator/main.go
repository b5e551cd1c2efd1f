// Command replicator keeps rank indexes and caches of PostgreSQL tables current, by logical replication or by polling.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/redis/go-redis/v9/logging"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pgrank/pgrank/rank"
)

// Exit codes, besides zero.
const (
	exitFailed  = 1
	exitUsage   = 2 // or a refused definition
	exitProblem = 3 // the command ran, and found one
)

// An exitError is an error with an exit code of its own.
type exitError struct {
	code int
	error
}

func (e exitError) Unwrap() error { return e.error }

func usageError(err error) error { return exitError{exitUsage, err} }

func problem(err error) error { return exitError{exitProblem, err} }

// problems joins errors into one problem. It returns nil if they are all nil.
func problems(found []error) error {
	if err := errors.Join(found...); err != nil {
		return problem(err)
	}
	return nil
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // so that a second signal kills

	logging.Disable()     // whatever the Redis client would print comes back as an error too
	log.SetOutput(stderr) // which slog.Default writes through

	// Whatever fails before a command has started is a matter of usage.
	code := exitUsage
	root := rootCommand()
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		if err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups()); err != nil {
			return err
		}
		code = exitFailed
		return nil
	}
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return
	}

	fmt.Fprintln(stderr, "replicator:", explain(err))
	if code == exitUsage {
		fmt.Fprintf(stderr, "Run %q for its usage.\n", cmd.CommandPath()+" --help")
	}
	os.Exit(exitCode(err, code))
}

// exitCode returns the one that an error calls for, if it calls for any.
func exitCode(err error, otherwise int) int {
	if exit, ok := errors.AsType[exitError](err); ok {
		return exit.code
	} else if errors.Is(err, rank.ErrRefused) {
		return exitUsage
	}
	return otherwise
}

func rootCommand() *cobra.Command {
	var servers servers
	root := &cobra.Command{
		Use:   "replicator",
		Short: "Exact ranks, pages and percentiles in O(log n), from plain SQL",
		Example: examples(
			"replicator index create board --table players --order-by 'score DESC' --select name",
			"replicator run &",
			"replicator top board",
			"psql -c 'SELECT * FROM board.top(10)'"),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	flags := root.PersistentFlags()
	flags.StringVar(&servers.source, "source", "", "the database to follow (default $PGRANK_SOURCE, $DATABASE_URL, then libpq's PG* variables)")
	flags.StringVar(&servers.target, "target", "", "the database that holds the indexes (default $PGRANK_TARGET, then the source)")
	flags.StringVar(&servers.redis, "redis", "", "the Redis that holds the caches, or any node of its cluster (default $PGRANK_REDIS)")

	root.AddCommand(
		demoCommand(), checkCommand(&servers), indexCommand(&servers), cacheCommand(&servers), runCommand(&servers),
		topCommand(&servers), rankCommand(&servers), statusCommand(&servers), reconcileCommand(&servers), offsetsCommand(&servers),
		slotCommand(&servers), linkCommand(&servers), sqlCommand(), uninstallCommand(&servers), versionCommand())
	addCompletion(root, &servers)
	return root
}

// group returns a command that only holds others, and for which an unknown one is an error.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use:   use,
		Short: short,
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	var all []string
	for _, c := range commands {
		all = append(all, c.Example)
	}
	cmd.Example = strings.Join(all, "\n")
	cmd.AddCommand(commands...)
	return cmd
}

func examples(lines ...string) string { return "  " + strings.Join(lines, "\n  ") }

// takingValues is for a command whose arguments can be negative numbers, which read as flags.
func takingValues(cmd *cobra.Command, what string) *cobra.Command {
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		if _, unknown := errors.AsType[*pflag.NotExistError](err); !unknown {
			return err
		}
		return fmt.Errorf("%w.\nPut -- before a %s that starts with a minus sign", err, what)
	})
	return cmd
}
