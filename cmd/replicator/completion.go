package main

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/spf13/cobra"

	"github.com/pgrank/pgrank/internal/board"
	"github.com/pgrank/pgrank/internal/cli/printable"
	"github.com/pgrank/pgrank/rank"
)

const completionTimeout = 2 * time.Second

// addCompletion gives examples to the commands that cobra makes, and has the shell complete the names
// of indexes and caches, going by each command's usage line.
func addCompletion(root *cobra.Command, servers *servers) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	loading := map[string]string{
		"help":       "replicator help index create",
		"completion": "source <(replicator completion bash)",
		"bash":       "source <(replicator completion bash)",
		"zsh":        "source <(replicator completion zsh)",
		"fish":       "replicator completion fish | source",
		"powershell": "replicator completion powershell | Out-String | Invoke-Expression",
	}
	for commands := slices.Clone(root.Commands()); len(commands) > 0; commands = commands[1:] {
		cmd := commands[0]
		commands = append(commands, cmd.Commands()...)
		_, arguments, _ := strings.Cut(cmd.Use, " ")
		switch {
		case loading[cmd.Name()] != "":
			cmd.Example = examples(loading[cmd.Name()])
		case strings.Contains(arguments, "PARTITION"):
			cmd.ValidArgsFunction = servers.completePartitions
		case strings.Contains(arguments, "NAME") && cmd.Name() != "create":
			cmd.ValidArgsFunction = servers.completeNames(strings.Contains(arguments, "NAME..."))
		default:
			cmd.ValidArgsFunction = cobra.NoFileCompletions
		}
	}
}

// completeNames offers those of the kind that the command's group is for. It is silent about any trouble.
func (s *servers) completeNames(many bool) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, _ string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
		if len(args) > 0 && !many {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		kind := rank.KindIndex
		if cmd.Parent().Name() == "cache" {
			kind = rank.KindCache
		} else if cmd.Name() == "reconcile" {
			kind = ""
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
		defer cancel()
		listed, _ := s.names(ctx, kind)
		for _, name := range listed {
			names = append(names, printable.Line(name))
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}

// completePartitions offers the name of an index, and then the values of each partition column in turn.
func (s *servers) completePartitions(cmd *cobra.Command, args []string, begun string) (values []cobra.Completion, _ cobra.ShellCompDirective) {
	const most = 1000

	if len(args) == 0 {
		return s.completeNames(false)(cmd, args, begun)
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
	defer cancel()
	given := args[1:]
	_ = s.readBoard(ctx, args[0], board.Limits{Statement: completionTimeout}, func(b board.Board) error {
		if len(given) >= len(b.Partition) {
			return nil
		}
		partitions, err := b.Partitions(ctx, most)
		for _, p := range partitions {
			// A value with a control character cannot be offered as it is, and escaped it would be another value.
			typed := p.Values.Typed()
			if next := typed[len(given)]; slices.Equal(typed[:len(given)], given) && next != "" && next == printable.Line(next) {
				values = append(values, next)
			}
		}
		return err
	})
	return slices.Compact(values), cobra.ShellCompDirectiveNoFileComp
}

// names lists the indexes or the caches, or with no kind both. A role that may only read can do that too.
func (s *servers) names(ctx context.Context, kind rank.Kind) (names []string, err error) {
	const query = `SELECT ARRAY(SELECT name FROM pgrank.status WHERE $1 IN (kind, '') ORDER BY name COLLATE "C")`

	err = s.withTarget(ctx, func(target *pgx.Conn) error { return target.QueryRow(ctx, query, kind).Scan(&names) })
	return names, err
}
