package main

import (
	"bytes"
	"context"
	"encoding/json"
	"io"

	"github.com/jackc/pgx/v5"
	"github.com/spf13/cobra"

	"github.com/pgrank/pgrank/codec"
	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/daemon"
	"github.com/pgrank/pgrank/internal/database"
	packing "github.com/pgrank/pgrank/internal/store/cache"
)

func cacheCommand(servers *servers) *cobra.Command {
	return group("cache", "Keep a table's rows packed in Redis, and read them",
		cacheCreateCommand(servers), cacheGetCommand(servers), cacheStatsCommand(servers), cachePatternCommand(servers), cacheListCommand(servers),
		rebuildCommand(servers, catalog.Cache, "Have a cache filled afresh, with its pattern retrained; it goes on answering meanwhile", "replicator cache rebuild profiles"),
		cacheDropCommand(servers))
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
	}, func(cmd *cobra.Command, _ []string) (r report, err error) {
		err = servers.withCatalog(cmd.Context(), func(c targetDB) error {
			caches, err := c.consumers(cmd.Context(), catalog.Cache)
			if err == nil {
				r = cacheList{statusOfAll(caches)}
			}
			return err
		})
		return r, err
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
			return servers.withFollowed(cmd.Context(), func(source *pgx.Conn, c targetDB) error {
				pattern, err := patternOf(cmd.Context(), options, source, c, args[0])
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
			})
		},
	})
}

// patternOf returns a cache's pattern or, before its first fill, the one that it would get now.
func patternOf(ctx context.Context, options daemon.Options, source *pgx.Conn, c targetDB, name string) (*codec.Pattern, error) {
	cache, err := c.find(ctx, catalog.Cache, name)
	if err != nil {
		return nil, err
	}
	if record, err := packing.Load(ctx, c.Conn, cache); err != nil || record.Pattern != nil {
		return record.Pattern, err
	}
	return packing.Preview(ctx, database.Pair{Source: source, Target: c.Conn}, cache, options.SampleBytes())
}
