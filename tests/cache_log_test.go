package tests

import (
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/redis/go-redis/v9"

	"github.com/pgrank/pgrank/internal/store/cache/keyspace"
)

// A cutter breaks a real link after so many commands, even inside a pipeline, and keeps those that
// were on their way.
type cutter struct {
	left     int
	inFlight []redis.Cmder
}

var errCut = errors.New("the link is cut")

func (*cutter) DialHook(next redis.DialHook) redis.DialHook { return next }

func (c *cutter) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		return c.pass([]redis.Cmder{cmd}, func([]redis.Cmder) error { return next(ctx, cmd) })
	}
}

func (c *cutter) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error {
		return c.pass(cmds, func(some []redis.Cmder) error { return next(ctx, some) })
	}
}

func (c *cutter) pass(cmds []redis.Cmder, send func([]redis.Cmder) error) error {
	sent := min(len(cmds), c.left)
	if c.left -= sent; sent == len(cmds) {
		return send(cmds)
	} else if sent > 0 {
		_ = send(cmds[:sent]) // nobody hears the replies
	}
	c.inFlight = append(c.inFlight, cmds[sent:]...)
	return errCut
}

// rowsOfKeys is what a generation should hold.
type rowsOfKeys map[keyspace.Field]string

// change makes a random update to a copy of the rows, and to the writer.
func (rows rowsOfKeys) change(ctx context.Context, random *rand.Rand, w *keyspace.Writer) (rowsOfKeys, error) {
	next, writes, truncated := maps.Clone(rows), rowsOfKeys{}, random.IntN(15) == 0
	if truncated {
		clear(next)
	}
	for range random.IntN(80) {
		field, value := keyspace.Field(itoa(random.IntN(1500))), strconv.FormatUint(random.Uint64(), 36)
		switch n := random.IntN(1000); {
		case n < 2:
			value = strings.Repeat(value, 100_000) // takes a whole step
		case n < 100:
			value = ""
		}
		if writes[field], next[field] = value, value; value == "" {
			delete(next, field)
		}
	}

	if err := w.MakeRoom(ctx, int64(len(next))); err != nil {
		return next, err
	}
	update := w.Begin(false)
	if truncated {
		if err := update.Clear(ctx); err != nil {
			return next, err
		}
	}
	for field, value := range writes {
		if err := update.Set(ctx, field, []byte(value)); err != nil {
			return next, err
		}
	}
	return next, update.Commit(ctx, keyspace.Offset{Position: w.Offset().Position + 1}, int64(len(next)))
}

func TestUpdateOfRedisIsWholeWhereverItIsCut(t *testing.T) {
	t.Parallel()
	ctx, random, server := t.Context(), newRand(t), startRedis(t)
	sound, failing, cut := connectRedis(t, server), connectRedis(t, server), &cutter{left: 1 << 30}
	must(t, failing.Ping(ctx).Err())
	failing.AddHook(cut)
	keys := keyspace.NewCache(failing, "model")
	w, err := keys.Create(ctx, []byte("{}"), 0)
	must(t, err)
	must(t, w.Publish(ctx, keyspace.Owner{Name: "tests"}))

	rows, cuts, redone := rowsOfKeys{}, 0, 0
	var late []redis.Cmder
	for range 150 {
		position := w.Offset().Position
		cut.left, cut.inFlight = random.IntN(45), nil
		next, err := rows.change(ctx, random, w)
		if cut.left = 1 << 30; errors.Is(err, errCut) {
			w, err = keys.Resume(ctx, w.ID)
			must(t, err)
			if cuts++; w.Offset().Position > position {
				redone++
			}
		}
		must(t, err)
		if w.Offset().Position > position {
			rows = next
		}
		// What an earlier writer had sent arrives only now.
		for _, cmd := range late {
			must(t, sound.Do(ctx, cmd.Args()...).Err())
		}
		late = slices.DeleteFunc(cut.inFlight, func(cmd redis.Cmder) bool { return cmd.Name() != "evalsha" })

		generation, _, _, err := keyspace.NewCache(sound, "model").Open(ctx)
		must(t, err)
		found := rowsOfKeys{}
		lost, err := generation.Walk(ctx, func(some []keyspace.Row) error {
			for _, row := range some {
				found[row.Field] = string(row.Value)
			}
			return nil
		})
		must(t, err)
		if !maps.Equal(rows, found) || lost > 0 || w.Rows() != int64(len(rows)) {
			t.Fatalf("%d buckets are lost, and the writer counts %d of %d rows (-want +got):\n%.2000s", lost, w.Rows(), len(rows), cmp.Diff(rows, found))
		}
	}
	if redone == 0 || redone == cuts {
		t.Errorf("%d of the %d cuts came after a commit, and some of each kind are needed", redone, cuts)
	}
}
