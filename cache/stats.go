package cache

import (
	"context"

	"github.com/pgrank/pgrank/internal/store/cache/keyspace"
)

// Stats are the sizes of a cache, in bytes unless they are counts.
type Stats struct {
	Rows         int64 `json:"rows"`
	PackedBytes  int64 `json:"packed_bytes"` // the values, which leave the key out
	JSONBytes    int64 `json:"json_bytes"`   // the same rows as JSON, with the key and no spaces
	KeyBytes     int64 `json:"key_bytes"`
	PatternBytes int64 `json:"pattern_bytes"`
}

// Stats reads every row. While the table is being written, it can count a few twice or not at all.
func (r *Reader) Stats(ctx context.Context) (s Stats, _ error) {
	v, err := r.refresh(ctx)
	if err != nil {
		return s, r.explain(err)
	}
	object, err := v.pattern.MarshalJSON()
	if err != nil {
		return s, err
	}
	s.PatternBytes = int64(len(object))
	lost, err := v.Walk(ctx, func(rows []keyspace.Row) (err error) {
		for _, row := range rows {
			if object, err = v.pattern.AppendJSON(object[:0], row.Field.Key(), row.Value); err != nil {
				return err
			}
			s.Rows, s.JSONBytes = s.Rows+1, s.JSONBytes+int64(len(object))
			s.PackedBytes, s.KeyBytes = s.PackedBytes+int64(len(row.Value)), s.KeyBytes+int64(len(row.Field))
		}
		return nil
	})
	if lost > 0 {
		err = keyspace.ErrLost
	}
	return s, r.explain(err)
}
