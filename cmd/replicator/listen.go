package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/pgrank/pgrank/internal/daemon"
	"github.com/pgrank/pgrank/internal/monitor"
	"github.com/pgrank/pgrank/internal/store/cache/keyspace"
	"github.com/pgrank/pgrank/internal/web"
)

// listenFlags say what a daemon serves over HTTP, as they were typed.
type listenFlags struct {
	address string
	browse  bool
	hosts   []string
}

// An endpoint is an open port, with what is to be served on it.
type endpoint struct {
	listener net.Listener
	browse   bool
	hosts    web.Hosts
}

// listen returns nil if there is no address. A bare port is on loopback.
func (f listenFlags) listen() (*endpoint, error) {
	address := strings.TrimSpace(f.address)
	hosts, err := web.ParseHosts(f.hosts)
	switch {
	case err != nil:
		return nil, usageError(fmt.Errorf("%w.\nGive --browse-host the name that is typed in the browser, as in ranks.example.com", err))
	case len(hosts) > 0 && !f.browse:
		return nil, usageError(errors.New("--browse-host does nothing without --browse.\nPass both"))
	case address == "" && f.browse:
		return nil, usageError(errors.New("--browse needs an address.\nAdd --listen localhost:9187"))
	case address == "":
		return nil, nil
	case !strings.Contains(address, ":"):
		address = "localhost:" + address
	}

	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err == nil && f.browse && len(hosts) == 0 && !resolved.IP.IsLoopback() {
		return nil, usageError(fmt.Errorf("--browse shows every index's rows with no login, and other machines can reach %s.\n"+
			"Use --listen localhost:%d. If something else keeps strangers out, pass --browse-host with the name that is typed in the browser",
			address, resolved.Port))
	}
	var listener net.Listener
	if err == nil {
		listener, err = net.ListenTCP("tcp", resolved)
	}
	if err != nil {
		return nil, usageError(fmt.Errorf("%w.\nGive --listen an address of this machine and a free port, as in localhost:9187", err))
	}
	return &endpoint{listener, f.browse, hosts}, nil
}

// url is that of the overview, for a person to open.
func (e *endpoint) url() string {
	bound := e.listener.Addr().(*net.TCPAddr)
	host := bound.String()
	if len(e.hosts) > 0 {
		host = e.hosts[0]
		if _, _, err := net.SplitHostPort(host); err != nil {
			host += ":" + strconv.Itoa(bound.Port)
		}
	} else if bound.IP.IsUnspecified() {
		host = "localhost:" + strconv.Itoa(bound.Port)
	}
	return "http://" + host + "/"
}

// serveDuring serves the pages and the monitoring endpoints until work returns, and closes the port.
// It gives work the options to run with.
func (e *endpoint) serveDuring(ctx context.Context, servers *servers, o daemon.Options, work func(context.Context, daemon.Options) error) error {
	o.Log.Info("serving metrics and health checks", "address", e.listener.Addr().String(), "page", e.url())

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	group, ctx := errgroup.WithContext(ctx)
	surveyor, progress := monitor.NewSurveyor(ctx, o.Addresses, o.Counters), new(monitor.Progress)
	o.NewMeter = progress.Watch(o.NewMeter)
	pages := web.New(ctx, web.Options{
		Target: o.Target, Redis: keyspace.ParseLazily(servers.redisAddress()), Surveyor: surveyor, Progress: progress, Log: o.Log,
		Browse: e.browse, Hosts: e.hosts,
	})
	group.Go(func() error { return monitor.Serve(ctx, e.listener, surveyor, pages) })
	group.Go(func() error {
		defer stop()
		return work(ctx, o)
	})
	return group.Wait()
}
