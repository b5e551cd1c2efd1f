package tests

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/pgrank/pgrank/rank"
)

// client returns the Go API for the installation.
func (e *env) client(onNotice func(rank.Notice)) *rank.Client {
	e.t.Helper()
	config := rank.Config{Source: e.source.url, OnNotice: onNotice}
	if e.target != e.source {
		config.Target = e.target.url
	}
	client, err := rank.NewClient(config)
	must(e.t, err)
	return client
}

// expectKind checks that an error is of one of the API's kinds, and of no other.
func expectKind(t *testing.T, err, want error) {
	t.Helper()
	for _, kind := range []error{rank.ErrRefused, rank.ErrNotInstalled, rank.ErrNotFound, rank.ErrFailed, rank.ErrTimeout} {
		if errors.Is(err, kind) != errors.Is(want, kind) {
			t.Fatalf("got the error %v, want only the kind %q", err, want)
		}
	}
}

var goBoard = rank.Definition{Name: "Board", Table: "players", OrderBy: "score DESC", Select: "name"}

func TestGoAPIManagesAnIndex(t *testing.T) {
	inBothPlacements(t, func(t *testing.T, e *env) {
		ctx := t.Context()
		var notices []string
		client := e.client(func(n rank.Notice) { notices = append(notices, n.Message) })
		e.fillScores("players", 50)

		wrong := goBoard
		wrong.OrderBy = "points"
		_, err := client.Create(ctx, wrong)
		expectKind(t, err, rank.ErrRefused)
		expectKind(t, client.Wait(ctx, 0), rank.ErrNotInstalled) // so the refusal changed nothing
		expectKind(t, client.Drop(ctx, "board"), rank.ErrNotInstalled)

		if name, err := client.Create(ctx, goBoard); name != "board" || err != nil {
			t.Fatalf("Create gave %q, %v", name, err)
		}
		err = client.Wait(ctx, 10*time.Millisecond, "board")
		expectKind(t, err, rank.ErrTimeout)
		expectWords(t, err.Error(), `"board" is behind`, "replicator run")
		expectKind(t, client.Wait(ctx, 0, "nothing"), rank.ErrNotFound)
		expectKind(t, client.Grant(ctx, "nothing", "nobody"), rank.ErrNotFound)
		expectKind(t, client.Drop(ctx, "nothing"), rank.ErrNotFound)
		if err := client.Grant(ctx, "board", "nobody"); sqlstateOf(err) != "42704" || errors.Is(err, rank.ErrNotFound) {
			t.Errorf("a grant to an unknown role gave %v", err)
		}

		daemon := e.start()
		must(t, client.Wait(ctx, time.Minute, "board"))
		role := e.target.newRole("reader", "")
		must(t, client.Grant(ctx, "board", role))
		e.source.exec(`UPDATE players SET score = 1000 WHERE id = 7`)
		must(t, client.Wait(ctx, time.Minute))
		if first := value[int64](e.target.as(role), `SELECT id FROM board.top(1)`); first != 7 {
			t.Errorf("after Wait, player %d is first, want 7", first)
		}
		must(t, client.Revoke(ctx, "board", role))
		e.target.as(role).refuses("42501", `SELECT id FROM board.top(1)`)

		status, err := client.Status(ctx)
		must(t, err)
		if len(status.Indexes) != 1 || status.Indexes[0].State != rank.Ready || status.Indexes[0].LagBytes == nil || status.Slot == nil || status.CutOff {
			t.Errorf("the status is %+v", status)
		}

		daemon.Kill()
		e.target.waitUntil(`(SELECT waiting_for LIKE '%no daemon%' FROM pgrank.status)`)
		must(t, client.Rebuild(ctx, "board"))
		if listed, err := client.List(ctx); err != nil || len(listed) != 1 || listed[0].State != rank.Stale {
			t.Errorf("after Rebuild, List gave %+v, %v", listed, err)
		}
		e.target.exec(`SELECT pgrank.demote('board', NULL, true, 'it was told to')`)
		expectKind(t, client.Wait(ctx, time.Minute, "board"), rank.ErrFailed)

		slot := e.slotName()
		must(t, client.Drop(ctx, "board"))
		must(t, client.DropIfExists(ctx, "board"))
		expectWords(t, strings.Join(notices, "\n"), "Dropped slot "+slot)
		if value[bool](e.source, `SELECT EXISTS (SELECT FROM pg_replication_slots WHERE slot_name = $1)`, slot) {
			t.Error("the slot has outlived the last index")
		}
	})
}

func TestGoAPIWaitsForAPolledIndex(t *testing.T) {
	t.Parallel()
	e := newSplitEnv(t)
	client, polled := e.client(nil), goBoard
	polled.Capture = "xmin"
	e.fillScores("players", 50)
	_, err := client.Create(t.Context(), polled)
	must(t, err)
	e.start("--poll-every", "20ms")
	must(t, client.Wait(t.Context(), time.Minute, "board"))

	e.source.exec(`UPDATE players SET score = 1000 WHERE id = 7`)
	must(t, client.Wait(t.Context(), time.Minute, "board"))
	if first := value[int64](e.target, `SELECT id FROM board.top(1)`); first != 7 {
		t.Errorf("after Wait, player %d is first, want 7", first)
	}
}

func TestGoAPIWaitsOnTheReleasedCatalog(t *testing.T) {
	takesLong(t)
	t.Parallel()
	e := newEnv(t)
	old, client := e.released(), e.client(nil)
	e.fillScores("players", 50)
	old.create(scoreboard)
	expectKind(t, client.Wait(t.Context(), 10*time.Millisecond), rank.ErrTimeout)
	expectKind(t, client.Wait(t.Context(), 0, "board"), rank.ErrRefused)

	old.start()
	must(t, client.Wait(t.Context(), time.Minute))
	e.expectState("board", "ready")
}
