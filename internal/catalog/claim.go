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
func Take(ctx context.Context, target *pgx.Conn, id string) (*Claim, error) {
	return TakeWithin(ctx, target, id, "", 0)
}

// TakeWithin is [Take] with a limit on the wait, or zero for none, after which it fails with SQLSTATE 55P03.
// Given a token, it fails with [ErrTaken] unless the last claim has that one.
func TakeWithin(ctx context.Context, target *pgx.Conn, id, token string, limit time.Duration) (*Claim, error) {
	const take = `UPDATE pgrank.positions SET writer = gen_random_uuid() WHERE name = $1 AND $2 IN ('', writer::text)`

	var c Claim
	begin := pgx.TxOptions{BeginQuery: fmt.Sprintf("BEGIN; SET LOCAL lock_timeout = %d", limit.Milliseconds())}
	err := pgx.BeginTxFunc(ctx, target, begin, func(tx pgx.Tx) error {
		claimed, err := tx.Exec(ctx, take, id, token)
		if err != nil {
			return err
		} else if claimed.RowsAffected() == 0 {
			return ErrTaken
		}
		c.Consumer, err = byID(ctx, tx.Conn(), id)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("take the right to write it: %w", err)
	}
	return &c, nil
}

// Claimed returns the claim itself, for the types that embed one.
func (c *Claim) Claimed() *Claim { return c }

// Stands fails with [ErrTaken] if the claim no longer does. Unlike [Claim.Hold], it takes no lock.
func (c *Claim) Stands(ctx context.Context, target *pgx.Conn) error {
	var stands bool
	err := target.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pgrank.positions WHERE name = $1 AND writer = $2)`, c.ID, c.Writer).Scan(&stands)
	if err == nil && !stands {
		return ErrTaken
	}
	return err
}

// Hold keeps the consumer from being taken until tx ends, or fails with [ErrTaken].
func (c *Claim) Hold(ctx context.Context, tx pgx.Tx) error {
	return c.Advance(ctx, tx, c.Position, time.Time{})
}

// Write runs one transaction that holds the consumer.
func (c *Claim) Write(ctx context.Context, target *pgx.Conn, work func(pgx.Tx) error) error {
	return pgx.BeginFunc(ctx, target, func(tx pgx.Tx) error {
		if err := c.Hold(ctx, tx); err != nil {
			return err
		}
		return work(tx)
	})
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

	moved, err := tx.Exec(ctx, query, c.ID, c.Writer, c.Position, to, asOf, c.LastCommit, c.LastCommitAt)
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
	if _, err := tx.Exec(ctx, `UPDATE pgrank.positions SET poll = $2 WHERE name = $1`, c.ID, poll); err != nil {
		return fmt.Errorf("store the offset: %w", err)
	}
	c.Poll = poll
	return nil
}

// Refit runs the query that fits the consumer $1 to its tables $2, as [Consumer.Describe] found them, before
// a build or a repair. The consumer is then stale if it still answers, failed if it was, and otherwise
// building. The query reports whether the consumer could be fitted. If not, it has seen to a replacement.
func (c *Claim) Refit(ctx context.Context, tx pgx.Tx, query string, description []byte) (fits bool, err error) {
	// Readers can queue behind what the query does.
	if _, err := tx.Exec(ctx, `SET LOCAL lock_timeout = '500ms'`); err != nil {
		return false, err
	}
	if err := tx.QueryRow(ctx, query, c.ID, description).Scan(&fits); err != nil {
		return false, err
	}
	if err = c.Reread(ctx, tx); errors.Is(err, pgx.ErrNoRows) { // it was a replacement, and another has taken its place
		return false, nil
	}
	return fits, err
}

// Reread follows a change that tx has made to the consumer's layout.
func (c *Claim) Reread(ctx context.Context, tx pgx.Tx) error {
	current, err := byID(ctx, tx.Conn(), c.ID)
	if err == nil {
		c.Consumer = current
	}
	return err
}

// Filled records that the rows are those of a snapshot: of which source and tables, where, and when.
func (c *Claim) Filled(ctx context.Context, tx pgx.Tx, lineage string, facts Facts, at logical.LSN, asOf time.Time) error {
	const record = `
		WITH reconciled AS (UPDATE pgrank.positions SET reconciled_as_of = $3 WHERE name = $1)
		UPDATE pgrank.consumers SET lineage = $2, filled_as_of = $3, partitions = DEFAULT WHERE name = $1`

	c.LastCommit, c.LastCommitAt = 0, time.Time{}
	if err := c.Advance(ctx, tx, at, asOf); err != nil {
		return err
	}
	c.Lineage = lineage
	if _, err := tx.Exec(ctx, record, c.ID, c.Lineage, asOf); err != nil {
		return err
	} else if err := c.Note(ctx, tx, facts); err != nil {
		return err
	}
	return c.MarkVerified(ctx, tx.Conn())
}

// MarkReady ends a build or a repair.
func (c *Claim) MarkReady(ctx context.Context, tx pgx.Tx) error {
	if _, err := tx.Exec(ctx, `UPDATE pgrank.consumers SET state = 'ready', error = NULL WHERE name = $1`, c.ID); err != nil {
		return fmt.Errorf("mark %s ready: %w", c, err)
	}
	c.State, c.Error = Ready, ""
	return nil
}
