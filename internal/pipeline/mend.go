package pipeline

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/database"
	packing "github.com/pgrank/pgrank/internal/store/cache"
	"github.com/pgrank/pgrank/internal/store/cache/keyspace"
)

// attempts is what is known of a consumer's unsuccessful jobs.
type attempts struct {
	streak
	fromScratch bool
}

// mend runs a job. Its failure is the consumer's own, and does not end the session.
func (s *session) mend(ctx context.Context, c catalog.Consumer) error {
	s.published = nil
	tried, began := s.attempts[c.Name], time.Now()
	j := job{Options: s.Options, installed: s.installed, lineage: s.lineage, fromScratch: tried.fromScratch}
	err := j.run(ctx, c.Name, s.main)
	delete(s.attempts, c.Name)
	delete(s.withdrawn, c.Name)

	switch f, isFault := errors.AsType[*fault](err); {
	case err == nil:
		s.followed[c.Name] = j.claim.Writer
		s.Counters.Built(c)
		s.waits.clear(scope{name: c.Name})
		if c.Error == keyspace.ErrLost.Error() { // as it may be again, by a Redis that evicts
			s.attempts[c.Name] = attempts{streak: streak{next: respite(began)}}
		}
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, catalog.ErrTaken):
		return nil
	case ofRedis(err):
		tried.next = respite(began).Add(tried.fail())
		s.attempts[c.Name] = tried
		s.waits.noteError(scope{name: c.Name}, err, time.Until(tried.next))
		return s.postpone(ctx, j.claim, c.Error, err)
	case isFault:
		if err := f.record(ctx, s.conns.Target, s.Log); err != nil || !repairable(f) {
			return err
		}
		tried.fromScratch = database.SQLState(f) != ""
	default:
		s.Log.Warn("build interrupted; will try again", string(c.Kind), c.Name, "error", database.Explain(err))
	}

	s.waits.noteError(scope{name: c.Name}, err, tried.fail())
	s.attempts[c.Name] = tried
	if s.goal != nil && time.Since(tried.first) > patience {
		return fmt.Errorf("%w on %s: %s", errGaveUp, c, database.Explain(err))
	}
	return nil
}

// respite is when a cache may be filled again, after a job that may well be in vain again. A Redis that
// is too small fails every fill at its end, and the source is not to be read without a pause.
func respite(began time.Time) time.Time { return time.Now().Add(4 * time.Since(began)) }

// postpone records why a cache could not be filled, and logs that unless it is known.
func (s *session) postpone(ctx context.Context, claim *catalog.Claim, known string, cause error) error {
	reason := oneLine.Replace(cause.Error())
	if reason != known {
		s.Log.Warn("cannot fill the cache; will try again", "cache", claim.Name, "error", reason)
	}
	now, err := sourceTime(ctx, s.conns.Source)
	if err != nil {
		return err
	}
	return claim.Postpone(ctx, s.conns.Target, reason, now)
}

// withdraw removes the keys of a cache that has failed, which would otherwise answer for ever as of then.
func (s *session) withdraw(ctx context.Context, c catalog.Consumer) {
	tried := s.attempts[c.Name]
	if c.Kind != catalog.Cache || c.State != catalog.Failed || s.withdrawn[c.Name] || time.Now().Before(tried.next) {
		return
	}
	keys, err := s.Redis.Cache(ctx, c.Name)
	if err == nil {
		err = packing.Drop(ctx, s.conns.Source, s.installed.Slot, keys)
	}
	if s.withdrawn[c.Name] = err == nil; err != nil {
		tried.fail()
		s.attempts[c.Name] = tried
	}
}
