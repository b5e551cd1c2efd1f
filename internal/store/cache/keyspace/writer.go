package keyspace

import (
	"context"
	"crypto/rand"
	_ "embed" // for the scripts
	"slices"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

var (
	//go:embed header.lua
	headerLua string
	//go:embed bucket.lua
	bucketLua string

	headerScript, bucketScript = redis.NewScript(headerLua), redis.NewScript(bucketLua)
)

// A patrol looks at so many buckets, which is enough to meet every node of a cluster.
const (
	patrolLength = 256
	patrolEvery  = time.Second
)

// A Writer is the one that may write a generation. After any error it is spent. It is not safe for
// concurrent use.
type Writer struct {
	*Generation
	token     string
	calls     int // of the header's script
	state     state
	published bool

	patrolled time.Time
	patrolAt  int // the next bucket
}

// Create makes an empty generation that readers do not see yet, with room for about so many rows.
func (c Cache) Create(ctx context.Context, pattern []byte, rows int64) (*Writer, error) {
	w := &Writer{Generation: &Generation{Cache: c, ID: strings.ToLower(rand.Text()[:10])}, state: state{Buckets: bucketsFor(rows)}}
	if err := w.takeOver(ctx, "pattern", string(pattern)); err != nil {
		return nil, err
	}
	u := w.Begin(false)
	if err := u.Clear(ctx); err != nil {
		return nil, err
	}
	return w, u.Commit(ctx, Offset{}, 0)
}

// Resume takes the current generation over from its last writer, and finishes the update that that
// one had committed. It fails unless the generation is whole and has the ID.
func (c Cache) Resume(ctx context.Context, id string) (_ *Writer, err error) {
	w := &Writer{Generation: &Generation{Cache: c, ID: id}, published: true}
	if _, err := w.Header(ctx); err != nil {
		return nil, err
	}
	if err := w.takeOver(ctx); err != nil {
		return nil, err
	}
	servers := w.state.Servers
	if w.state, err = w.readState(ctx); err != nil {
		return nil, err
	} else if w.state.Servers != servers {
		return nil, ErrRestarted
	}
	if err := w.finish(ctx, nil); err != nil {
		return nil, err
	}
	return w, w.patrol(ctx)
}

// takeOver fences other writers out of the header, and sets more of its fields.
func (w *Writer) takeOver(ctx context.Context, pairs ...string) error {
	if err := w.attend(ctx); err != nil {
		return err
	}
	w.token = rand.Text()
	return w.ask(ctx, func(ctx context.Context) error {
		return w.client.HSet(ctx, w.header(), append(pairs, "writer", w.token, "calls", "0")).Err()
	})
}

// Offset returns that of the latest update.
func (w *Writer) Offset() Offset { return w.state.Offset }

// Rows returns how many there are.
func (w *Writer) Rows() int64 { return w.state.Rows }

// Publish turns readers to the generation.
func (w *Writer) Publish(ctx context.Context, owner Owner) error {
	w.published = true
	return w.ask(ctx, func(ctx context.Context) error {
		return w.client.HSet(ctx, w.root, root{Format: format, Owner: owner.Name, Timeline: owner.Timeline, Generation: w.ID}).Err()
	})
}

// attend loads the buckets' script, and makes sure that the servers are the processes and histories that they were. One that
// has come back from a file, or taken over as a replica, can have older rows under sound labels.
func (w *Writer) attend(ctx context.Context) error {
	var ids []string
	err := w.ask(ctx, func(ctx context.Context) error {
		nodes, err := w.primaries(ctx)
		for _, node := range nodes {
			p := node.Pipeline()
			server, replication := p.InfoMap(ctx, "server"), p.InfoMap(ctx, "replication")
			p.ScriptLoad(ctx, bucketLua)
			if _, err := p.Exec(ctx); err != nil {
				return err
			}
			ids = append(ids, server.Item("Server", "run_id")+"/"+replication.Item("Replication", "master_replid"))
		}
		return err
	})
	if err != nil {
		return err
	}
	slices.Sort(ids)
	servers := "run " + strings.Join(ids, " ")
	if w.state.Servers != "" && w.state.Servers != servers {
		return ErrRestarted
	}
	w.state.Servers = servers
	return nil
}

// patrol looks for lost keys, a few at a time, since a quiet table would never come upon them.
func (w *Writer) patrol(ctx context.Context) error {
	if w.published {
		if current, err := w.Current(ctx); err != nil {
			return err
		} else if current != w.ID {
			return errFenced
		}
	}
	replies := make([]*redis.BoolCmd, min(patrolLength, w.state.Buckets))
	err := w.pipeline(ctx, len(replies), func(p redis.Pipeliner, i int) {
		replies[i] = p.HExists(ctx, w.key((w.patrolAt+i)%w.state.Buckets), labelField)
	})
	if err == nil && slices.ContainsFunc(replies, func(found *redis.BoolCmd) bool { return !found.Val() }) {
		err = ErrLost
	}
	w.patrolled, w.patrolAt = time.Now(), (w.patrolAt+len(replies))%w.state.Buckets
	return err
}

// setHeader sets fields if the header is still this writer's. An empty value deletes one.
func (w *Writer) setHeader(ctx context.Context, pairs ...any) error {
	w.calls++
	var outcome int
	err := w.ask(ctx, func(ctx context.Context) (err error) {
		outcome, err = headerScript.Run(ctx, w.client, []string{w.header()}, append([]any{w.token, w.calls}, pairs...)...).Int()
		return err
	})
	switch {
	case err != nil:
		return err
	case outcome == 0:
		return ErrLost
	case outcome == -1:
		return errFenced
	case outcome == -2:
		return ErrRestarted
	}
	return nil
}
