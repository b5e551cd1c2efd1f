//go:build shipping

package shipping

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/pgrank/pgrank/internal/throwaway/pgtemp"
	_ "github.com/pgrank/pgrank/internal/throwaway/pgtemp/pgdocker"
)

// useDocker asks for containers of postgres:17, from one engine and no other.
func useDocker(t *testing.T, host string) {
	t.Setenv("PGRANK_TEST_DOCKER", "17")
	t.Setenv("DOCKER_HOST", host)
	t.Setenv("DOCKER_MACHINE_NAME", "")
}

func TestSuitesRunOnDockertest(t *testing.T) {
	e, host := startEngine(t, "postgres:17")
	useDocker(t, host)
	printed := run(t, "", nil, "go", "test", "-count=1", "-v", "./logical", "./tests",
		"-run", "^(TestFastShutdown|TestDaemonOutlivesServerRestarts|TestPollingAStandby)$")
	expectWords(t, printed, "PASS: TestFastShutdown", "PASS: TestDaemonOutlivesServerRestarts", "SKIP: TestPollingAStandby")
	e.expectAllRemoved()
}

func TestFailedContainerQuotesItsLog(t *testing.T) {
	e, host := startEngine(t, "postgres:17")
	useDocker(t, host)
	_, err := pgtemp.Start(t.Context(), "no_such_setting=1")
	expectWords(t, fmt.Sprint(err), "no_such_setting")
	e.expectAllRemoved()
}

func TestMissingEngineNamesTheFix(t *testing.T) {
	useDocker(t, "unix://"+filepath.Join(publicDir(t), "none"))
	_, err := pgtemp.Start(t.Context())
	expectWords(t, fmt.Sprint(err), "PGRANK_TEST_DOCKER", "DOCKER_HOST")
}
