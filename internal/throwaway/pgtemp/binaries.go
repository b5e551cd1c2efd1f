package pgtemp

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
)

const binVariable = "PGRANK_TEST_PGBIN"

// packageDirs are where packages put a server that is not on PATH. The first
// number in each is the major version.
var packageDirs = []string{
	"/usr/lib/postgresql/*/bin",          // Debian
	"/usr/pgsql-*/bin",                   // RHEL
	"/opt/homebrew/opt/postgresql@*/bin", // Homebrew on Apple silicon
	"/usr/local/opt/postgresql@*/bin",    // Homebrew on Intel
}

var number = regexp.MustCompile(`[0-9]+`)

var errNotInstalled = errors.New("no PostgreSQL server is installed: install one (apt-get install postgresql, " +
	"dnf install postgresql-server postgresql-contrib, or brew install postgresql@18), " +
	"or set " + binVariable + " to the directory that holds initdb")

// Binaries returns the absolute path of a directory with a server in it.
// scripts/ensure searches by the same rules.
func Binaries() (string, error) {
	if dir := os.Getenv(binVariable); dir != "" {
		if !hasServer(dir) {
			return "", fmt.Errorf("%s is %q, which does not hold the programs initdb and postgres", binVariable, dir)
		}
		return filepath.Abs(dir)
	}
	if initdb, err := exec.LookPath("initdb"); err == nil && hasServer(filepath.Dir(initdb)) {
		initdb, err = filepath.EvalSymlinks(initdb) // the other programs are beside the real one
		return filepath.Dir(initdb), err
	}
	if dir := newestServer(packageDirs); dir != "" {
		return dir, nil
	}
	return "", errNotInstalled
}

// newestServer returns "" if no directory that matches a pattern has a server.
func newestServer(patterns []string) string {
	newest, newestVersion := "", 0
	for _, pattern := range patterns {
		dirs, _ := filepath.Glob(pattern) // fails only on a malformed pattern
		for _, dir := range dirs {
			version, err := strconv.Atoi(number.FindString(dir))
			if err == nil && version > newestVersion && hasServer(dir) {
				newest, newestVersion = dir, version
			}
		}
	}
	return newest
}

// hasServer looks for both programs, as some client packages ship initdb alone.
func hasServer(dir string) bool {
	for _, program := range []string{"initdb", "postgres"} {
		if _, err := exec.LookPath(dir + "/" + program); err != nil {
			return false
		}
	}
	return true
}
