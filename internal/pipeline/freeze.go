package pipeline

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/source/poll"
	"github.com/pgrank/pgrank/internal/source/scan"
	"github.com/pgrank/pgrank/logical"
)

// Freezing opens a read-only transaction with one snapshot on each of a check's connections, sets
// the index to what the target's has, and returns the lag between the two. The daemon goes on meanwhile.

var readOnly = pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}

func (c *check) freezeTarget(ctx context.Context) (err error) {
	if _, err := c.conns.Target.BeginTx(ctx, readOnly); err != nil {
		return err
	}
	c.subject, err = catalog.Find(ctx, c.conns.Target, catalog.Any, c.subject.Name)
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
	if err != nil || c.subject.State != catalog.Ready {
		return noLag, err
	}
	if c.subject.Polled() {
		if offset, err := poll.Decode(c.subject.Poll); err == nil && moment.Follows(c.subject.Lineage, offset) {
			return pollLag(moment.Since(offset)), nil
		}
		return noLag, nil
	}
	if slot, found, err := logical.FindSlot(ctx, c.conns.Source, c.installed.Slot); err != nil || !found || slot.Lost {
		return noLag, err
	}
	return unknownLag, nil
}

// freezeAtSlot takes a temporary slot's snapshot, and the target's as soon as the index has passed that.
func (c *check) freezeAtSlot(ctx context.Context) (drift lag, _ error) {
	drift = noLag
	err := c.overtake(ctx, func(slot temporarySlot) error {
		if c.subject.State != catalog.Ready {
			return nil
		}
		stream, err := slot.conn.Start(ctx, slot.name, c.installed.Publication(), slot.start)
		if err != nil {
			return err
		}
		defer stream.Close()
		drift, err = streamLag(ctx, stream, c.subject, slot.start, max(c.batchBytes(), 8<<20))
		return err
	})
	return drift, err
}

// overtake freezes the source at a temporary slot, which lasts as long as work, and the target once the
// consumer has passed that or is not ready. If there is no daemon to bring it there, the check streams it itself.
func (c *check) overtake(ctx context.Context, work func(temporarySlot) error) error {
	slot, err := newTemporarySlot(ctx, c.Options, c.conns.Source, c.installed.Slot)
	if err != nil {
		return err
	}
	defer slot.conn.Close()
	if _, err := (&goal{wanted: Named(c.subject.Name), streamOnly: true}).reach(ctx, c.Options); err != nil {
		return err
	}
	if err := c.freezeTarget(ctx); err != nil {
		return err
	}
	table, err := c.subject.Locate(ctx, c.conns.Source, c.installed.Publication())
	if err != nil {
		return err
	} else if c.subject.State == catalog.Ready && (table.Fingerprint != c.subject.Fingerprint || slot.lineage != c.subject.Lineage || c.subject.Position < slot.start) {
		return scan.ErrMoved
	}
	return work(slot)
}
