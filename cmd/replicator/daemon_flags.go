package main

import (
	"fmt"
	"log/slog"
	"math"
	"os"
	"strings"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"

	"github.com/pgrank/pgrank/internal/daemon"
	"github.com/pgrank/pgrank/internal/monitor"
	"github.com/pgrank/pgrank/internal/store/cache/keyspace"
)

// daemonFlags are the settings of whatever does a daemon's work, as they were typed.
type daemonFlags struct {
	memory, logFormat, timeout          string
	pollEvery, lookBack, reconcileEvery string
}

var defaultFlags = daemonFlags{logFormat: "text", timeout: "30s", pollEvery: "1s", lookBack: "1m"}

func (f daemonFlags) options(servers *servers) (o daemon.Options, err error) {
	if o.Addresses, err = servers.addresses(); err != nil {
		return o, err
	}
	if o.Redis, err = keyspace.Parse(servers.redisAddress()); err != nil {
		return o, usageError(err)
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
		o.Log = slog.New(slog.NewTextHandler(stderr, nil))
	case "json":
		o.Log = slog.New(slog.NewJSONHandler(jsonStderr, nil))
	default:
		return o, usageError(fmt.Errorf("--log-format is %q.\nUse text or json", f.logFormat))
	}
	o.NewMeter, o.Counters = logMeter(o.Log), monitor.NewCounters()
	if format != "json" && isTerminal(os.Stderr) {
		o.NewMeter = barMeter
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
