package pipeline

import (
	"context"
	_ "embed" // for the queries
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/logical"
)

var (
	//go:embed waiting.sql
	waitingSQL string
	//go:embed give_way.sql
	giveWaySQL string
)

// An observer asks the servers what the daemon's sessions are waiting for, and records that in the catalog.
// It also ends a read of a table that the application's DDL has queued behind.
type observer struct {
	*waits
	conns database.Pair

	looked   time.Time
	earlier  map[waiting]bool // at that look
	recorded *catalog.Waits
	renewed  time.Time
}

// waiting is a server process that waits. Two looks that find it equal have found one long wait.
type waiting struct {
	PID      uint32
	Slot     string // that it sends, if any
	Event    string // Lock, or the name of another wait event
	Progress string
	Standbys string // the listed slots that are not in use
}

func (o *observer) observe(ctx context.Context) error {
	o.mu.Lock()
	activities := slices.Collect(maps.Keys(o.activities))
	o.mu.Unlock()

	reading := slices.DeleteFunc(slices.Clone(activities), func(a *activity) bool { return !a.readsTable })
	if len(reading) > 0 || len(o.earlier) > 0 || time.Since(o.looked) >= time.Second {
		if err := o.giveWay(ctx, reading); err != nil {
			return err
		} else if err := o.look(ctx, activities); err != nil {
			return err
		}
	}

	now := o.summary()
	idle := len(now.ByName) == 0 && now.Streamed+now.Queued+now.All == ""
	if reflect.DeepEqual(o.recorded, &now) && (idle || time.Since(o.renewed) < heartbeat) {
		return nil
	}
	// A lock or a full disk is no reason to stop. A broken connection fails the next look.
	if now.Record(ctx, o.conns.Target) == nil {
		o.recorded, o.renewed = &now, time.Now()
	}
	return nil
}

func (o *observer) giveWay(ctx context.Context, reading []*activity) error {
	for _, a := range reading {
		var inTheWay bool
		if err := o.conns.Source.QueryRow(ctx, giveWaySQL, a.source).Scan(&inTheWay); err != nil {
			return fmt.Errorf("look for statements that wait for us: %w", err)
		} else if !inTheWay {
			continue
		}
		o.mu.Lock()
		_, active := o.activities[a]
		a.gaveWay = active
		o.mu.Unlock()
		// A cancel would not do: the session may be idle, or blocked in sending rows.
		if _, err := o.conns.Source.Exec(ctx, `SELECT pg_terminate_backend($1) WHERE $2`, a.source, active); err != nil {
			return fmt.Errorf("give way to a statement that waits for us: %w", err)
		}
	}
	return nil
}

func (o *observer) look(ctx context.Context, activities []*activity) error {
	found, observed, locks := make(map[waiting]bool), make(map[scope]string), make(map[scope]string)
	for _, server := range []struct {
		role string
		conn *pgx.Conn
		does func(*activity, waiting) bool
	}{
		{"source", o.conns.Source, func(a *activity, w waiting) bool { return w.PID == a.source || a.sends(w.Slot) }},
		{"target", o.conns.Target, func(a *activity, w waiting) bool { return w.PID == a.target }},
	} {
		rows, _ := server.conn.Query(ctx, waitingSQL) // CollectRows reports the error
		all, err := pgx.CollectRows(rows, pgx.RowToStructByPos[waiting])
		if err != nil {
			return fmt.Errorf("see what the %s waits for: %w", server.role, err)
		}
		for _, w := range all {
			i := slices.IndexFunc(activities, func(a *activity) bool { return server.does(a, w) })
			if i < 0 {
				continue
			} else if found[w] = true; !o.earlier[w] {
				continue
			}
			s := activities[i].scope
			if observed[s], err = w.explain(ctx, server.conn, server.role); err != nil {
				return err
			} else if w.Event == "Lock" {
				locks[s] = observed[s]
			}
		}
	}
	o.looked, o.earlier = time.Now(), found
	o.mu.Lock()
	defer o.mu.Unlock()
	o.observed = observed
	maps.Copy(o.lastLock, locks)
	return nil
}

// sends reports whether a slot is the activity's.
func (a *activity) sends(slot string) bool {
	return a.slot != "" && (slot == a.slot || a.isJob && strings.HasPrefix(slot, a.slot))
}

// explain returns "" if the wait has just ended.
func (w waiting) explain(ctx context.Context, conn *pgx.Conn, role string) (string, error) {
	switch {
	case w.Event == "SyncRep":
		return "a synchronous standby of the " + role + " to confirm a commit", nil
	case w.Event != "Lock" && w.Standbys != "":
		return "a standby of the source that is down: synchronized_standby_slots lists " + w.Standbys, nil
	case w.Event != "Lock":
		return "a standby of the source that synchronized_standby_slots lists to catch up", nil
	}
	blockers, err := logical.Blockers(ctx, conn, w.PID)
	switch {
	case len(blockers) == 0:
		return "", err
	case w.Slot != "":
		return "a transaction on the source to end: " + strings.Join(blockers, "; "), nil
	}
	return "a lock on the " + role + ", held by " + strings.Join(blockers, "; "), nil
}

// activityOn returns an activity on a pair of connections. A proxy may give its clients other process IDs
// than the server's, so it asks the servers.
func activityOn(ctx context.Context, conns database.Pair) (a activity, _ error) {
	const query = `SELECT pg_backend_pid()`

	if err := conns.Source.QueryRow(ctx, query).Scan(&a.source); err != nil {
		return a, err
	}
	return a, conns.Target.QueryRow(ctx, query).Scan(&a.target)
}

// recordObstacle tells pgrank.status why a daemon that is between two sessions does nothing, unless
// another daemon is at work. If the target cannot be told, the log alone has the reason.
func (d *daemon) recordObstacle(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	target, err := d.Target.Connect(ctx)
	if err != nil {
		return
	}
	defer database.Close(target)
	if alone, _ := TryLock(ctx, target); alone {
		_ = catalog.Waits{All: d.waits.summary().All}.Record(ctx, target)
	}
}
