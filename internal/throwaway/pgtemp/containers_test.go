package pgtemp

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// tests/shipping has the test of pgdocker itself.
func TestChoiceOfServer(t *testing.T) {
	local := t.TempDir()
	for _, program := range []string{"initdb", "postgres"} {
		check(t, os.WriteFile(filepath.Join(local, program), nil, 0o700))
	}
	installed := packageDirs
	t.Cleanup(func() { packageDirs, RunContainer = installed, nil })
	packageDirs = nil

	for name, c := range map[string]struct {
		imported          bool
		path, bin, docker string
		want              []string // in the error
	}{
		"on request":            {true, local, "", "14", []string{dockerVariable, "no engine for postgres:14"}},
		"for want of a server":  {true, "", "", "", []string{"apt-get install", "no engine for postgres:18"}},
		"a local server":        {true, local, "", "", []string{"start initdb"}},
		"a mistaken directory":  {true, "", t.TempDir(), "", []string{"does not hold"}},
		"the demo, if asked":    {false, local, "", "14", []string{"start initdb"}},
		"the demo, if it lacks": {false, "", "", "", []string{"apt-get install"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("PATH", c.path)
			t.Setenv(binVariable, c.bin)
			t.Setenv(dockerVariable, c.docker)
			if RunContainer = nil; c.imported {
				RunContainer = func(_ context.Context, c Container) (Postmaster, error) {
					return nil, fmt.Errorf("no engine for postgres:%s", c.Tag)
				}
			}
			for _, want := range c.want {
				wantStartError(t, want)
			}
		})
	}
}
