package tests

import (
	"regexp"
	"strings"
	"testing"
)

func TestEveryHelpHasAnExample(t *testing.T) {
	t.Parallel()
	e := &env{t: t, binary: binary}
	listed := regexp.MustCompile(`(?m)^  (\w+) `)
	seen := 0
	for paths := []string{""}; len(paths) > 0; paths, seen = paths[1:], seen+1 {
		help := e.run(append(strings.Fields(paths[0]), "--help")...).Stdout
		if _, examples, _ := strings.Cut(help, "\nExamples:\n"); !strings.Contains(strings.Split(examples, "\n\n")[0], "replicator"+paths[0]) {
			t.Errorf("replicator%s has no example of itself:\n%s", paths[0], help)
		}
		_, commands, _ := strings.Cut(help, "\nAvailable Commands:\n")
		for _, name := range listed.FindAllStringSubmatch(strings.Split(commands, "\n\n")[0], -1) {
			paths = append(paths, paths[0]+" "+name[1])
		}
	}
	if seen < 30 {
		t.Errorf("only %d commands were found", seen)
	}
}

func TestShellCompletesNames(t *testing.T) {
	t.Parallel()
	e := newEnv(t).withRedis()
	e.fillScores("players", 1)
	e.create(scoreboard)
	e.run("cache", "create", "profiles", "--table", "players")

	expectWords(t, e.run("completion", "bash").Stdout, "__complete")
	for typed, want := range map[string]string{
		"index show": "board", "cache drop": "profiles", "reconcile board": "board profiles", "index grant board": "", "index create": "",
	} {
		offered, _, _ := strings.Cut(e.run(append(strings.Fields("__complete "+typed), "")...).Stdout, ":")
		if got := strings.Join(regexp.MustCompile(`(?m)^\w+`).FindAllString(offered, -1), " "); got != want {
			t.Errorf("after %q the shell is offered %q, want %q", typed, got, want)
		}
	}
}
