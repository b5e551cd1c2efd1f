package main

import (
	"context"
	"fmt"
	"net"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/daemon"
	"github.com/pgrank/pgrank/internal/monitor"
	"github.com/pgrank/pgrank/rank"
)

func runCommand(servers *servers) *cobra.Command {
	var flags daemonFlags
	var once bool
	var listen string
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Build the indexes and caches, and keep them current",
		Long: "Build the indexes and keep them current. The daemon makes its own publication and slot, and notices\n" +
			"indexes that are created or dropped while it runs. A second daemon waits as a standby.",
		Example: examples("replicator run", "replicator run --listen localhost:9187 --log-format json", "replicator run --once --memory 64MiB",
			"replicator run --reconcile-every 6h --poll-every 5s"),
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			options, err := flags.options(servers)
			if err != nil {
				return err
			}
			return serving(cmd.Context(), listen, options, func(ctx context.Context) error {
				if once {
					return runOnce(ctx, options, func(catalog.Consumer) bool { return true })
				}
				return daemon.Run(ctx, options)
			})
		},
	}
	cmd.Flags().BoolVar(&once, "once", false, "build, repair, apply all that is committed, and exit: 3 unless every index is then ready")
	cmd.Flags().StringVar(&listen, "listen", "", "serve /metrics, /healthz and /readyz at this `address`, as in localhost:9187")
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

// serving runs work beside the monitoring endpoints, or with no address alone. A bare port is on loopback.
func serving(ctx context.Context, address string, options daemon.Options, work func(context.Context) error) error {
	if address = strings.TrimSpace(address); address == "" {
		return work(ctx)
	} else if !strings.Contains(address, ":") {
		address = "localhost:" + address
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return usageError(fmt.Errorf("%w.\nGive --listen an address of this machine and a free port, as in localhost:9187", err))
	}
	options.Log.Info("serving metrics and health checks", "address", listener.Addr().String())

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return monitor.Serve(ctx, listener, options.Addresses, options.Counters) })
	group.Go(func() error {
		defer stop()
		return work(ctx)
	})
	return group.Wait()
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
