package source

import (
	"context"
	"crypto/rand"
	"log/slog"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/logical"
)

// A TemporarySlot lasts as long as its connection, which must be closed or spent on a stream.
type TemporarySlot struct {
	Conn    *logical.Conn
	Name    string
	Lineage string
	Start   logical.LSN // it streams what commits from here on
}

// NewTemporarySlot connects, and picks a name that starts with the prefix. One of the methods then makes the slot.
func NewTemporarySlot(ctx context.Context, address database.Address, prefix string) (*TemporarySlot, error) {
	conn, err := address.Replicate(ctx)
	if err != nil {
		return nil, err
	}
	lineage, err := Lineage(ctx, conn)
	if err != nil {
		conn.Close()
		return nil, err
	}
	return &TemporarySlot{Conn: conn, Name: prefix + "_" + strings.ToLower(rand.Text()[:8]), Lineage: lineage}, nil
}

// Snapshot makes the slot, which waits for every open write transaction in the cluster. It returns a
// transaction on conn that sees exactly what the slot does not stream.
func (s *TemporarySlot) Snapshot(ctx context.Context, log *slog.Logger, conn *pgx.Conn) (pgx.Tx, error) {
	var snapshot logical.Snapshot
	err := LogBlockers(ctx, log, conn, s.Conn, func() (err error) {
		snapshot, err = s.Conn.CreateSnapshot(ctx, s.Name)
		return err
	})
	if err != nil {
		return nil, err
	}
	s.Start = snapshot.LSN
	return snapshot.Begin(ctx, conn)
}

// Copy makes the slot as a copy of another, which waits for nobody.
func (s *TemporarySlot) Copy(ctx context.Context, original string) (err error) {
	s.Start, err = s.Conn.CopySlot(ctx, original, s.Name)
	return err
}

// LogBlockers runs the creation of a slot on creator, and meanwhile logs the transactions that it waits for.
func LogBlockers(ctx context.Context, log *slog.Logger, conn *pgx.Conn, creator *logical.Conn, create func() error) error {
	pid, created := creator.PID(), make(chan error, 1)
	go func() { created <- create() }()
	for pause := time.Second; ; pause = min(2*pause, time.Minute) {
		select {
		case err := <-created:
			return err
		case <-time.After(pause):
		}
		// If the source is gone, the creation fails and says so.
		if blockers, _ := logical.Blockers(ctx, conn, pid); len(blockers) > 0 {
			log.Warn("waiting for open transactions to end", "blockers", strings.Join(blockers, "; "))
		}
	}
}
