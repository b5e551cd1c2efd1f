package torture

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/redis/go-redis/v9"

	"github.com/pgrank/pgrank/cache"
	"github.com/pgrank/pgrank/tests/internal/redistemp"
)

var (
	//go:embed sql/cache_differences.sql
	cacheDifferencesSQL string
	//go:embed sql/wrong_mottoes.sql
	wrongMottoesSQL string
	//go:embed sql/refills.sql
	refillsSQL string
)

// profiles is a cache of the whole table. Unlike an index it may go stale, as it must when Redis or a large
// transaction is interrupted. Its fill would hide a lost change, so it is compared often.
type profiles struct {
	server *redistemp.Server
	client *redis.Client
	reader *cache.Reader
	absent sync.RWMutex // the run holds it while Redis is down, and the cache's reader for each read

	comparisons int
	reads       atomic.Int64
}

func (r *run) startRedis() {
	server, err := redistemp.Start(r.t.Context())
	r.must(err)
	client := redis.NewClient(&redis.Options{Addr: server.Address, ReadTimeout: patience})
	r.t.Cleanup(func() {
		if err := errors.Join(client.Close(), server.Close()); err != nil {
			r.t.Error(err)
		}
	})
	r.cache.server, r.cache.client, r.cache.reader = server, client, cache.NewReader(client, "profiles")
	r.binary = r.binary.With("PGRANK_REDIS=" + server.Address)
}

// fillOfCache tells the fill that a ready cache has from any other. It is empty unless the cache is ready.
func (r *run) fillOfCache() string {
	return value[string](r, r.target, `SELECT coalesce(max(generation), '') FROM pgrank.caches JOIN pgrank.consumers USING (name) WHERE state = 'ready'`)
}

// compareCache compares every row with the table, which must be at rest.
func (r *run) compareCache() {
	rows, _ := r.source.conn.Query(r.ctx, `SELECT ARRAY[id::text] FROM public.players`) // CollectRows reports the error
	keys, err := pgx.CollectRows(rows, pgx.RowTo[cache.Key])
	r.must(err)

	var cached []cache.Row
	var stats cache.Stats
	r.until("the cache to answer", func() bool {
		fill := r.fillOfCache()
		r.catchUp()
		if cached, err = r.cache.reader.GetMany(r.ctx, keys); err == nil {
			stats, err = r.cache.reader.Stats(r.ctx)
		}
		if !errors.Is(err, cache.ErrUnavailable) {
			r.must(err)
		}
		return err == nil && fill != "" && fill == r.fillOfCache()
	})

	objects, err := json.Marshal(cached)
	r.must(err)
	if differences := value[[]string](r, r.source, cacheDifferencesSQL, string(objects)); len(differences) > 0 || stats.Rows != int64(len(keys)) {
		r.t.Fatalf("the cache differs from its table: %d rows, want %d\n%q", stats.Rows, len(keys), differences)
	}
	r.cache.comparisons++
}

// readCache checks a run of keys for what holds of a row at every commit: that it has its seat's motto,
// which no update carries.
func (r *run) readCache(random *rand.Rand) func(context.Context, *pgx.Conn) error {
	return func(ctx context.Context, source *pgx.Conn) error {
		var last int64
		if err := source.QueryRow(ctx, `SELECT last_value FROM public.ids`).Scan(&last); err != nil {
			return err
		}
		keys := make([]cache.Key, 500)
		for i, first := 0, random.Int64N(last); i < len(keys); i++ {
			keys[i] = cache.Key{strconv.FormatInt(first+int64(i), 10)}
		}
		r.cache.absent.RLock()
		rows, err := r.cache.reader.GetMany(ctx, keys)
		r.cache.absent.RUnlock()
		if err == nil {
			err = r.checkMottoes(ctx, source, rows)
		}
		if err != nil && !errors.Is(err, cache.ErrUnavailable) {
			return err
		}
		return sleep(ctx, 200*time.Millisecond)
	}
}

func (r *run) checkMottoes(ctx context.Context, source *pgx.Conn, rows []cache.Row) error {
	objects, err := json.Marshal(rows)
	if err != nil {
		return err
	}
	var wrong []int64
	if err := source.QueryRow(ctx, wrongMottoesSQL, string(objects)).Scan(&wrong); err != nil {
		return err
	} else if len(wrong) > 0 {
		return fmt.Errorf("the cache has the wrong mottoes for players %v", wrong)
	}
	r.cache.reads.Add(1)
	return nil
}
