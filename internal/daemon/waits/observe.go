package waits

import (
	"context"
	_ "embed" // for the queries
	"fmt"
	"log/slog"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/daemon/pace"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/logical"
)

var (
	//go:embed waiting.sql
	waitingSQL string
	//go:embed give_way.sql
	giveWaySQL string
)

// An Observer asks the servers what the daemon's sessions are waiting for, and records that in the catalog.
// It also ends a read of a table that the application's DDL has queued behind, and a recomputation that is in the way.
type Observer struct {
	*Register
	Conns database.Pair // which run nothing slow
	Log   *slog.Logger

	looked   time.Time
	earlier  map[waiting]bool // at that look
	recorded *catalog.Waits
	renewed  time.Time

	interrupted map[string]interruptions // by the ID of the index
}

// waiting is a server process that waits. Two looks that find it equal have found one long wait.
type waiting struct {
	PID      uint32
	Slot     string // that it sends, if any
	Event    string // Lock, or the name of another wait event
	Progress string
	Standbys string // the listed slots that are not in use
}

// Observe is to be called a few times a second.
func (o *Observer) Observe(ctx context.Context) error {
	o.mu.Lock()
	activities := slices.Collect(maps.Keys(o.activities))
	o.mu.Unlock()

	if err := o.interruptRecomputations(ctx, activities); err != nil {
		return err
	}
	reading := slices.DeleteFunc(slices.Clone(activities), func(a *Activity) bool { return !a.ReadsTable })
	if len(reading) > 0 || len(o.earlier) > 0 || time.Since(o.looked) >= time.Second {
		if err := o.giveWay(ctx, reading); err != nil {
			return err
		} else if err := o.look(ctx, activities); err != nil {
			return err
		}
	}

	now := o.Summary()
	idle := len(now.ByName) == 0 && now.Streamed+now.All == ""
	if reflect.DeepEqual(o.recorded, &now) && (idle || time.Since(o.renewed) < pace.Heartbeat) {
		return nil
	}
	// A lock or a full disk is no reason to stop. A broken connection fails the next look.
	if now.Record(ctx, o.Conns.Target) == nil {
		o.recorded, o.renewed = &now, time.Now()
	}
	return nil
}

func (o *Observer) giveWay(ctx context.Context, reading []*Activity) error {
	for _, a := range reading {
		var inTheWay bool
		if err := o.Conns.Source.QueryRow(ctx, giveWaySQL, a.Sessions.source).Scan(&inTheWay); err != nil {
			return fmt.Errorf("look for statements that wait for us: %w", err)
		} else if !inTheWay {
			continue
		}
		o.mu.Lock()
		_, active := o.activities[a]
		a.gaveWay = active
		o.mu.Unlock()
		// A cancel would not do: the session may be idle, or blocked in sending rows.
		if _, err := o.Conns.Source.Exec(ctx, `SELECT pg_terminate_backend($1) WHERE $2`, a.Sessions.source, active); err != nil {
			return fmt.Errorf("give way to a statement that waits for us: %w", err)
		}
	}
	return nil
}

func (o *Observer) look(ctx context.Context, activities []*Activity) error {
	found, observed, locks := make(map[waiting]bool), make(map[Scope]string), make(map[Scope]string)
	for _, server := range []struct {
		role string
		conn *pgx.Conn
		does func(*Activity, waiting) bool
	}{
		{"source", o.Conns.Source, func(a *Activity, w waiting) bool {
			return w.PID == a.Sessions.source || w.Slot != "" && w.Slot == a.Slot
		}},
		{"target", o.Conns.Target, func(a *Activity, w waiting) bool { return w.PID == a.Sessions.target }},
	} {
		rows, _ := server.conn.Query(ctx, waitingSQL) // CollectRows reports the error
		all, err := pgx.CollectRows(rows, pgx.RowToStructByPos[waiting])
		if err != nil {
			return fmt.Errorf("see what the %s waits for: %w", server.role, err)
		}
		for _, w := range all {
			var scopes []Scope
			for _, a := range activities {
				if server.does(a, w) {
					scopes, found[w] = append(scopes, a.Scopes...), true
				}
			}
			if !found[w] || !o.earlier[w] {
				continue
			}
			reason, err := w.explain(ctx, server.conn, server.role)
			if err != nil {
				return err
			}
			for _, s := range scopes {
				if observed[s] = reason; w.Event == "Lock" {
					locks[s] = reason
				}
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
