package logical

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/pgrank/pgrank/internal/throwaway/pgtemp"
)

func TestSlotLifecycle(t *testing.T) {
	f := newFixture(t)
	c := f.replicate()
	f.check(c.CreateSlot(f.ctx, f.slot))
	f.wantState(c.CreateSlot(f.ctx, f.slot), "42710")
	mark, err := Mark(f.ctx, f.conn)
	f.check(err)

	slot := f.slotState()
	if slot.Plugin != "pgoutput" || slot.Database != f.config.Database || slot.Active || slot.Temporary || slot.Lost ||
		slot.Confirmed == 0 || slot.LagBytes <= 0 || slot.RetainedBytes < slot.LagBytes {
		t.Errorf("got %+v", slot)
	}

	lsn, err := AdvanceSlot(f.ctx, f.conn, f.slot)
	f.check(err)
	if confirmed := f.slotState().Confirmed; lsn < mark || confirmed != lsn {
		t.Errorf("advanced to %v and confirmed %v, want both past %v", lsn, confirmed, mark)
	}

	for range 2 {
		f.check(DropSlot(f.ctx, f.conn, f.slot))
	}
	_, err = AdvanceSlot(f.ctx, f.conn, f.slot)
	f.wantState(err, undefinedObject)
}

func TestLostSlot(t *testing.T) {
	t.Parallel()
	small, err := pgtemp.Start(t.Context(), "fsync=off", "max_slot_wal_keep_size=0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { small.Close() })
	f := newFixtureOn(t, small)
	f.check(f.replicate().CreateSlot(f.ctx, f.slot))
	f.until(func() bool {
		f.exec("INSERT INTO items DEFAULT VALUES; SELECT pg_switch_wal(); CHECKPOINT")
		return f.slotState().Lost
	})
	_, err = f.replicate().Start(f.ctx, f.slot, string(pub), 0)
	f.wantState(err, "55000")
}

func TestBadSlotNames(t *testing.T) {
	f := newFixture(t)
	for _, name := range []string{"", "Upper", "two words", "line\n", strings.Repeat("a", 64)} {
		c := f.replicate()
		_, startErr := c.Start(f.ctx, name, string(pub), 0)
		for _, err := range []error{startErr, f.replicate().CreateSlot(f.ctx, name), DropSlot(f.ctx, f.conn, name)} {
			if err == nil || sqlState(err) != "" {
				t.Errorf("slot %q: got %v, want our own refusal", name, err)
			}
		}
	}
}

func TestBlockedSlotCreation(t *testing.T) {
	for _, test := range []struct {
		name   string
		block  func(*fixture) (description string)
		create func(context.Context, *Conn, string) error
	}{{
		name: "open transaction",
		block: func(f *fixture) string {
			tx := f.begin("SET application_name = shop; INSERT INTO items DEFAULT VALUES")
			return fmt.Sprintf("process %d (user postgres, application shop), in a transaction since 2", tx.Conn().PgConn().PID())
		},
		create: func(ctx context.Context, c *Conn, slot string) error { return c.CreateSlot(ctx, slot) },
	}, {
		name: "prepared transaction",
		block: func(f *fixture) string {
			f.exec("BEGIN; INSERT INTO items DEFAULT VALUES; PREPARE TRANSACTION 'x'")
			f.Cleanup(func() {
				_, err := f.conn.Exec(context.Background(), "ROLLBACK PREPARED 'x'")
				f.check(err)
			})
			return "prepared transaction 'x'"
		},
		create: func(ctx context.Context, c *Conn, slot string) error {
			_, err := c.CreateSnapshot(ctx, slot)
			return err
		},
	}} {
		t.Run(test.name, func(t *testing.T) {
			f := newFixture(t)
			want := test.block(f)
			config := f.config.Config.Copy()
			config.RuntimeParams["lock_timeout"] = "1ms"
			c := f.replicateWith(config)

			ctx, cancel := context.WithCancelCause(f.ctx)
			created := make(chan error, 1)
			go func() { created <- test.create(ctx, c, f.slot) }()
			f.until(func() bool {
				blockers, err := Blockers(f.ctx, f.conn, c.PID())
				f.check(err)
				return len(blockers) == 1 && strings.HasPrefix(blockers[0], want)
			})
			if slot := f.slotState(); slot.Confirmed != 0 || !slot.Active {
				t.Errorf("while being created: got %+v", slot)
			}

			cause := errors.New("gave up")
			cancel(cause)
			if err := <-created; !errors.Is(err, cause) {
				t.Errorf("got %v, want %v", err, cause)
			}
			_, found, err := FindSlot(f.ctx, f.conn, f.slot)
			f.check(err)
			if found {
				t.Error("a half-made slot lingers")
			}
		})
	}
}
