// Package waits finds out what keeps the daemon's work from moving, for the column waiting_for of
// pgrank.status. It also makes a scan of a table give way to the application's DDL, and a long
// recomputation to whoever drops or replaces its index, or builds another.
//
// A recomputation does not give way to a build in three cases. Any build waits for one that is part of another
// index's build or repair. The first streamed index waits for that of a polled index. On a source from before
// May 2025, streamed builds wait for those of streamed indexes.
package waits

import (
	"context"
	"errors"
	"maps"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgrank/pgrank/internal/admin/preflight"
	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/daemon/pace"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/failure"
)

// A Scope is the ID of a consumer, or one of the constants. No ID is empty or has a zero byte.
type Scope string

// The scopes of several consumers.
const (
	All      Scope = ""
	Streamed Scope = "\x00" // all that the main slot feeds
)

// ErrGaveWay stands for the error of work whose session on the source was ended for the application's DDL.
var ErrGaveWay = errors.New("it gave way to a statement that needs the table to itself")

// A Register holds the reasons of one daemon. It is safe for concurrent use.
type Register struct {
	mu         sync.Mutex
	activities map[*Activity]struct{}
	observed   map[Scope]string // what the servers said at the latest look
	lastLock   map[Scope]string // the same, kept for the pause after a lock timeout
	noted      map[Scope]note   // what the work itself has said
}

type note struct {
	reason string
	until  time.Time
}

// NewRegister returns an empty one.
func NewRegister() *Register {
	return &Register{activities: make(map[*Activity]struct{}), lastLock: make(map[Scope]string), noted: make(map[Scope]note)}
}

// An Activity is a piece of work, with the server processes that do it.
type Activity struct {
	Scopes     []Scope
	Sessions   Sessions
	Slot       string // whose sender works for it, if any
	ReadsTable bool   // and so can be in the way of the application's DDL
	IfLong     string // the reason to give once it has taken longer than a heartbeat, if there is no better one

	began   time.Time
	gaveWay bool
}

// Sessions are process IDs, on the source and on the target.
type Sessions struct{ source, target uint32 }

// SessionsOf asks the servers, since a proxy may give its clients other process IDs than theirs.
func SessionsOf(ctx context.Context, conns database.Pair) (s Sessions, _ error) {
	const query = `SELECT pg_backend_pid()`

	if err := conns.Source.QueryRow(ctx, query).Scan(&s.source); err != nil {
		return s, err
	}
	return s, conns.Target.QueryRow(ctx, query).Scan(&s.target)
}

// During watches an activity while work runs. It returns [ErrGaveWay] if the activity gave way.
func (r *Register) During(a Activity, work func() error) error {
	r.mu.Lock()
	a.began, r.activities[&a] = time.Now(), struct{}{}
	r.mu.Unlock()

	err := work()

	r.mu.Lock()
	defer r.mu.Unlock()
	if delete(r.activities, &a); a.gaveWay && err != nil {
		return ErrGaveWay
	}
	return err
}

// Note gives a reason that holds for a while, or until it is cleared.
func (r *Register) Note(s Scope, reason string, lasting time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.noted[s] = note{reason, time.Now().Add(lasting)}
}

// NoteError gives the reason for an error, after which the work pauses and is tried again.
func (r *Register) NoteError(s Scope, err error, pause time.Duration) {
	reason, lasting := reasonFor(err), pause+5*time.Second
	if database.SQLState(err) == database.LockNotAvailable {
		r.mu.Lock()
		if lasting = pause + time.Second; r.lastLock[s] != "" {
			reason = r.lastLock[s]
		}
		r.mu.Unlock()
	}
	r.Note(s, reason, lasting)
}

// Clear says that work for the scope has succeeded.
func (r *Register) Clear(s Scope) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, cleared := range []Scope{s, All} {
		delete(r.noted, cleared)
		delete(r.lastLock, cleared)
	}
}

// Summary returns the reasons that hold now.
func (r *Register) Summary() catalog.Waits {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.noted, func(_ Scope, n note) bool { return time.Now().After(n.until) })

	reasons := make(map[Scope]string)
	for a := range r.activities {
		if a.IfLong != "" && time.Since(a.began) > pace.Heartbeat {
			for _, s := range a.Scopes {
				reasons[s] = a.IfLong
			}
		}
	}
	for s, n := range r.noted {
		reasons[s] = n.reason
	}
	maps.Copy(reasons, r.observed)
	summary := catalog.Waits{ByName: make(map[string]string), Streamed: reasons[Streamed], All: reasons[All]}
	for s, reason := range reasons {
		if s != All && s != Streamed {
			summary.ByName[string(s)] = reason
		}
	}
	return summary
}

// reasonFor never repeats a server's message, which can quote a row.
func reasonFor(err error) string {
	const diskFull = "53100"

	code := database.SQLState(err)
	_, unreachable := errors.AsType[*pgconn.ConnectError](err)
	switch problems, refused := errors.AsType[preflight.Problems](err); {
	case refused:
		return "a setting or a right: " + problems[0].Detail
	case errors.Is(err, catalog.ErrUnfit):
		return "a replacement that fits its table: replacement_error says why the last one failed"
	case failure.Of(err) == failure.Postpone && code != "":
		return "a migration of the source to be run on the target too: error says what differs"
	case failure.Of(err) == failure.Postpone:
		return "Redis, which cannot take the cache"
	case code == database.LockNotAvailable:
		return "a lock that another transaction holds"
	case code == diskFull:
		return "space on a full disk: the target, or else the source, has none left"
	case strings.HasPrefix(code, database.InsufficientResources):
		return "a server that is short of memory, connections or slots (SQLSTATE " + code + ")"
	case unreachable:
		return "a connection to the source or the target; the daemon's log has the error"
	}
	return "another try, after an error that is in the daemon's log"
}
