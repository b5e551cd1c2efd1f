package pipeline

import (
	"context"
	"crypto/rand"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/logical"
)

// A temporarySlot is a snapshot of the source, and the stream of exactly what that does not see.
type temporarySlot struct {
	conn    *logical.Conn // closing it drops the slot
	name    string
	lineage string
	start   logical.LSN
	source  pgx.Tx // sees the snapshot
}

// newTemporarySlot waits for every open write transaction in the cluster, and then opens a transaction on source.
func newTemporarySlot(ctx context.Context, o Options, source *pgx.Conn, prefix string) (s temporarySlot, err error) {
	if s.conn, err = o.Source.Replicate(ctx); err != nil {
		return s, err
	}
	defer func() {
		if err != nil {
			s.conn.Close()
		}
	}()
	system, err := s.conn.IdentifySystem(ctx)
	if err != nil {
		return s, err
	}
	s.name, s.lineage = prefix+"_"+strings.ToLower(rand.Text()[:8]), lineage(system)

	var snapshot logical.Snapshot
	err = namingBlockers(ctx, o.Log, source, s.conn, func() (err error) {
		snapshot, err = s.conn.CreateSnapshot(ctx, s.name)
		return err
	})
	if err != nil {
		return s, err
	}
	s.start = snapshot.LSN
	s.source, err = snapshot.Begin(ctx, source)
	return s, err
}
