package pipeline

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgrank/pgrank/internal/admin/preflight"
	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/database"
)

// A scope is the consumers that one piece of the daemon's work is for.
type scope struct {
	name     string // of the only one; empty for several
	streamed bool   // all that the main stream feeds
}

var (
	everyConsumer = scope{}
	everyStreamed = scope{streamed: true}
)

// waits collects what keeps the daemon's work from moving, for the column waiting_for. It is safe for
// concurrent use.
type waits struct {
	mu         sync.Mutex
	activities map[*activity]struct{}
	observed   map[scope]string // what the servers said at the latest look
	lastLock   map[scope]string // the same, kept for the pause after a lock timeout
	noted      map[scope]note   // what the work itself has said
}

type note struct {
	reason string
	until  time.Time
}

// An activity is a piece of work, with the server processes that do it.
type activity struct {
	scope
	source, target uint32 // process IDs
	slot           string // how the name of its slot starts, if it has one
	readsTable     bool   // and so can be in the way of the application's DDL
	isJob          bool
	began          time.Time
	gaveWay        bool // its session on the source has been ended for that DDL
}

func newWaits() *waits {
	return &waits{activities: make(map[*activity]struct{}), lastLock: make(map[scope]string), noted: make(map[scope]note)}
}

// begin has an activity watched until end is called, which reports whether the activity gave way to DDL.
func (w *waits) begin(a activity) (end func() (gaveWay bool)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	a.began = time.Now()
	w.activities[&a] = struct{}{}
	return func() bool {
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.activities, &a)
		return a.gaveWay
	}
}

// note gives a reason that holds for a while, or until clear is called.
func (w *waits) note(s scope, reason string, lasting time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.noted[s] = note{reason, time.Now().Add(lasting)}
}

// noteError gives the reason for an error, after which the work pauses and is tried again.
func (w *waits) noteError(s scope, err error, pause time.Duration) {
	reason, lasting := reasonFor(err), pause+5*time.Second
	if database.SQLState(err) == database.LockNotAvailable {
		w.mu.Lock()
		if lasting = pause + time.Second; w.lastLock[s] != "" {
			reason = w.lastLock[s]
		}
		w.mu.Unlock()
	}
	w.note(s, reason, lasting)
}

// clear says that work for the scope has succeeded.
func (w *waits) clear(s scope) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, cleared := range []scope{s, everyConsumer} {
		delete(w.noted, cleared)
		delete(w.lastLock, cleared)
	}
}

// summary returns the reasons that hold now.
func (w *waits) summary() catalog.Waits {
	w.mu.Lock()
	defer w.mu.Unlock()
	maps.DeleteFunc(w.noted, func(_ scope, n note) bool { return time.Now().After(n.until) })

	all, reasons := catalog.Waits{ByName: make(map[string]string)}, make(map[scope]string)
	for a := range w.activities {
		if a.isJob && time.Since(a.began) > time.Second {
			all.Queued, reasons[a.scope] = fmt.Sprintf("its turn, while the daemon builds or repairs %q", a.name), ""
		}
	}
	for s, n := range w.noted {
		reasons[s] = n.reason
	}
	maps.Copy(reasons, w.observed)
	for s, reason := range reasons {
		switch s {
		case everyConsumer:
			all.All = reason
		case everyStreamed:
			all.Streamed = reason
		default:
			all.ByName[s.name] = reason
		}
	}
	return all
}

// reasonFor never repeats a server's message, which can quote a row.
func reasonFor(err error) string {
	code := database.SQLState(err)
	_, unreachable := errors.AsType[*pgconn.ConnectError](err)
	switch problems, refused := errors.AsType[preflight.Problems](err); {
	case refused:
		return "a setting or a right: " + problems[0].Detail
	case ofRedis(err):
		return "Redis, which cannot take the cache"
	case code == database.LockNotAvailable:
		return "a lock that another transaction holds"
	case code == diskFull:
		return "space on a full disk: the target, or else the source, has none left"
	case strings.HasPrefix(code, diskFull[:2]):
		return "a server that is short of memory, connections or slots (SQLSTATE " + code + ")"
	case unreachable:
		return "a connection to the source or the target; the daemon's log has the error"
	}
	return "another try, after an error that is in the daemon's log"
}

// diskFull is a SQLSTATE of the class "insufficient resources".
const diskFull = "53100"
