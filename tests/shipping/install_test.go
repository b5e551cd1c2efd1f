//go:build shipping

package shipping

import (
	"debug/buildinfo"
	"debug/elf"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/pgrank/pgrank"

func TestArchives(t *testing.T) {
	const version = "v1.2.3"
	dir := t.TempDir()
	platforms, picked := []string{"linux_amd64", "linux_arm64", "darwin_amd64", "darwin_arm64"}, ""
	if testing.Short() { // each takes minutes to compile on a new machine
		picked = runtime.GOOS + "_" + runtime.GOARCH
		platforms = []string{picked}
	}
	run(t, "", []string{"PLATFORMS=" + picked}, "make", "dist", "VERSION="+version, "DIST="+dir)
	checked := run(t, dir, nil, "shasum", "-a", "256", "--check", "pgrank_"+version+"_checksums.txt")

	for _, platform := range platforms {
		t.Run(platform, func(t *testing.T) {
			name := "pgrank_" + version + "_" + platform
			expectWords(t, checked, name+".tar.gz: OK")
			run(t, dir, nil, "tar", "-xzf", name+".tar.gz")
			_, err := os.Stat(filepath.Join(dir, name, "LICENSE"))
			must(t, err)

			program := filepath.Join(dir, name, "replicator")
			build, err := buildinfo.ReadFile(program)
			must(t, err)
			system, processor, _ := strings.Cut(platform, "_")
			expectWords(t, build.String(), "GOOS="+system, "GOARCH="+processor, "CGO_ENABLED=0")
			if strings.Contains(build.String(), "dockertest") {
				t.Errorf("the replicator holds dockertest:\n%s", build)
			}
			if system == "linux" {
				expectStatic(t, program)
			}
			if system == runtime.GOOS && processor == runtime.GOARCH {
				expectDemo(t, program, version)
			}
		})
	}
}

// It installs the latest commit, without what is not committed.
func TestGoInstall(t *testing.T) {
	const version = "v1.999.0" // later than any real tag
	dir := t.TempDir()
	origin := filepath.Join(dir, "pgrank.git")
	run(t, "", nil, "git", "clone", "--quiet", "--bare", ".", origin)
	run(t, origin, nil, "git", "update-ref", "refs/tags/"+version, "HEAD")

	// The made-up version stays out of the real module cache, which only serves the dependencies.
	run(t, "", nil, "go", "mod", "download")
	downloads := filepath.Join(run(t, "", nil, "go", "env", "GOMODCACHE"), "cache", "download")
	run(t, dir, []string{
		"GOBIN=" + dir, "GOMODCACHE=" + filepath.Join(dir, "modules"),
		"GOFLAGS=-modcacherw -trimpath", "CGO_ENABLED=0", // as make dist builds, which has compiled the dependencies already
		"GOPROXY=file://" + downloads, "GOSUMDB=off", "GOPRIVATE=" + module,
		"GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url.file://" + origin + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + module,
	}, "go", "install", module+"/cmd/replicator@latest")
	expectDemo(t, filepath.Join(dir, "replicator"), version)
}

// expectDemo runs an installed replicator in an empty directory.
func expectDemo(t *testing.T, program, version string) {
	t.Helper()
	dir := t.TempDir()
	expectWords(t, run(t, dir, nil, program, "version"), "replicator "+version)
	expectWords(t, run(t, dir, nil, program, "demo", "--duration", "1s"), "ranks equal the window function's")
}

// expectStatic checks that a program for Linux needs no loader, and so no library.
func expectStatic(t *testing.T, program string) {
	t.Helper()
	file, err := elf.Open(program)
	must(t, err)
	defer file.Close()
	if slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		t.Errorf("%s is linked dynamically", program)
	}
}
