package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"os"
	"strings"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/pgrank/pgrank/catalog"
	"github.com/pgrank/pgrank/internal/pipeline"
)

// daemonFlags are the settings of whatever does a daemon's work, as they were typed.
type daemonFlags struct {
	memory, logFormat, timeout          string
	pollEvery, lookBack, reconcileEvery string
}

var defaultFlags = daemonFlags{logFormat: "text", timeout: "30s", pollEvery: "1s", lookBack: "1m"}

func runCommand(servers *servers) *cobra.Command {
	var flags daemonFlags
	var once bool
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Build the indexes and caches, and keep them current",
		Long: "Build the indexes and keep them current. The daemon makes its own publication and slot, and notices\n" +
			"indexes that are created or dropped while it runs. A second daemon waits as a standby.",
		Example: examples("replicator run", "replicator run --once --memory 64MiB", "replicator run --reconcile-every 6h --poll-every 5s"),
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			options, err := flags.options(servers)
			if err != nil {
				return err
			} else if once {
				return runOnce(cmd.Context(), options, func(catalog.Consumer) bool { return true })
			}
			return pipeline.Run(cmd.Context(), options)
		},
	}
	cmd.Flags().BoolVar(&once, "once", false, "build, repair, apply all that is committed, and exit: 3 unless every index is then ready")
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

func runOnce(ctx context.Context, options pipeline.Options, wanted func(catalog.Consumer) bool) error {
	indexes, err := pipeline.Once(ctx, options, wanted)
	if err != nil {
		return err
	}
	return troubles(indexes)
}

// troubles returns a problem that names those that are stale, failed or kept from being filled, or nil.
func troubles(consumers []catalog.Consumer) error {
	var found []error
	for _, c := range consumers {
		if c.State == catalog.Stale || c.State == catalog.Failed || c.State == catalog.Pending && c.Error != "" {
			found = append(found, fmt.Errorf("%s is %s: %s", c, c.State, c.Error))
		}
	}
	if found == nil {
		return nil
	}
	return problem(errors.Join(found...))
}

func (f daemonFlags) options(servers *servers) (o pipeline.Options, err error) {
	if o.Addresses, err = servers.addresses(); err != nil {
		return o, err
	}
	if o.Redis, err = servers.cacheServer(); err != nil {
		return o, err
	}
	if o.Memory, err = f.memoryBytes(); err != nil {
		return o, err
	}
	if o.Timeout, err = duration("--timeout", f.timeout, time.Second); err != nil {
		return o, err
	}
	if o.PollEvery, err = duration("--poll-every", f.pollEvery, time.Millisecond); err != nil {
		return o, err
	}
	if o.LookBack, err = duration("--look-back", f.lookBack, 0); err != nil {
		return o, err
	}
	if f.reconcileEvery != "" {
		every, err := duration("--reconcile-every", f.reconcileEvery, 0)
		if err != nil {
			return o, err
		}
		o.ReconcileEvery = &every
	}
	format := strings.ToLower(strings.TrimSpace(f.logFormat))
	switch format {
	case "", "text":
		o.Log = slog.New(slog.NewTextHandler(os.Stderr, nil))
	case "json":
		o.Log = slog.New(slog.NewJSONHandler(os.Stderr, nil))
	default:
		return o, usageError(fmt.Errorf("--log-format is %q.\nUse text or json", f.logFormat))
	}
	o.Meter = logMeter(o.Log)
	if format != "json" && isTerminal(os.Stderr) {
		o.Meter = barMeter
	}
	return o, nil
}

func (f daemonFlags) memoryBytes() (int, error) {
	const least, enough = 1 << 20, 256 << 20

	if f.memory == "" {
		available, err := memlimit.ApplyFallback(memlimit.FromCgroup, memlimit.FromSystem)()
		if err != nil {
			return 0, fmt.Errorf("find how much memory there is: %w.\nPass --memory", err)
		}
		return int(max(least, min(available/4, enough))), nil
	}
	size, err := humanize.ParseBytes(strings.TrimSpace(f.memory))
	if err != nil || size < least {
		return 0, usageError(fmt.Errorf("--memory is %q.\nGive a size of at least 1MiB, as in 64MiB or 1GB", f.memory))
	}
	return int(min(size, math.MaxInt)), nil
}

func duration(flag, typed string, least time.Duration) (time.Duration, error) {
	d, err := time.ParseDuration(strings.ToLower(strings.Join(strings.Fields(typed), "")))
	if err != nil || d < least {
		return 0, usageError(fmt.Errorf("%s is %q.\nGive a duration of at least %s in ms, s, m or h, as in 500ms or 1h30m", flag, typed, least))
	}
	return d, nil
}
