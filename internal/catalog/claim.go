package catalog

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/logical"
)

// ErrTaken says that a consumer has been dropped, marked for repair, or claimed by another writer.
var ErrTaken = errors.New("it is no longer this writer's")

// A Claim is the right to write one consumer. Each transaction checks it, by [Claim.Advance] or
// [Claim.Hold]. After one has rolled back, the claim is good only for giving the consumer up. It is
// not safe for concurrent use.
type Claim struct {
	Consumer
}

// Take makes a claim, once the open transaction of the last one has ended. That one can write no more.
func Take(ctx context.Context, target *pgx.Conn, name string) (*Claim, error) {
	var c Claim
	err := pgx.BeginFunc(ctx, target, func(tx pgx.Tx) error {
		claimed, err := tx.Exec(ctx, `UPDATE pgrank.positions SET writer = gen_random_uuid() WHERE name = $1`, name)
		if err != nil {
			return err
		} else if claimed.RowsAffected() == 0 {
			return ErrTaken
		}
		c.Consumer, err = Find(ctx, tx.Conn(), Any, name)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("claim %q: %w", name, err)
	}
	return &c, nil
}

// Hold keeps the consumer from being taken until tx ends, or fails with [ErrTaken].
func (c *Claim) Hold(ctx context.Context, tx pgx.Tx) error {
	return c.Advance(ctx, tx, c.Position, time.Time{})
}

// Advance holds the consumer, and records that tx brings it to a position, which the source had
// reached by asOf. That time never moves back, and may be zero if it is unknown. It stores
// the claim's LastCommit with them.
func (c *Claim) Advance(ctx context.Context, tx pgx.Tx, to logical.LSN, asOf time.Time) error {
	const query = `
		UPDATE pgrank.positions
		SET lsn = nullif($4::pg_lsn, '0/0'), current_as_of = greatest(current_as_of, nullif($5::timestamptz, '0001-01-01')),
		    last_commit = nullif($6::pg_lsn, '0/0'), last_commit_at = nullif($7::timestamptz, '0001-01-01')
		WHERE name = $1 AND writer = $2 AND coalesce(lsn, '0/0') = $3`

	moved, err := tx.Exec(ctx, query, c.Name, c.Writer, c.Position, to, asOf, c.LastCommit, c.LastCommitAt)
	if err != nil {
		return fmt.Errorf("store the position: %w", err)
	} else if moved.RowsAffected() == 0 {
		return ErrTaken
	}
	c.Position = to
	return nil
}

// SetPoll records where the next poll starts. It follows [Claim.Advance] in the same transaction.
func (c *Claim) SetPoll(ctx context.Context, tx pgx.Tx, poll []byte) error {
	if _, err := tx.Exec(ctx, `UPDATE pgrank.positions SET poll = $2 WHERE name = $1`, c.Name, poll); err != nil {
		return fmt.Errorf("store the offset: %w", err)
	}
	c.Poll = poll
	return nil
}

// Refit fits the consumer to its table, as [Table.Describe] found it, before a build or a repair. It
// refuses a table that can no longer be followed. The consumer is then stale if it still answers, failed
// if it was, and otherwise building. Readers queue behind what it does, so it waits only briefly for a lock.
func (c *Claim) Refit(ctx context.Context, tx pgx.Tx, description []byte) (err error) {
	const query = `SELECT CASE $3 WHEN 'index' THEN pgrank.refit($1, $2) ELSE pgrank.refit_cache($1, $2) END`

	if _, err := tx.Exec(ctx, `SET LOCAL lock_timeout = '500ms'`); err != nil {
		return err
	}
	if _, err := tx.Exec(ctx, query, c.Name, description, c.Kind); err != nil {
		return err
	}
	c.Consumer, err = Find(ctx, tx.Conn(), c.Kind, c.Name)
	return err
}

// Filled records that the rows are those of a snapshot: of which source and table, where, and when.
func (c *Claim) Filled(ctx context.Context, tx pgx.Tx, lineage string, table Table, at logical.LSN, asOf time.Time) error {
	const record = `
		WITH reconciled AS (UPDATE pgrank.positions SET reconciled_as_of = $4 WHERE name = $1)
		UPDATE pgrank.consumers SET lineage = $2, fingerprint = $3, filled_as_of = $4, partitions = $5 WHERE name = $1`

	c.LastCommit, c.LastCommitAt = 0, time.Time{}
	if err := c.Advance(ctx, tx, at, asOf); err != nil {
		return err
	}
	c.Lineage, c.Partitions, c.Fingerprint = lineage, table.Partitions, table.Fingerprint
	if _, err := tx.Exec(ctx, record, c.Name, c.Lineage, c.Fingerprint, asOf, c.Partitions); err != nil {
		return err
	}
	return c.MarkVerified(ctx, tx.Conn())
}

// MarkReady ends a build or a repair.
func (c *Claim) MarkReady(ctx context.Context, tx pgx.Tx) error {
	if _, err := tx.Exec(ctx, `UPDATE pgrank.consumers SET state = 'ready', error = NULL WHERE name = $1`, c.Name); err != nil {
		return fmt.Errorf("mark %s ready: %w", c, err)
	}
	c.State, c.Error = Ready, ""
	return nil
}

// Demote gives the consumer up to be repaired. It reports false, and does nothing, if that has been
// taken already.
func (c *Claim) Demote(ctx context.Context, target *pgx.Conn, reason string) (bool, error) {
	return c.demote(ctx, target, false, reason)
}

func (c *Claim) demote(ctx context.Context, target *pgx.Conn, failed bool, reason string) (bool, error) {
	var demoted bool
	if err := target.QueryRow(ctx, `SELECT pgrank.demote($1, $2, $3, $4)`, c.Name, c.Writer, failed, reason).Scan(&demoted); err != nil {
		return false, fmt.Errorf("give up %s: %w", c, err)
	}
	return demoted, nil
}

// Postpone gives up a cache whose fill will be tried again, and tells whoever waits for it why. The
// time is the source's.
func (c *Claim) Postpone(ctx context.Context, target *pgx.Conn, reason string, now time.Time) error {
	const record = `
		WITH postponed AS (UPDATE pgrank.positions SET postponed_as_of = $3 WHERE name = $1)
		UPDATE pgrank.consumers SET error = $2 WHERE name = $1`

	return pgx.BeginFunc(ctx, target, func(tx pgx.Tx) error {
		demoted, err := c.Demote(ctx, target, reason)
		if demoted {
			_, err = tx.Exec(ctx, record, c.Name, reason, now)
		}
		return err
	})
}
