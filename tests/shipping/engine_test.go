//go:build shipping

package shipping

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/ory/dockertest/v3/docker"
	"github.com/ory/dockertest/v3/docker/pkg/stdcopy"
)

// An engine answers the part of Docker's API that pgdocker uses. Its one image is a postgresImage.
type engine struct {
	t     *testing.T
	image string

	mu         sync.Mutex
	created    int
	containers map[string]*created // those not removed
}

type created struct {
	*postgresImage
	port    string
	command []string
	mu      sync.Mutex
}

// startEngine returns the engine, and a value for DOCKER_HOST.
func startEngine(t *testing.T, image string) (*engine, string) {
	e := &engine{t: t, image: image, containers: map[string]*created{}}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /_ping", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("GET /version", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"ApiVersion": "1.44"}`) })
	mux.HandleFunc("GET /images/"+image+"/json", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{}`) })
	mux.HandleFunc("POST /containers/create", e.create)
	mux.HandleFunc("/containers/{id}/{action}", e.act)
	mux.HandleFunc("DELETE /containers/{id}", e.act)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return e, server.URL
}

func (e *engine) create(w http.ResponseWriter, r *http.Request) {
	var want struct {
		docker.Config
		HostConfig docker.HostConfig
	}
	err := json.NewDecoder(r.Body).Decode(&want)
	ports := want.HostConfig.PortBindings["5432/tcp"]
	if err != nil || want.Image != e.image || want.HostConfig.PublishAllPorts || len(ports) != 1 || ports[0].HostIP != "127.0.0.1" {
		http.Error(w, fmt.Sprintf("got %+v (%v), want %s on loopback only", want, err, e.image), http.StatusBadRequest)
		return
	}
	c := &created{postgresImage: newPostgresImage(e.t), port: ports[0].HostPort, command: want.Cmd}
	for _, variable := range want.Env {
		name, value, _ := strings.Cut(variable, "=")
		c.env[name] = value
	}

	e.mu.Lock()
	defer e.mu.Unlock()
	e.created++
	e.containers[strconv.Itoa(e.created)] = c
	fmt.Fprintf(w, `{"Id": "%d"}`, e.created)
}

func (e *engine) act(w http.ResponseWriter, r *http.Request) {
	id := r.PathValue("id")
	e.mu.Lock()
	c := e.containers[id]
	if r.Method == http.MethodDelete {
		delete(e.containers, id)
	}
	e.mu.Unlock()
	if c == nil {
		http.NotFound(w, r)
		return
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	switch r.PathValue("action") {
	case "":
		c.stop(syscall.SIGQUIT)
	case "start":
		// As with Docker, a command that fails is a container that has exited.
		if err := c.enter(c.port, c.command); err != nil {
			e.t.Log(err)
		}
	case "json":
		fmt.Fprintf(w, `{"Id": %q, "State": {"Running": %t}, "NetworkSettings": {}}`, id, c.running())
	case "logs":
		fmt.Fprint(stdcopy.NewStdWriter(w, stdcopy.Stderr), c.log())
	case "kill":
		signal, err := strconv.Atoi(r.FormValue("signal"))
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		c.stop(syscall.Signal(signal))
	case "wait":
		<-c.exited
		fmt.Fprintf(w, `{"StatusCode": %d}`, c.main.ProcessState.ExitCode())
	default:
		http.NotFound(w, r)
	}
}

func (e *engine) expectAllRemoved() {
	e.t.Helper()
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.created == 0 || len(e.containers) > 0 {
		e.t.Errorf("%d containers were created and %d are left, want some and none", e.created, len(e.containers))
	}
}
