package daemon

import (
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/batches"
	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/source"
	"github.com/pgrank/pgrank/internal/source/scan"
)

// A retry schedules the next try at a failed consumer. A try can read the whole table, so tries are rare
// unless a cheap look shows that the table's definition or the failing row has changed.
type retry struct {
	tries    int
	due      time.Time // whatever a look shows
	nextLook time.Time
	seen     string // what a look showed before the last try; empty if there was none
}

const (
	firstRetry  = time.Second
	slowRetry   = time.Minute // the pause grows to this, and further only for tries that take long
	longestWait = time.Hour
	lookEvery   = time.Second
	// restRatio keeps tries, and likewise looks, to a twentieth of the time.
	restRatio = 20
)

// tried schedules the next try, after one that took so long. A row that is known to be the cause makes
// early tries pointless.
func (r *retry) tried(now time.Time, took time.Duration, rowKnown bool) {
	pause := min(firstRetry<<min(r.tries, 16), slowRetry)
	if rowKnown {
		pause = slowRetry
	}
	r.due = now.Add(min(max(pause, restRatio*took), longestWait))
	// A failing row can change all the time and stay wrong.
	r.nextLook = now.Add(max(lookEvery, time.Duration(min(r.tries, restRatio))*took))
	r.tries++
}

// wantsLook reports whether it is time to look at the cause.
func (r *retry) wantsLook(now time.Time) bool { return !now.Before(r.due) || !now.Before(r.nextLook) }

// looked takes what a look has shown, and reports whether a try is to start.
func (r *retry) looked(now time.Time, took time.Duration, seen string) bool {
	changed := seen != r.seen
	r.seen, r.nextLook = seen, now.Add(max(lookEvery, restRatio*took))
	return changed || !now.Before(r.due)
}

// retryIsDue reports whether a failed consumer is to be tried again now.
func (s *session) retryIsDue(ctx context.Context, c catalog.Consumer) (bool, error) {
	r, began := s.schedule.retries[c.ID], time.Now()
	if r == nil {
		r = &retry{due: began.Add(firstRetry), nextLook: began.Add(firstRetry)}
		s.schedule.retries[c.ID] = r
	}
	if !r.wantsLook(began) {
		return false, nil
	}
	seen, err := s.lookAtCause(ctx, c)
	return err == nil && r.looked(time.Now(), time.Since(began), seen), err
}

// scheduleRetry follows a try.
func (s *session) scheduleRetry(ctx context.Context, tried result) error {
	key, err := tried.consumer.FailingRow(ctx, s.conns.Target)
	if r := s.schedule.retries[tried.consumer.ID]; r != nil {
		r.tried(time.Now(), tried.took, key != nil && len(tried.consumer.GroupBy) == 0) // any row of a group can put it right
	}
	return err
}

// lookAtCause digests what usually makes a consumer fail: its tables' definitions, the rights on them,
// an administrator's publication, and the failing row if that is known.
func (s *session) lookAtCause(ctx context.Context, c catalog.Consumer) (string, error) {
	key, err := c.FailingRow(ctx, s.conns.Target)
	if err != nil {
		return "", err
	}
	digest := sha256.New()
	err = pgx.BeginTxFunc(ctx, s.conns.Source, source.ReadOnly, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `SET LOCAL lock_timeout = '100ms'`); err != nil {
			return err
		}
		located, err := c.Locate(ctx, s.conns.Source, s.installed.GivenPublication)
		if err != nil {
			return err
		}
		description, err := c.Describe(ctx, s.conns.Source, located)
		if fmt.Fprintln(digest, located, string(description), key); err != nil || key == nil || located.Tables[key.Input].OID == 0 {
			return err
		}
		return s.lookUp(ctx, c, located.Tables[key.Input].OID, *key, func(row []batches.Cell) { digest.Write(batches.AppendCells(nil, row)) })
	})
	if err != nil && (s.conns.Source.IsClosed() || s.conns.Target.IsClosed()) {
		return "", err
	}
	return fmt.Sprintf("%x %s", digest.Sum(nil), database.SQLState(err)), nil // a refusal is part of what there is to see
}

// lookUp visits the source row that has a key, if there is one, in the source's open transaction.
func (s *session) lookUp(ctx context.Context, index catalog.Consumer, oid uint32, key catalog.RowKey, visit func([]batches.Cell)) error {
	table, err := scan.Find(ctx, s.conns.Source, oid)
	if err != nil {
		return err
	}
	side, err := scan.Source(ctx, s.conns, index, index.Inputs[key.Input], table)
	if err != nil {
		return err
	}
	return side.Read(ctx, func() error {
		return side.Lookup(ctx, []scan.Key{key.Values}, func(_ int, row []batches.Cell) { visit(row) })
	})
}
