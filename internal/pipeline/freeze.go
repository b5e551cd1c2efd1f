package pipeline

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/poll"
	"github.com/pgrank/pgrank/internal/scan"
	"github.com/pgrank/pgrank/rank"
)

// Freezing opens a read-only transaction with one snapshot on each of a check's connections, sets
// the index to what the target's has, and returns the lag between the two. The daemon goes on meanwhile.

var readOnly = pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}

func (c *check) freezeTarget(ctx context.Context) (err error) {
	if _, err := c.conns.Target.BeginTx(ctx, readOnly); err != nil {
		return err
	}
	c.index, err = rank.Find(ctx, c.conns.Target, c.index.Name)
	return err
}

// thaw ends both transactions.
func (c *check) thaw(ctx context.Context) error {
	_, source := c.conns.Source.Exec(ctx, `ROLLBACK`)
	_, target := c.conns.Target.Exec(ctx, `ROLLBACK`)
	return errors.Join(source, target)
}

// freeze takes the target's snapshot first, and needs no slot.
func (c *check) freeze(ctx context.Context) (lag, error) {
	if err := c.freezeTarget(ctx); err != nil {
		return nil, err
	}
	_, moment, err := poll.Begin(ctx, c.conns.Source, c.LookBack)
	if err != nil || c.index.State != rank.Ready {
		return noLag, err
	}
	if c.index.Polled() {
		if offset, err := poll.Decode(c.index.Poll); err == nil && moment.Lineage == c.index.Lineage && moment.Follows(offset) {
			return pollLag(moment.Since(offset)), nil
		}
		return noLag, nil
	}
	if slot, found, err := OwnSlot(ctx, c.conns.Source, c.installed.Slot); err != nil || !found || slot.Lost {
		return noLag, err
	}
	return unknownLag, nil
}

// freezeAtSlot takes a temporary slot's snapshot, and the target's as soon as the index has passed
// that. If there is no daemon to bring it there, the check streams it itself.
func (c *check) freezeAtSlot(ctx context.Context) (lag, error) {
	slot, err := newTemporarySlot(ctx, c.Options, c.conns.Source, c.installed.Slot)
	if err != nil {
		return nil, err
	}
	defer slot.conn.Close()
	if _, err := (&goal{wanted: Named(c.index.Name), streamOnly: true}).reach(ctx, c.Options); err != nil {
		return nil, err
	}
	if err := c.freezeTarget(ctx); err != nil || c.index.State != rank.Ready {
		return noLag, err
	}
	if table, err := c.index.Locate(ctx, c.conns.Source, c.installed.Publication()); err != nil {
		return nil, err
	} else if table.Fingerprint != c.index.Fingerprint || slot.lineage != c.index.Lineage || c.index.Position < slot.start {
		return nil, scan.ErrMoved
	}

	stream, err := slot.conn.Start(ctx, slot.name, c.installed.Publication(), slot.start)
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	return streamLag(ctx, stream, c.index, slot.start, max(c.batchBytes(), 8<<20))
}
