package cache

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/pgrank/pgrank/codec"
	"github.com/pgrank/pgrank/internal/store/cache/keyspace"
)

var (
	// ErrNotFound says that the table has no row with the key.
	ErrNotFound = errors.New("the table has no such row")
	// ErrUnavailable says that the cache has not been filled, that Redis has lost a part of it, or
	// that a truncation or a very large transaction is being written to it.
	ErrUnavailable = errors.New("the cache cannot say what the table holds")
	// ErrKey says that a key has the wrong number of values, or one that its column cannot hold.
	ErrKey = errors.New("bad key")
)

// A Key has one value for each column of the table's primary key, as [codec.Pattern.KeyText] takes them.
type Key []string

// A Reader reads one cache. It follows rebuilds by itself, and is safe for concurrent use. Keep it,
// since it holds the pattern.
type Reader struct {
	name string
	keys keyspace.Cache
	view atomic.Pointer[view]
}

// A view is what a reader knows of the generation that it reads.
type view struct {
	*keyspace.Generation
	header  keyspace.Header
	pattern *codec.Pattern
}

// NewReader returns a reader of the cache with this name, as pgrank.status shows it. It asks Redis nothing yet.
func NewReader(client redis.UniversalClient, name string) *Reader {
	return &Reader{name: name, keys: keyspace.NewCache(client, name)}
}

// Get returns one row, or fails with [ErrNotFound].
func (r *Reader) Get(ctx context.Context, key ...string) (Row, error) {
	rows, err := r.GetMany(ctx, []Key{key})
	if err != nil {
		return Row{}, err
	} else if !rows[0].Found() {
		return Row{}, ErrNotFound
	}
	return rows[0], nil
}

// GetMany returns a row for each key, in order, usually in one round trip. Where the table has none,
// [Row.Found] is false.
func (r *Reader) GetMany(ctx context.Context, keys []Key) (rows []Row, err error) {
	// What it knew may be out of date, and so may what it learns if a rebuild ends just then.
	const tries = 3

	v := r.view.Load()
	for try := range tries {
		if v == nil || try > 0 {
			if v, err = r.refresh(ctx); errors.Is(err, keyspace.ErrLost) {
				continue
			} else if err != nil {
				break
			}
		}
		// A key that no longer fits may be that of a table whose key has changed.
		if rows, err = v.get(ctx, keys); !errors.Is(err, keyspace.ErrLost) && (!errors.Is(err, ErrKey) || try > 0) {
			break
		}
	}
	return rows, r.explain(err)
}

func (v *view) get(ctx context.Context, keys []Key) (_ []Row, err error) {
	rows, fields := make([]Row, len(keys)), make([]keyspace.Field, len(keys))
	for i, key := range keys {
		if rows[i].key, err = v.pattern.KeyText(key); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrKey, err)
		}
		fields[i] = keyspace.FieldOf(rows[i].key)
	}
	findings, err := v.Fetch(ctx, fields)
	if err != nil {
		return nil, err
	}
	for i, finding := range findings {
		if finding.Lost || finding.HiddenUntil > v.header.Settled {
			return nil, keyspace.ErrLost
		}
		rows[i].pattern, rows[i].value = v.pattern, finding.Value
	}
	return rows, nil
}

// AsOf returns a time, by the source's clock, before which every commit is in the cache. It moves at
// least every ten seconds while a daemon keeps up.
func (r *Reader) AsOf(ctx context.Context) (time.Time, error) {
	v, err := r.refresh(ctx)
	if err != nil {
		return time.Time{}, r.explain(err)
	}
	return time.UnixMicro(v.header.AsOf), nil
}

// refresh reads the header again, and the pattern too if the generation is another.
func (r *Reader) refresh(ctx context.Context) (*view, error) {
	current, err := r.keys.Current(ctx)
	if err != nil {
		return nil, err
	}
	v := new(view)
	if known := r.view.Load(); known != nil && known.ID == current {
		v.Generation, v.pattern = known.Generation, known.pattern
		v.header, err = v.Header(ctx)
	} else {
		var document []byte
		if v.Generation, v.header, document, err = r.keys.Open(ctx); err == nil {
			v.pattern, err = codec.Parse(document)
		}
	}
	if err != nil {
		return nil, err
	}
	r.view.Store(v)
	return v, nil
}

func (r *Reader) explain(err error) error {
	if errors.Is(err, keyspace.ErrLost) {
		err = ErrUnavailable
	}
	if err != nil {
		return fmt.Errorf("read cache %q: %w", r.name, err)
	}
	return nil
}
