package pgtemp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
)

const (
	// dockerVariable asks for containers, and holds a tag of the image postgres.
	dockerVariable = "PGRANK_TEST_DOCKER"
	defaultTag     = "18"
)

// A Container is what a server in a container is to be.
type Container struct {
	Tag      string   // of the image postgres
	Settings []string // each as "name=value"
	URL      string   // where it must answer, with no password
}

// RunContainer starts a container and waits until it accepts connections. It is nil until
// pgdocker is imported, which keeps Docker's client out of the demo, and so out of the replicator.
var RunContainer func(context.Context, Container) (Postmaster, error)

// InContainers reports whether Start uses Docker: on request, or for want of a local server.
// scripts/ensure decides by the same rules.
func InContainers() bool {
	_, err := Binaries()
	return RunContainer != nil && (os.Getenv(dockerVariable) != "" || errors.Is(err, errNotInstalled))
}

func startContainer(ctx context.Context, settings []string) (*Server, error) {
	port, err := FreePort()
	if err != nil {
		return nil, err
	}
	s := &Server{settings: settings, port: port}
	tag := os.Getenv(dockerVariable)
	s.Postmaster, err = RunContainer(ctx, Container{Tag: cmp.Or(tag, defaultTag), Settings: settings, URL: s.URL("postgres")})
	switch {
	case err == nil:
		return s, nil
	case tag == "":
		return nil, fmt.Errorf("%w.\nDocker cannot stand in: %w", errNotInstalled, err)
	default:
		return nil, fmt.Errorf("%s is %q: %w", dockerVariable, tag, err)
	}
}
