package logical

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/pgrank/pgrank/internal/throwaway/pgtemp"
)

func TestOnlyConfirmConfirms(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	c := f.replicate()
	sender := fmt.Sprintf("FROM pg_stat_replication WHERE pid = %d", c.PID())
	s := f.stream(f.ctx, c)
	start := f.slotState().Confirmed
	f.exec("INSERT INTO items DEFAULT VALUES")
	_, end := f.catchUp(s)

	// Nobody calls Next from here on, and status must flow regardless.
	for range 2 {
		var now string
		f.check(f.conn.QueryRow(f.ctx, "SELECT now()::text").Scan(&now))
		f.until(func() bool { return f.holds("SELECT reply_time > " + quoteLiteral(now) + " " + sender) })
	}
	if !f.holds("SELECT num_nonnulls(write_lsn, flush_lsn, replay_lsn) = 0 "+sender) || f.slotState().Confirmed != start {
		t.Fatal("reported a position before Confirm")
	}

	s.Confirm(end)
	f.until(func() bool { return f.slotState().Confirmed == end })
	s.Confirm(start)
	s.Close()
	if got := f.slotState().Confirmed; got != end {
		t.Errorf("confirmed %v, want it to stay at %v", got, end)
	}
}

func TestCloseAfterCancellation(t *testing.T) {
	f := newFixture(t)
	ctx, cancel := context.WithCancelCause(f.ctx)
	s := f.stream(ctx, f.replicate())
	_, end := f.catchUp(s)

	cause := errors.New("enough")
	go cancel(cause)
	if err := drain(s); !errors.Is(err, cause) {
		t.Errorf("got %v, want %v", err, cause)
	}
	s.Confirm(end)
	s.Close()
	if slot := f.slotState(); slot.Active || slot.Confirmed != end {
		t.Errorf("got %+v, want it released at %v", slot, end)
	}
}

func TestStartWaitsForTheSlot(t *testing.T) {
	f := newFixture(t)
	first := f.stream(f.ctx, f.replicate())
	f.exec("INSERT INTO items VALUES (1)")
	_, end := f.catchUp(first)
	f.exec("INSERT INTO items VALUES (2)")

	c := f.replicate()
	refused := fmt.Sprintf("SELECT state = 'idle' AND query LIKE 'START%%' FROM pg_stat_activity WHERE pid = %d", c.PID())
	var second *Stream
	started := make(chan error, 1)
	go func() {
		var err error
		second, err = c.Start(f.ctx, f.slot, string(pub), end)
		started <- err
	}()
	f.until(func() bool { return f.holds(refused) })
	first.Close()
	f.check(<-started)
	defer second.Close()

	if inserted, _ := f.catchUp(second); len(inserted) != 1 || inserted[0] != "2" {
		t.Errorf("resumed with rows %v, want [2]", inserted)
	}
}

func TestServerErrorEndsTheStream(t *testing.T) {
	f := newFixture(t)
	c := f.replicate()
	s := f.stream(f.ctx, c)
	f.exec(fmt.Sprintf("SELECT pg_terminate_backend(%d)", c.PID()))
	for range 2 {
		f.wantState(drain(s), "57P01")
	}
}

func TestSilentConnection(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	p, config := f.proxy()
	c := f.replicateWith(config)
	c.silence = 2 * statusInterval
	s := f.stream(f.ctx, c)

	// An idle server is not a silent one.
	for began := time.Now(); time.Since(began) < c.silence; {
		_, err := s.Next()
		f.check(err)
	}
	p.Stall()
	defer p.Resume()
	if err := drain(s); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("got %v, want a timeout", err)
	}
}

func TestFastShutdown(t *testing.T) {
	t.Parallel()
	doomed, err := pgtemp.Start(t.Context(), "fsync=off")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { doomed.Close() })
	f := newFixtureOn(t, doomed)
	s := f.stream(f.ctx, f.replicate())
	f.catchUp(s)

	stopped := make(chan error, 1)
	go func() { stopped <- doomed.Shutdown(f.ctx, pgtemp.Fast) }()

	const requests = 10
	began := time.Now()
	for seen := 0; ; {
		event, err := s.Next()
		if err != nil && seen >= requests {
			break
		}
		f.check(err)
		if event.ReplyRequested {
			if seen++; seen >= requests {
				s.Confirm(event.End)
			}
		}
	}
	if took := time.Since(began); took < requests/2*replyInterval {
		t.Errorf("answered %d requests in %v", requests, took)
	}
	f.check(<-stopped)
}

func TestNextDoesNotAllocate(t *testing.T) {
	const runs, eventsPerRun = 20, 1000

	f := newFixture(t)
	s := f.stream(f.ctx, f.replicate())
	f.exec(fmt.Sprintf("INSERT INTO items SELECT generate_series(1, %d)", (runs+1)*eventsPerRun))

	// The average is rounded down, which forgives the reporter its few.
	allocations := testing.AllocsPerRun(runs, func() {
		for range eventsPerRun {
			if _, err := s.Next(); err != nil {
				t.Fatal(err)
			}
		}
	})
	if allocations > 0 {
		t.Errorf("%v allocations in %d calls", allocations, eventsPerRun)
	}
}
