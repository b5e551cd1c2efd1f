package link

import (
	"context"
	"slices"
)

// Linked returns those of the indexes that have a link, or with no names all that do. The indexes need not exist.
func (s Server) Linked(ctx context.Context, indexes []string) ([]string, error) {
	links, err := s.links(ctx)
	return slices.DeleteFunc(links, func(name string) bool { return len(indexes) > 0 && !slices.Contains(indexes, name) }), err
}
