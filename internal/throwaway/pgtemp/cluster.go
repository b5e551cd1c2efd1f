package pgtemp

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const superuser = "postgres"

// A cluster is a data directory and the means to run programs on it.
type cluster struct {
	bin   string              // holds initdb and postgres
	dir   string              // holds data/ and the log of the latest program
	owner *syscall.Credential // nil for the calling user
}

// newCluster has a program make the data directory.
func newCluster(ctx context.Context, bin, program string, args ...string) (*cluster, error) {
	return fillCluster(bin, func(c *cluster) error { return c.complete(ctx, program, args) })
}

// copy returns a cluster with the same files, which must not be in use.
func (c *cluster) copy() (*cluster, error) {
	return fillCluster(c.bin, func(to *cluster) error {
		data := filepath.Join(to.dir, "data")
		if err := os.CopyFS(data, os.DirFS(filepath.Join(c.dir, "data"))); err != nil {
			return err
		}
		return errors.Join(os.Chmod(data, 0o700), to.handOver())
	})
}

func fillCluster(bin string, fill func(*cluster) error) (*cluster, error) {
	owner, err := User()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "pgrank-postgres-")
	if err != nil {
		return nil, fmt.Errorf("create a directory for postgres: %w", err)
	}
	c := &cluster{bin: bin, dir: dir, owner: owner}
	if err = c.handOver(); err == nil {
		err = fill(c)
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return c, nil
}

// handOver gives the directory, and all in it, to the server's user.
func (c *cluster) handOver() error {
	if c.owner == nil {
		return nil
	}
	return filepath.WalkDir(c.dir, func(path string, _ fs.DirEntry, err error) error {
		return errors.Join(err, os.Chown(path, int(c.owner.Uid), int(c.owner.Gid)))
	})
}

// complete runs a program on the data directory, to its end.
func (c *cluster) complete(ctx context.Context, program string, args []string) error {
	p, err := c.run(program, append([]string{"--pgdata=data"}, args...)...)
	if err != nil {
		return err
	}
	select {
	case <-p.exited:
		if !p.cmd.ProcessState.Success() {
			return c.failure(p)
		}
		return nil
	case <-ctx.Done():
		p.quit()
		return fmt.Errorf("run %s: %w", program, context.Cause(ctx))
	}
}

// serve starts a postmaster and waits until it accepts connections.
func (c *cluster) serve(ctx context.Context, port int, settings []string) (*process, error) {
	args := []string{"-D", "data"}
	for _, setting := range settings {
		args = append(args, "-c", setting)
	}
	// The address comes last so that no setting can widen it.
	args = append(args, "-h", host, "-p", strconv.Itoa(port), "-k", "")
	postmaster, err := c.run("postgres", args...)
	if err != nil {
		return nil, err
	}

	poll := time.Tick(5 * time.Millisecond)
	for !c.ready(postmaster) {
		select {
		case <-poll:
		case <-postmaster.exited:
			return nil, c.failure(postmaster)
		case <-ctx.Done():
			postmaster.quit()
			return nil, fmt.Errorf("start postgres: %w", context.Cause(ctx))
		}
	}
	return postmaster, nil
}

// ready reads postmaster.pid, as pg_ctl does. A trial connection could reach
// another server that won the race for the port.
func (c *cluster) ready(postmaster *process) bool {
	const pidLine, statusLine = 0, 7

	content, err := os.ReadFile(filepath.Join(c.dir, "data", "postmaster.pid"))
	if err != nil {
		return false
	}
	lines := strings.Split(string(content), "\n")
	return len(lines) > statusLine &&
		lines[pidLine] == strconv.Itoa(postmaster.cmd.Process.Pid) &&
		strings.TrimSpace(lines[statusLine]) == "ready"
}

// run starts one of PostgreSQL's programs in the cluster's directory.
func (c *cluster) run(program string, args ...string) (*process, error) {
	log, err := os.Create(c.logPath())
	if err != nil {
		return nil, fmt.Errorf("start %s: %w", program, err)
	}
	defer log.Close()

	cmd := exec.Command(filepath.Join(c.bin, program), args...)
	cmd.Dir = c.dir
	cmd.Env = append(cmd.Environ(), "LC_ALL=C") // macOS needs a valid locale here
	cmd.Stdout, cmd.Stderr = log, log

	p, err := startProcess(cmd, c.owner)
	if c.owner != nil && errors.Is(err, fs.ErrPermission) {
		return nil, fmt.Errorf("start %s as the user nobody, who must be able to reach both %s (set TMPDIR) and %s (set %s): %w",
			program, c.dir, c.bin, binVariable, err)
	}
	if err != nil {
		return nil, fmt.Errorf("start %s: %w", program, err)
	}
	return p, nil
}

// failure describes a program that has exited, with the end of its log.
func (c *cluster) failure(p *process) error {
	const tailLines = 20

	failed := fmt.Errorf("%s: %s", p.cmd.Path, p.cmd.ProcessState)
	log, err := os.ReadFile(c.logPath())
	if err != nil {
		return errors.Join(failed, err)
	}
	lines := strings.Split(strings.TrimSpace(string(log)), "\n")
	tail := lines[max(0, len(lines)-tailLines):]
	return fmt.Errorf("%w\n%s", failed, strings.Join(tail, "\n"))
}

func (c *cluster) logPath() string { return filepath.Join(c.dir, "log") }
