//go:build shipping

package shipping

import (
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/pgrank/pgrank/internal/throwaway/pgtemp"
)

// A stack runs the Compose file's services as plain processes. It changes only their addresses:
// each published port becomes a free one on loopback.
type stack struct {
	t         *testing.T
	variables []string
	ports     map[string]string // by "service:port"
	built     image
	postgres  *postgresImage // which outlasts down, as its volume does

	services   map[string]service // of the latest up
	containers map[string]*container
	started    []string
}

func newStack(t *testing.T, variables ...string) *stack {
	t.Helper()
	s := &stack{t: t, variables: variables, ports: map[string]string{}, postgres: newPostgresImage(t), containers: map[string]*container{}}
	services := readCompose(t, "COMPOSE_PROFILES=*")
	for name, service := range services {
		for _, published := range service.Ports {
			port, err := pgtemp.FreePort()
			must(t, err)
			s.ports[fmt.Sprintf("%s:%d", name, published.Target)] = strconv.Itoa(port)
		}
	}
	s.built = buildImage(t, services["replicator"].Build.Context)
	return s
}

func (s *stack) port(address string) string {
	s.t.Helper()
	if s.ports[address] == "" {
		s.t.Fatalf("%s is not published", address)
	}
	return s.ports[address]
}

// local rewrites the addresses in what a service is given: those of the services, and its own.
func (s *stack) local(name string, words ...string) []string {
	words = slices.Clone(words)
	for address, port := range s.ports {
		own, isOwn := strings.CutPrefix(address, name+":")
		for i := range words {
			words[i] = strings.ReplaceAll(words[i], address, "127.0.0.1:"+port)
			if isOwn && words[i] == ":"+own {
				words[i] = "127.0.0.1:" + port
			} else if isOwn {
				words[i] = strings.ReplaceAll(words[i], "//127.0.0.1:"+own+"/", "//127.0.0.1:"+port+"/")
			}
		}
	}
	if words[0] == "redis-cli" {
		words = slices.Insert(words, 1, "-p", s.port(name+":6379"))
	}
	return words
}

// up is "docker compose --profile PROFILE up --wait". It leaves alone what is running.
func (s *stack) up(profile string) {
	s.t.Helper()
	s.services = readCompose(s.t, append([]string{"COMPOSE_PROFILES=" + profile}, s.variables...)...)
	maps.DeleteFunc(s.containers, func(_ string, c *container) bool { return !c.running() })
	for _, name := range slices.Sorted(maps.Keys(s.services)) {
		s.start(name)
	}
	for name, service := range s.services {
		if service.Healthcheck.Test != nil {
			s.await(name, healthy)
		} else {
			s.await(name, completed)
		}
	}
}

// down stops the services as their images ask to be, and expects each to have exited cleanly.
func (s *stack) down() {
	s.t.Helper()
	for _, name := range slices.Backward(s.started) {
		signal := syscall.SIGTERM
		if s.containers[name] == s.postgres.container {
			signal = syscall.SIGINT
		}
		s.containers[name].stop(signal)
		s.await(name, completed)
	}
	s.started = nil
}

func (s *stack) start(name string) {
	s.t.Helper()
	service, enabled := s.services[name]
	if !enabled || s.containers[name] != nil {
		return
	}
	for other, d := range service.DependsOn {
		if s.start(other); d.Required || s.containers[other] != nil {
			s.await(other, d.Condition)
		}
	}

	add := func(c *container) *container {
		for variable, value := range service.Environment {
			c.env[variable] = s.local(name, value)[0]
		}
		s.containers[name], s.started = c, append(s.started, name)
		return c
	}
	command := s.local(name, service.Command...)
	switch repository, _, _ := strings.Cut(service.Image, ":"); repository {
	case "":
		must(s.t, add(newContainer(s.t, s.built.bin())).start(slices.Concat(s.built.entrypoint, command)...))
	case "postgres":
		add(s.postgres.container)
		s.startPostgres(name, command)
	case "redis":
		program, err := exec.LookPath("redis-server")
		must(s.t, err)
		program, err = filepath.EvalSymlinks(program) // redis-cli is beside the real one
		must(s.t, err)
		must(s.t, add(newContainer(s.t, filepath.Dir(program))).start(append(command, "--bind", "127.0.0.1", "--port", s.port(name+":6379"))...))
	default:
		s.t.Fatalf("this test has no stand-in for the image %s", service.Image)
	}
}

func (s *stack) startPostgres(name string, command []string) {
	s.t.Helper()
	for _, v := range s.services[name].Volumes {
		if v.Target == "/docker-entrypoint-initdb.d" {
			var err error
			s.postgres.scripts, err = filepath.Glob(v.Source + "/*")
			must(s.t, err)
		}
	}
	s.postgres.duringSetUp = func() error {
		if _, err := s.postgres.exec(s.healthCheck(name)...); err == nil {
			return errors.New("the health check passes while the database is still being set up")
		}
		return nil
	}
	must(s.t, s.postgres.enter(s.port(name+":5432"), command))
}

func (s *stack) healthCheck(name string) []string {
	s.t.Helper()
	test := s.services[name].Healthcheck.Test
	if len(test) < 2 || test[0] != "CMD" {
		s.t.Fatalf("the health check of %s is %q, want CMD and a command", name, test)
	}
	return s.local(name, test[1:]...)
}

func (s *stack) await(name, condition string) {
	s.t.Helper()
	switch c := s.containers[name]; condition {
	case healthy:
		must(s.t, c.await(s.healthCheck(name)...))
	case completed:
		select {
		case <-c.exited:
		case <-time.After(patience):
			s.t.Fatalf("%s has not exited", name)
		}
		if !c.main.ProcessState.Success() {
			s.t.Fatalf("%s: %s", name, c.main.ProcessState)
		}
	default:
		s.t.Fatalf("this test cannot wait for %s", condition)
	}
}

// exec is "docker compose exec", and must succeed.
func (s *stack) exec(name string, argv ...string) string {
	s.t.Helper()
	printed, err := s.containers[name].exec(s.local(name, argv...)...)
	must(s.t, err)
	return printed
}
