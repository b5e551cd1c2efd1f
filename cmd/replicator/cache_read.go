package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/pgrank/pgrank/cache"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/store/cache/keyspace"
)

// withReader runs a command that needs only Redis. It takes the name as it is, or else as SQL would.
func (s *servers) withReader(ctx context.Context, typed string, work func(*cache.Reader) error) error {
	keys, err := keyspace.ParseLazily(s.redisAddress()).CacheForCommand(ctx, typed)
	if keyspace.Unaddressed(err) {
		return usageError(err)
	} else if err != nil {
		return err
	}
	reader := cache.NewReader(keys.Client(), typed)
	if _, err := reader.AsOf(ctx); errors.Is(err, cache.ErrUnavailable) {
		reader = cache.NewReader(keys.Client(), database.Identifier(typed))
	}
	switch err := work(reader); {
	case errors.Is(err, cache.ErrUnavailable):
		return fmt.Errorf("%w.\nCheck its name and --redis. \"replicator status\" says whether it is filled", err)
	case errors.Is(err, cache.ErrKey):
		return usageError(err)
	case errors.Is(err, cache.ErrNotFound):
		return problem(err)
	default:
		return err
	}
}

func cacheGetCommand(servers *servers) *cobra.Command {
	cmd := printingJSON(&cobra.Command{
		Use:   "get NAME KEY...",
		Short: "Print a cached row as JSON, given a value for each column of its key; exit 3 if there is none",
		Example: examples(
			"replicator cache get profiles 4242",
			"replicator cache get balances -- -7 2024-01-06"),
		Args: cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			return servers.withReader(cmd.Context(), args[0], func(reader *cache.Reader) error {
				found, err := reader.Get(cmd.Context(), args[1:]...)
				if err != nil {
					return err
				}
				object, err := found.MarshalJSON()
				if err == nil {
					_, err = fmt.Fprintf(jsonStdout, "%s\n", object)
				}
				return err
			})
		},
	})
	return takingValues(cmd, "key")
}

type cacheStats struct{ cache.Stats }

func (s cacheStats) print(w io.Writer) {
	each := func(bytes int64) string { return fmt.Sprintf("%.1f B a row", float64(bytes)/float64(max(s.Rows, 1))) }
	row(w, "Rows", humanize.Comma(s.Rows))
	row(w, "Packed", byteCount(s.PackedBytes), each(s.PackedBytes))
	row(w, "Keys", byteCount(s.KeyBytes), each(s.KeyBytes))
	row(w, "Pattern", byteCount(s.PatternBytes), each(s.PatternBytes))
	row(w, "As JSON", byteCount(s.JSONBytes), each(s.JSONBytes))
}

func cacheStatsCommand(servers *servers) *cobra.Command {
	return reporting(&cobra.Command{
		Use:     "stats NAME",
		Short:   "Read a whole cache, and compare its size with JSON's",
		Example: examples("replicator cache stats profiles --json"),
		Args:    cobra.ExactArgs(1),
	}, func(cmd *cobra.Command, args []string) (r report, err error) {
		err = servers.withReader(cmd.Context(), args[0], func(reader *cache.Reader) error {
			stats, err := reader.Stats(cmd.Context())
			if err == nil {
				r = cacheStats{stats}
			}
			return err
		})
		return r, err
	})
}
