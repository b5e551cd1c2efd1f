package main

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/pgrank/pgrank/codec"
	"github.com/pgrank/pgrank/internal/admin/manage"
	"github.com/pgrank/pgrank/internal/catalog"
)

func cacheCreateCommand(servers *servers) *cobra.Command {
	var d manage.CacheDefinition
	var patternFile string
	var wait bool
	cmd := &cobra.Command{
		Use:   "create NAME --table TABLE",
		Short: "Define a cache, for the daemon to fill",
		Example: examples(
			"replicator cache create profiles --table players --columns 'name, country' --redis redis://localhost:6379",
			"replicator cache create profiles --table players --pattern profiles.json"),
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			options, err := defaultFlags.options(servers)
			if err != nil {
				return err
			}
			if d.Name = args[0]; cmd.Flags().Changed("pattern") {
				if d.Pattern, err = readPattern(patternFile); err != nil {
					return usageError(err)
				}
			}
			manager, err := servers.manager()
			if err != nil {
				return err
			}
			name, err := manager.CreateCache(ctx, d)
			if err != nil {
				return err
			} else if wait {
				return runOnce(ctx, options, catalog.Named(name))
			}
			fmt.Fprintf(stderr, "Cache %q is defined. \"replicator run\", given the same Redis, fills it and keeps it current.\n", name)
			return nil
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&d.Table, "table", "", "the table to follow")
	flags.StringVar(&d.Columns, "columns", "", "the columns to hold besides the key (default the pattern's, or all, even those added later)")
	flags.StringVar(&patternFile, "pattern", "", "pack by the pattern in this `file`, or - for standard input, and never retrain it")
	flags.BoolVar(&d.BypassRLS, "bypass-rls", false, "accept a table with row security, which a cache does not apply")
	flags.BoolVar(&d.IfNotExists, "if-not-exists", false, "succeed if the cache exists with the same definition")
	flags.BoolVar(&wait, "wait", false, "return once the cache is ready, filling it here if no daemon is running")
	cobra.CheckErr(cmd.MarkFlagRequired("table"))
	return cmd
}

func readPattern(path string) (*codec.Pattern, error) {
	const beyondAnyPattern = 16 << 20

	file := os.Stdin
	if path != "-" {
		var err error
		if file, err = os.Open(path); err != nil {
			return nil, fmt.Errorf("read --pattern: %w.\n\"replicator cache pattern\" prints one", err)
		}
		defer file.Close()
	}
	document, err := io.ReadAll(io.LimitReader(file, beyondAnyPattern))
	if err != nil {
		return nil, fmt.Errorf("read --pattern: %w", err)
	}
	return codec.Parse(document)
}
