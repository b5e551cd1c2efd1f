//go:build shipping

package shipping

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

// A service is as "docker-compose config" prints it.
type service struct {
	Image       string
	Build       struct{ Context string }
	Command     []string
	Environment map[string]string
	Ports       []struct {
		HostIP string `json:"host_ip"`
		Target int
	}
	Volumes     []volume
	Healthcheck struct{ Test []string }
	DependsOn   map[string]dependency `json:"depends_on"`
}

type volume struct{ Type, Source, Target string }

type dependency struct {
	Condition string
	Required  bool
}

const (
	healthy   = "service_healthy"
	completed = "service_completed_successfully"
)

// readCompose has Compose check the file, and returns the services that it would start.
// Each variable is "NAME=value".
func readCompose(t *testing.T, variables ...string) map[string]service {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "docker-compose", "--env-file", os.DevNull, "config", "--format=json")
	// This command needs no engine, and is kept from any that there is.
	home := t.TempDir()
	cmd.Env = append([]string{"HOME=" + home, "DOCKER_HOST=unix://" + filepath.Join(home, "none")}, variables...)
	if cmd.Err != nil {
		t.Fatalf("%v: install Docker Compose, which conda-forge has as docker-compose", cmd.Err)
	}
	text, err := output(cmd)
	must(t, err)
	var project struct{ Services map[string]service }
	must(t, json.Unmarshal([]byte(text), &project))
	return project.Services
}

// What plain processes cannot show.
func TestComposeFile(t *testing.T) {
	services := readCompose(t, "COMPOSE_PROFILES=*")
	awaited := map[string]bool{}
	for _, s := range services {
		for name, d := range s.DependsOn {
			awaited[name] = awaited[name] || d.Condition == completed
		}
	}
	for name, s := range services {
		if s.Healthcheck.Test == nil && !awaited[name] {
			t.Errorf("up --wait cannot tell when %s is ready: it has no health check, and nothing waits for it to complete", name)
		}
		for _, port := range s.Ports {
			if port.HostIP != "127.0.0.1" {
				t.Errorf("%s publishes port %d on %q, beyond loopback", name, port.Target, port.HostIP)
			}
		}
	}

	postgres := services["postgres"]
	if postgres.Image != "postgres:18" || !slices.Contains(postgres.Volumes, volume{"volume", "data", "/var/lib/postgresql"}) {
		t.Errorf("got the image %s with %v, want postgres:18 with a named volume at /var/lib/postgresql", postgres.Image, postgres.Volumes)
	}
	if _, started := readCompose(t)["redis"]; started {
		t.Error("Redis starts without its profile")
	}
}
