package pipeline

import (
	"context"
	"crypto/rand"
	"errors"
	"math"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/logical"
	"github.com/pgrank/pgrank/rank"
)

// A job builds, rebuilds or repairs one index, on connections and a temporary slot of its own. The
// WAL is its buffer, so the main stream goes on meanwhile. If it is cut short, the index is simply
// still in need of one.
type job struct {
	Options
	conns       database.Pair
	publication string
	lineage     string
	writer      *rank.Writer
	// fromScratch empties the side tables first. A comparison fails if their B-trees are damaged, or
	// order the keys otherwise than the source does.
	fromScratch bool
}

// run ends with the index in the main stream's backlog.
func (j *job) run(ctx context.Context, name string, main *backlog) (err error) {
	started := time.Now()
	if j.conns, err = j.Connect(ctx); err != nil {
		return err
	}
	defer j.conns.Close()
	if j.writer, err = rank.Claim(ctx, j.conns.Target, name); err != nil {
		return err
	}
	description, err := j.refit(ctx)
	if err != nil {
		return blame(j.writer, err)
	}
	j.Log.Info("reading the table", "index", j.writer.Name, "state", j.writer.State)

	// The table is published by now, so the slot streams all that its snapshot does not see.
	conn, err := j.Source.Replicate(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	if system, err := conn.IdentifySystem(ctx); err != nil {
		return err
	} else if lineage(system) != j.lineage {
		return errors.New("the source is no longer the server that the main stream reads")
	}
	slot := j.publication + "_" + strings.ToLower(rand.Text()[:8])
	var snapshot logical.Snapshot
	err = namingBlockers(ctx, j.Log, j.conns.Source, conn, func() (err error) {
		snapshot, err = conn.CreateSnapshot(ctx, slot)
		return err
	})
	if err != nil {
		return err
	}
	r := refill{job: j, snapshot: snapshot, description: description}
	if err := r.run(ctx); err != nil {
		return blame(j.writer, err)
	}

	temporary, err := follow(ctx, conn, j.conns, slot, j.publication, snapshot.LSN)
	if err != nil {
		return err
	}
	defer temporary.close()
	temporary.feed([]*rank.Writer{j.writer}, j.batchBytes())
	if err := j.join(ctx, temporary, main); err != nil {
		return err
	}
	j.Log.Info("index is ready", "index", j.writer.Name, "rows", r.rows, "written", r.differences,
		"took", time.Since(started).Round(time.Millisecond))
	return nil
}

// refit fits the index to its table and publishes that. It returns the table's description.
func (j *job) refit(ctx context.Context) ([]byte, error) {
	table, err := j.writer.Locate(ctx, j.conns.Source, j.publication)
	if err != nil {
		return nil, err
	}
	description, err := table.Describe(ctx, j.conns.Source)
	if err != nil {
		return nil, err
	}
	if err := j.write(ctx, func(tx pgx.Tx) error { return j.writer.Refit(ctx, tx, description) }); err != nil {
		return nil, err
	}
	return description, logical.Publication(j.publication).Add(ctx, j.conns.Source, table.OID)
}

// join hands the index over to the main stream. That has to stand still for the last lap, so the
// earlier laps go on until they are short, or get no shorter.
func (j *job) join(ctx context.Context, temporary *follower, main *backlog) error {
	lap := func() (time.Duration, error) {
		started := time.Now()
		mark, err := logical.Mark(ctx, j.conns.Source)
		if err == nil {
			err = temporary.applyUntil(mark)
		}
		return time.Since(started), err
	}
	for last := time.Duration(math.MaxInt64); ; {
		took, err := lap()
		if err != nil {
			return err
		} else if took < pollInterval || took > last {
			break
		}
		last = took
	}

	return main.admit(ctx, func() (*consumer, error) {
		if _, err := lap(); err != nil {
			return nil, err
		}
		if err := j.write(ctx, func(tx pgx.Tx) error { return j.writer.MarkReady(ctx, tx) }); err != nil {
			return nil, err
		}
		handed := *j.writer
		return newConsumer(&handed), nil
	})
}

// write runs one transaction on the index.
func (j *job) write(ctx context.Context, work func(pgx.Tx) error) error {
	return pgx.BeginFunc(ctx, j.conns.Target, func(tx pgx.Tx) error {
		if err := j.writer.Hold(ctx, tx); err != nil {
			return err
		}
		return work(tx)
	})
}
