package main

import (
	"context"
	"log/slog"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/pgrank/pgrank/internal/cli/demo"
	"github.com/pgrank/pgrank/internal/daemon"
	"github.com/pgrank/pgrank/rank"
)

func demoCommand() *cobra.Command {
	var duration time.Duration
	cmd := &cobra.Command{
		Use:     "demo",
		Short:   "Start a throwaway PostgreSQL and show a live leaderboard under load",
		Example: examples("replicator demo --duration 1m"),
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			page, err := listenFlags{address: "127.0.0.1:0", browse: true}.listen()
			if err != nil {
				return err
			}
			defer page.listener.Close()
			return demo.Run(cmd.Context(), demo.Options{
				Out: os.Stdout, Terminal: isTerminal(os.Stdout), Duration: duration, Page: page.url(), Follow: page.followDemo,
			})
		},
	}
	cmd.Flags().DurationVar(&duration, "duration", 0, "how long to play (default until Ctrl-C, or a few seconds off a terminal)")
	return cmd
}

// followDemo does what "index create" and "run --browse" would, quietly.
func (e *endpoint) followDemo(ctx context.Context, url string, indexes []rank.Definition) error {
	throwaway := &servers{source: url, target: url}
	client, err := throwaway.client()
	if err != nil {
		return err
	}
	options, err := defaultFlags.options(throwaway)
	if err != nil {
		return err
	}
	options.Log = slog.New(slog.NewTextHandler(stderr, &slog.HandlerOptions{Level: slog.LevelError}))
	options.NewMeter = logMeter(options.Log)

	for _, index := range indexes {
		if _, err := client.Create(ctx, index); err != nil {
			return err
		}
	}
	return e.serveDuring(ctx, throwaway, options, daemon.Run)
}
