// Package pgdocker lets pgtemp run its servers in Docker containers, through dockertest.
// A test package imports it for that effect alone.
//
// The engine must be on this machine, since a server's port is published on loopback only.
package pgdocker

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/jackc/pgx/v5"
	"github.com/ory/dockertest/v3"
	"github.com/ory/dockertest/v3/docker"

	"github.com/pgrank/pgrank/internal/throwaway/pgtemp"
)

// startTime bounds initdb, or recovery from a crash.
const startTime = 2 * time.Minute

func init() { pgtemp.RunContainer = run }

type container struct {
	client *docker.Client
	id     string
	url    string
	remove func() error
}

func run(ctx context.Context, want pgtemp.Container) (pgtemp.Postmaster, error) {
	address, err := url.Parse(want.URL)
	if err != nil {
		return nil, err
	}
	pool, err := dockertest.NewPool("")
	if err == nil {
		err = pool.Client.PingWithContext(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("reach a Docker engine (start one, or set DOCKER_HOST): %w", err)
	}

	command := []string{"postgres"}
	for _, setting := range want.Settings {
		command = append(command, "-c", setting)
	}
	resource, err := pool.RunWithOptions(&dockertest.RunOptions{
		Repository: "postgres",
		Tag:        want.Tag,
		Cmd:        command,
		Env: []string{
			"POSTGRES_USER=" + address.User.Username(),
			"POSTGRES_HOST_AUTH_METHOD=trust",
			"POSTGRES_INITDB_ARGS=--encoding=UTF8 --locale=C --no-sync",
		},
		// A port of the engine's choosing would change at a restart.
		PortBindings: map[docker.Port][]docker.PortBinding{"5432/tcp": {{HostIP: address.Hostname(), HostPort: address.Port()}}},
		Labels:       map[string]string{"pgrank": "test"}, // to find those of a run that was killed
	}, func(host *docker.HostConfig) {
		host.PublishAllPorts = false
		host.ShmSize = 1 << 30 // parallel queries outgrow the default of 64 MB
	})
	if err != nil {
		return nil, fmt.Errorf("run the image postgres:%s: %w", want.Tag, err)
	}
	c := &container{pool.Client, resource.Container.ID, want.URL, sync.OnceValue(resource.Close)}
	if err := c.await(ctx); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

// await connects over TCP, on which the image does not listen until it has finished setting up.
func (c *container) await(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startTime)
	defer cancel()
	conn, err := backoff.Retry(ctx, func() (*pgx.Conn, error) {
		state, err := c.client.InspectContainerWithContext(c.id, ctx)
		if err != nil {
			return nil, backoff.Permanent(err)
		} else if !state.State.Running {
			return nil, backoff.Permanent(fmt.Errorf("exit status %d", state.State.ExitCode))
		}
		return pgx.Connect(ctx, c.url)
	}, backoff.WithBackOff(backoff.NewConstantBackOff(50*time.Millisecond)))
	if err == nil {
		return conn.Close(ctx)
	}
	var log strings.Builder
	logErr := c.client.Logs(docker.LogsOptions{Container: c.id, Stderr: true, ErrorStream: &log, Tail: "20"})
	return errors.Join(fmt.Errorf("start postgres in a container: %w\n%s", err, &log), logErr)
}

func (c *container) Shutdown(ctx context.Context, mode pgtemp.Mode) error {
	err := c.client.KillContainer(docker.KillContainerOptions{ID: c.id, Signal: docker.Signal(mode), Context: ctx})
	if err == nil {
		_, err = c.client.WaitContainerWithContext(c.id, ctx)
	}
	if err != nil {
		return fmt.Errorf("shut down postgres: %w", err)
	}
	return nil
}

func (c *container) Resume(ctx context.Context) error {
	if err := c.client.StartContainerWithContext(c.id, nil, ctx); err != nil {
		return fmt.Errorf("resume postgres: %w", err)
	}
	return c.await(ctx)
}

func (c *container) Close() error { return c.remove() }
