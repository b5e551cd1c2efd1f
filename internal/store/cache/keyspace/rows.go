package keyspace

import (
	"context"
	"errors"
)

// Rows returns how many the current generation holds, without reading them. It can fail with [ErrLost].
func (c Cache) Rows(ctx context.Context) (int64, error) {
	id, err := c.Current(ctx)
	if err != nil {
		return 0, err
	}
	s, err := (&Generation{Cache: c, ID: id}).readState(ctx)
	if errors.Is(err, ErrPartial) { // the count is as good as any while a transaction is being written
		err = nil
	}
	return s.Rows, err
}
