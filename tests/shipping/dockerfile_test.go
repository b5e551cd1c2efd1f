//go:build shipping

package shipping

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/ory/dockertest/v3/docker/pkg/fileutils"
)

// An image is the last stage of the Dockerfile.
type image struct {
	root            string
	user            string
	entrypoint, cmd []string
}

func (i image) bin() string { return filepath.Join(i.root, "usr/local/bin") }

// buildImage follows the Dockerfile with this machine's programs. Each stage is a directory, and each
// build argument is "NAME=value".
func buildImage(t *testing.T, context string, arguments ...string) (built image) {
	t.Helper()
	stages := map[string]string{"": buildContext(t, context)}
	var workdir string
	var env []string
	for _, line := range lines(t, filepath.Join(context, "Dockerfile")) {
		instruction, rest, _ := strings.Cut(line, " ")
		words := strings.Fields(rest)
		switch instruction {
		case "FROM":
			built, env = image{root: publicDir(t)}, nil
			stages[words[len(words)-1]], workdir = built.root, built.root
		case "WORKDIR":
			workdir = filepath.Join(built.root, rest)
			must(t, os.MkdirAll(workdir, 0o755))
		case "ARG":
			env = append(env, rest+"=")
			if i := slices.IndexFunc(arguments, func(a string) bool { return strings.HasPrefix(a, rest+"=") }); i >= 0 {
				env = append(env, arguments[i])
			}
		case "COPY":
			from, to := stages[""], filepath.Join(workdir, words[len(words)-1])
			if stage, ok := strings.CutPrefix(words[0], "--from="); ok {
				from, words = stages[stage], words[1:]
			}
			must(t, os.MkdirAll(to, 0o755))
			for _, source := range words[:len(words)-1] {
				run(t, "", nil, "cp", "-R", from+"/"+source, to)
			}
		case "RUN":
			run(t, workdir, env, "sh", "-c", rest)
		case "USER":
			built.user = rest
		case "ENTRYPOINT":
			must(t, json.Unmarshal([]byte(rest), &built.entrypoint))
		case "CMD":
			must(t, json.Unmarshal([]byte(rest), &built.cmd))
		default:
			t.Fatalf("this test cannot follow %q: teach it to", line)
		}
	}
	return built
}

// buildContext copies the files that .dockerignore lets through.
func buildContext(t *testing.T, context string) string {
	t.Helper()
	ignored, err := fileutils.NewPatternMatcher(lines(t, filepath.Join(context, ".dockerignore")))
	must(t, err)
	dir, files := t.TempDir(), os.DirFS(context)
	must(t, fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if skip, err := ignored.Matches(path); skip || err != nil {
			return err
		}
		content, err := fs.ReadFile(files, path)
		to := filepath.Join(dir, path)
		return errors.Join(err, os.MkdirAll(filepath.Dir(to), 0o755), os.WriteFile(to, content, 0o644))
	}))
	return dir
}

// lines returns those of a file's lines that are neither blank nor comments.
func lines(t *testing.T, path string) []string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return slices.DeleteFunc(strings.Split(string(text), "\n"), func(line string) bool { return line == "" || line[0] == '#' })
}

func TestDockerfile(t *testing.T) {
	built := buildImage(t, ".", "VERSION=v1.2.3")
	if user, _, _ := strings.Cut(built.user, ":"); user == "" || user == "0" || user == "root" {
		t.Errorf("the image runs as root: its USER is %q", built.user)
	}
	if runtime.GOOS == "linux" {
		expectStatic(t, filepath.Join(built.bin(), "replicator"))
	}

	c := newContainer(t, built.bin())
	version, err := c.exec(slices.Concat(built.entrypoint, []string{"version"})...)
	must(t, err)
	expectWords(t, version, "replicator v1.2.3")
	help, err := c.exec(slices.Concat(built.entrypoint, built.cmd, []string{"--help"})...)
	must(t, err)
	expectWords(t, help, "replicator run [flags]")
}
