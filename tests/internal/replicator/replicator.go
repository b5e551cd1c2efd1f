// Package replicator builds and drives the real binary, for the tests and the benchmark.
package replicator

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"syscall"
)

// Binary is a built replicator, with the environment that it runs in.
type Binary struct {
	path string
	env  []string
}

// Build compiles the replicator into dir. The binary sees none of the caller's connection
// settings, so it reaches only the servers that it is pointed at.
func Build(ctx context.Context, dir string, race bool) (Binary, error) {
	return build(ctx, "", dir, race)
}

// build compiles the module that holds the directory tree.
func build(ctx context.Context, tree, dir string, race bool) (Binary, error) {
	path := filepath.Join(dir, "replicator")
	build := exec.CommandContext(ctx, "go", "build", fmt.Sprintf("-race=%t", race), "-o", path, "github.com/pgrank/pgrank/cmd/replicator")
	build.Dir = tree
	if output, err := build.CombinedOutput(); err != nil {
		return Binary{}, fmt.Errorf("build the replicator: %w\n%s", err, output)
	}
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "PG") && !strings.HasPrefix(variable, "PGRANK_TEST_") || strings.HasPrefix(variable, "DATABASE_URL=")
	})
	// The race detector otherwise sleeps for a second at every exit.
	return Binary{path, env}.With("PGHOST="+dir, "GORACE=atexit_sleep_ms=0"), nil
}

// RaceBuilt reports whether the caller was built with the race detector.
func RaceBuilt() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// With returns b with more environment variables, each as "NAME=value".
func (b Binary) With(variables ...string) Binary {
	b.env = slices.Concat(b.env, variables)
	return b
}

// Result is what a finished command left. Code is -1 if a signal ended it.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// Run runs a command to its end. An exit code other than zero is no error.
func (b Binary) Run(ctx context.Context, args ...string) (Result, error) {
	p, err := b.Start(ctx, args...)
	if err != nil {
		return Result{}, err
	}
	return p.Wait(), ctx.Err()
}

// Process is a running command.
type Process struct {
	cmd            *exec.Cmd
	stdout, stderr lockedBuffer
	exited         chan struct{}
}

// Start starts a command, which is killed when ctx ends.
func (b Binary) Start(ctx context.Context, args ...string) (*Process, error) {
	p := &Process{cmd: exec.CommandContext(ctx, b.path, args...), exited: make(chan struct{})}
	p.cmd.Env, p.cmd.Stdout, p.cmd.Stderr = b.env, &p.stdout, &p.stderr
	if err := p.cmd.Start(); err != nil {
		return nil, fmt.Errorf("start the replicator: %w", err)
	}
	go func() {
		defer close(p.exited)
		_ = p.cmd.Wait() // Wait reports the exit code
	}()
	return p, nil
}

// Wait waits for the process to exit.
func (p *Process) Wait() Result {
	<-p.exited
	return Result{p.stdout.String(), p.stderr.String(), p.cmd.ProcessState.ExitCode()}
}

// Exited is closed once the process has exited.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Signal sends a signal, unless the process has exited.
func (p *Process) Signal(signal syscall.Signal) error {
	if err := p.cmd.Process.Signal(signal); !errors.Is(err, os.ErrProcessDone) {
		return err
	}
	return nil
}

// Stop sends SIGTERM and waits.
func (p *Process) Stop() Result { return p.end(syscall.SIGTERM) }

// Kill sends SIGKILL and waits.
func (p *Process) Kill() Result { return p.end(syscall.SIGKILL) }

func (p *Process) end(signal syscall.Signal) Result {
	_ = p.Signal(signal) // cannot be refused for our own child
	return p.Wait()
}

// Log returns the standard error so far.
func (p *Process) Log() string { return p.stderr.String() }

// Output returns the standard output so far.
func (p *Process) Output() string { return p.stdout.String() }

// PID returns the ID of the process.
func (p *Process) PID() int { return p.cmd.Process.Pid }

type lockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}
