package pgtemp

import (
	"context"
	"fmt"
	"os"
	"slices"
)

// A Template is a data directory that servers start from copies of, which takes a tenth of the time of
// initdb. Those servers share their system identifier, as physical copies do.
type Template struct{ cluster *cluster } // nil in containers

// NewTemplate runs initdb. The template must be closed.
func NewTemplate(ctx context.Context) (*Template, error) {
	if InContainers() {
		return &Template{}, nil
	}
	bin, err := Binaries()
	if err != nil {
		return nil, err
	}
	c, err := initdb(ctx, bin)
	return &Template{c}, err
}

// Start is like the function [Start].
func (t *Template) Start(ctx context.Context, settings ...string) (*Server, error) {
	if t.cluster == nil {
		return Start(ctx, settings...)
	}
	c, err := t.cluster.copy()
	if err != nil {
		return nil, fmt.Errorf("copy the data directory: %w", err)
	}
	return start(ctx, c, slices.Concat(defaults, settings))
}

// Close removes the template's files. It does nothing for a nil one.
func (t *Template) Close() error {
	if t == nil || t.cluster == nil {
		return nil
	}
	return os.RemoveAll(t.cluster.dir)
}
