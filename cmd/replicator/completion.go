package main

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/pgrank/pgrank/internal/cli/printable"
	"github.com/pgrank/pgrank/rank"
)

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
		ctx, cancel := context.WithTimeout(cmd.Context(), 2*time.Second)
		defer cancel()
		listed, _ := s.list(ctx, kind)
		for _, info := range listed {
			names = append(names, printable.Line(info.Name))
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}
