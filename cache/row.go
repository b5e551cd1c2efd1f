package cache

import "github.com/pgrank/pgrank/codec"

// A Row is one of the table's, still packed. The zero value is one that was not found.
type Row struct {
	pattern *codec.Pattern
	key     []string
	value   []byte
}

// Found reports whether the table has the row.
func (r Row) Found() bool { return r.value != nil }

// Scan stores the row in the struct that dest points to, as [codec.Pattern.Scan] does. It fails with
// [ErrNotFound] unless the row was found.
func (r Row) Scan(dest any) error {
	if !r.Found() {
		return ErrNotFound
	}
	return r.pattern.Scan(dest, r.key, r.value)
}

// MarshalJSON returns an object that equals to_jsonb(row) in UTC, or null unless the row was found.
func (r Row) MarshalJSON() ([]byte, error) {
	if !r.Found() {
		return []byte("null"), nil
	}
	return r.pattern.AppendJSON(nil, r.key, r.value)
}
