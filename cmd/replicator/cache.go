package main

import (
	"bytes"
	"encoding/json"
	"io"

	"github.com/spf13/cobra"

	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/rank"
)

func cacheCommand(servers *servers) *cobra.Command {
	return group("cache", "Keep a table's rows packed in Redis, and read them",
		cacheCreateCommand(servers), cacheGetCommand(servers), cacheStatsCommand(servers), cachePatternCommand(servers), cacheListCommand(servers),
		cacheRebuildCommand(servers), cacheDropCommand(servers))
}

type cacheList struct {
	Caches []indexStatus `json:"caches"`
}

func (l cacheList) print(w io.Writer) {
	row(w, "NAME", "TABLE", "STATE")
	for _, c := range l.Caches {
		row(w, c.Name, c.SourceTable, string(c.State))
	}
}

func cacheListCommand(servers *servers) *cobra.Command {
	return reporting(&cobra.Command{
		Use:     "list",
		Short:   "List the caches",
		Example: examples("replicator cache list --json"),
		Args:    cobra.NoArgs,
	}, func(cmd *cobra.Command, _ []string) (report, error) {
		caches, err := servers.list(cmd.Context(), rank.KindCache)
		if err != nil {
			return nil, err
		}
		return cacheList{statusOfAll(caches)}, nil
	})
}

func cachePatternCommand(servers *servers) *cobra.Command {
	return printingJSON(&cobra.Command{
		Use:     "pattern NAME",
		Short:   "Print the pattern that packs a cache's rows, as JSON that cache create takes",
		Example: examples("replicator cache pattern profiles > profiles.json"),
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			options, err := defaultFlags.options(servers)
			if err != nil {
				return err
			}
			manager, err := servers.manager()
			if err != nil {
				return err
			}
			pattern, err := manager.Pattern(cmd.Context(), args[0], options.SampleBytes())
			if err != nil {
				return err
			}
			compact, err := pattern.MarshalJSON()
			if err != nil {
				return err
			}
			var indented bytes.Buffer
			if err := json.Indent(&indented, append(compact, '\n'), "", "  "); err != nil {
				return err
			}
			_, err = indented.WriteTo(jsonStdout)
			return err
		},
	})
}

func cacheRebuildCommand(servers *servers) *cobra.Command {
	return &cobra.Command{
		Use:     "rebuild NAME",
		Short:   "Have a cache filled afresh, with its pattern retrained; it goes on answering meanwhile",
		Example: examples("replicator cache rebuild profiles"),
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			manager, err := servers.manager()
			if err != nil {
				return err
			}
			return manager.Rebuild(cmd.Context(), catalog.Cache, args[0])
		},
	}
}
