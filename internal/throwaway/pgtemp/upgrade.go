package pgtemp

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

var withoutChecksums = regexp.MustCompile(`(?m)^Data page checksum version:\s+0$`)

// Upgrade runs pg_upgrade from a server that was shut down cleanly to the programs of a directory, and
// starts the result with the same settings, on another port. The old server's files stay as they were.
func (s *Server) Upgrade(ctx context.Context, bin string) (*Server, error) {
	c, err := initdb(ctx, bin)
	if err != nil {
		return nil, err
	}
	if err = c.matchChecksums(ctx, s.cluster); err == nil {
		err = c.upgradeFrom(ctx, s.cluster, s.settings)
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(c.dir))
	}
	upgraded, err := start(ctx, c, s.settings)
	if err != nil {
		return nil, err
	}
	upgraded.databases.Store(s.databases.Load())
	return upgraded, nil
}

// matchChecksums is needed because initdb turns them on by default from PostgreSQL 18, and pg_upgrade
// wants both clusters alike.
func (c *cluster) matchChecksums(ctx context.Context, old *cluster) error {
	wanted, err := old.hasChecksums(ctx)
	if err != nil {
		return err
	}
	if has, err := c.hasChecksums(ctx); err != nil || has == wanted {
		return err
	}
	change := "--disable"
	if wanted {
		change = "--enable"
	}
	return c.complete(ctx, "pg_checksums", []string{change, "--no-sync"})
}

func (c *cluster) hasChecksums(ctx context.Context) (bool, error) {
	if err := c.complete(ctx, "pg_controldata", nil); err != nil {
		return false, err
	}
	control, err := os.ReadFile(c.logPath())
	return !withoutChecksums.Match(control), err
}

// upgradeFrom runs pg_upgrade, whose own servers listen only on a socket in the cluster's directory.
func (c *cluster) upgradeFrom(ctx context.Context, old *cluster, settings []string) error {
	options := "-c " + strings.Join(settings, " -c ")
	p, err := c.run("pg_upgrade", "--username="+superuser, "--socketdir="+c.dir,
		"--old-bindir="+old.bin, "--old-datadir="+filepath.Join(old.dir, "data"), "--old-options="+options,
		"--new-bindir="+c.bin, "--new-datadir=data", "--new-options="+options)
	if err != nil {
		return err
	}
	// It is left to finish even if ctx ends, since its servers would outlive it.
	if <-p.exited; !p.cmd.ProcessState.Success() {
		return c.failure(p)
	} else if ctx.Err() != nil {
		return fmt.Errorf("run pg_upgrade: %w", context.Cause(ctx))
	}
	return nil
}
