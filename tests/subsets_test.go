package tests

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// go test says nothing of a name that matches no test, so a renamed test would leave its subset unnoticed.
func TestSubsetsNameTestsThatExist(t *testing.T) {
	t.Parallel()
	bodies := testBodies(t)
	for _, name := range slices.Concat(subset(t, "race"), subset(t, "version")) {
		if bodies[name] == "" {
			t.Errorf("tests/subsets names %s, which does not exist", name)
		}
	}
}

func TestVersionSubsetHasEveryTestThatAsksForTheVersion(t *testing.T) {
	t.Parallel()
	listed := subset(t, "version")
	asks := regexp.MustCompile(`\.version\(\)`)
	for name, body := range testBodies(t) {
		if asks.MatchString(body) && !slices.Contains(listed, name) {
			t.Errorf("add %s to tests/subsets/version.txt", name)
		}
	}
}

func subset(t *testing.T, name string) []string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("subsets", name+".txt"))
	must(t, err)
	return strings.Fields(string(text))
}

// testBodies returns the source of each test in this package, by name.
func testBodies(t *testing.T) map[string]string {
	t.Helper()
	function := regexp.MustCompile(`(?ms)^func (Test\w+)\(.*?^}$`)
	files, err := filepath.Glob("*_test.go")
	must(t, err)
	bodies := map[string]string{}
	for _, file := range files {
		text, err := os.ReadFile(file)
		must(t, err)
		for _, match := range function.FindAllStringSubmatch(string(text), -1) {
			bodies[match[1]] = match[0]
		}
	}
	return bodies
}
