package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/daemon"
	"github.com/pgrank/pgrank/rank"
)

func runCommand(servers *servers) *cobra.Command {
	var flags daemonFlags
	var once bool
	var served listenFlags
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Build the indexes and caches, and keep them current",
		Long: "Build the indexes and keep them current. The daemon makes its own publication and slot, and notices\n" +
			"indexes that are created or dropped while it runs. A second daemon waits as a standby.",
		Example: examples("replicator run", "replicator run --listen localhost:9187 --log-format json", "replicator run --once --memory 64MiB",
			"replicator run --listen localhost:9187 --browse", "replicator run --reconcile-every 6h --poll-every 5s"),
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			options, err := flags.options(servers)
			if err != nil {
				return err
			}
			work := daemon.Run
			if once {
				work = func(ctx context.Context, options daemon.Options) error {
					return runOnce(ctx, options, func(catalog.Consumer) bool { return true })
				}
			}
			endpoint, err := served.listen()
			if err != nil {
				return err
			} else if endpoint == nil {
				return work(cmd.Context(), options)
			}
			return endpoint.serveDuring(cmd.Context(), servers, options, work)
		},
	}
	cmd.Flags().BoolVar(&once, "once", false, "build, repair, apply all that is committed, and exit: 3 unless every index is then ready")
	cmd.Flags().StringVar(&served.address, "listen", "", "serve a page of the indexes, /metrics, /healthz and /readyz at this `address`, as in localhost:9187")
	cmd.Flags().BoolVar(&served.browse, "browse", false, "add the indexes' rows to that page, which has no login")
	cmd.Flags().StringSliceVar(&served.hosts, "browse-host", nil,
		"a host `name` that the page may be opened under, which also lets --browse listen beyond loopback (default only localhost)")
	cmd.Flags().StringVar(&flags.memory, "memory", "", "memory for batches, as in 64MiB (default a quarter of what is available, up to 256MiB)")
	cmd.Flags().StringVar(&flags.reconcileEvery, "reconcile-every", "",
		"how often to reconcile every index and repair its drift, or 0 for never (default only the polled ones, every 10s or more)")
	cmd.Flags().StringVar(&flags.pollEvery, "poll-every", defaultFlags.pollEvery, "the pause between two polls of an index")
	cmd.Flags().StringVar(&flags.lookBack, "look-back", defaultFlags.lookBack,
		"with --capture column, how long a transaction may last where the role cannot see when it began")
	cmd.Flags().StringVar(&flags.timeout, "timeout", defaultFlags.timeout,
		"how long a server may be silent before the daemon reconnects, and the daemon before a standby takes over")
	cmd.Flags().StringVar(&flags.logFormat, "log-format", defaultFlags.logFormat, "text or json")
	return cmd
}

func runOnce(ctx context.Context, options daemon.Options, wanted func(catalog.Consumer) bool) error {
	indexes, err := daemon.Once(ctx, options, wanted)
	if err != nil {
		return err
	}
	return troubles(indexes)
}

// troubles returns a problem that names each consumer's [trouble], or nil.
func troubles(consumers []catalog.Consumer) error {
	var found []error
	for _, c := range consumers {
		found = append(found, trouble(rank.Info{
			Name: c.Name, Kind: rank.Kind(c.Kind), State: rank.State(c.State), Error: c.Error,
			Replacement: rank.State(c.Replacement), ReplacementError: c.ReplacementError,
		}))
	}
	return problems(found)
}
