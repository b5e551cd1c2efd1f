//go:build shipping

package shipping

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/pgrank/pgrank/internal/throwaway/pgtemp"
)

// A container stands in for one of Docker's: a directory, an environment and a main process.
// Nothing in it runs as root.
type container struct {
	dir  string
	env  map[string]string
	user *syscall.Credential

	main   *exec.Cmd     // the latest, or nil
	exited chan struct{} // closed once main.ProcessState is set
}

// newContainer takes the directory of the image's own programs.
func newContainer(t *testing.T, bin string) *container {
	t.Helper()
	user, err := pgtemp.User()
	must(t, err)
	c := &container{dir: publicDir(t), user: user, env: map[string]string{"PATH": bin + ":" + os.Getenv("PATH"), "LC_ALL": "C"}}
	if user != nil {
		must(t, os.Chown(c.dir, int(user.Uid), int(user.Gid)))
	}
	t.Cleanup(func() {
		if c.stop(syscall.SIGINT); t.Failed() && c.main != nil {
			t.Logf("%s\n%s", c.main, c.log())
		}
	})
	return c
}

func (c *container) command(argv ...string) *exec.Cmd {
	cmd := exec.Command("env", argv...) // which searches the container's PATH
	cmd.Dir, cmd.SysProcAttr = c.dir, &syscall.SysProcAttr{Credential: c.user}
	for name, value := range c.env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd
}

func (c *container) exec(argv ...string) (string, error) { return output(c.command(argv...)) }

// await repeats a command until it succeeds, or the main process exits.
func (c *container) await(argv ...string) error {
	var failed error
	_ = eventually(func() error { // which returns failed, or nil if there is no use in waiting
		if _, failed = c.exec(argv...); c.running() {
			return failed
		}
		failed = fmt.Errorf("%s: %s\n%s", c.main, c.main.ProcessState, c.log())
		return nil
	})
	return failed
}

func (c *container) start(argv ...string) error {
	log, err := os.Create(filepath.Join(c.dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd, exited := c.command(argv...), make(chan struct{})
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return err
	}
	c.main, c.exited = cmd, exited
	go func() {
		defer close(exited)
		_ = cmd.Wait() // the outcome is in ProcessState
	}()
	return nil
}

func (c *container) running() bool {
	select {
	case <-c.exited:
		return false
	default:
		return c.main != nil
	}
}

func (c *container) stop(signal syscall.Signal) {
	if c.running() {
		_ = c.main.Process.Signal(signal) // fails only if it has just exited
		<-c.exited
	}
}

func (c *container) log() string {
	log, err := os.ReadFile(filepath.Join(c.dir, "log"))
	if err != nil {
		return err.Error()
	}
	return string(log)
}
