package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// ErrUnfit says that an index cannot be repaired, and has to keep the answers that it has.
var ErrUnfit = errors.New("it no longer fits its table, and its replacement has failed")

// A Switch puts a replacement into service, once the replacement holds whole answers.
type Switch struct {
	claim   *Claim
	scripts []byte // rendered beforehand, so that nobody waits for that
}

// PrepareSwitch renders the index's views and functions over the replacement.
func (c *Claim) PrepareSwitch(ctx context.Context, target *pgx.Conn) (Switch, error) {
	s := Switch{claim: c}
	if err := target.QueryRow(ctx, `SELECT pgrank.public_scripts($1)`, c.ID).Scan(&s.scripts); err != nil {
		return s, fmt.Errorf("render the views and functions of %s: %w", c, err)
	}
	return s, nil
}

// Obstacles returns the transaction that keeps the index's views locked, in words, or "" for none. It also
// reports whether some snapshot may be older than the replacement's rows.
func (s Switch) Obstacles(ctx context.Context, target *pgx.Conn) (holder string, olderSnapshot bool, err error) {
	err = target.QueryRow(ctx, `SELECT coalesce(holder, ''), older_snapshot FROM pgrank.switch_obstacles($1)`, s.claim.ID).Scan(&holder, &olderSnapshot)
	return holder, olderSnapshot, err
}

// Run stops the version in service where it is, calls catchUp to take the replacement past that, and
// switches. So no reader's answers go back in time. It fails with SQLSTATE 55P03 if a lock is taken,
// and the server ends the connection if catchUp takes long. The two connections are to the target.
func (s Switch) Run(ctx context.Context, target, outside *pgx.Conn, catchUp func() error) error {
	const begin = `BEGIN; SET LOCAL lock_timeout = '500ms'; SET LOCAL idle_in_transaction_session_timeout = '5s'`

	c := s.claim
	err := pgx.BeginTxFunc(ctx, target, pgx.TxOptions{BeginQuery: begin}, func(tx pgx.Tx) error {
		// This lock has the daemon cancel a long recomputation of the version in service.
		if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock_shared(hashtext('pgrank switch'), hashtext($1))`, c.Name); err != nil {
			return err
		} else if _, err := tx.Exec(ctx, `SELECT FROM pgrank.positions WHERE name = $1 FOR UPDATE`, c.Replaces); err != nil {
			return err
		} else if err := catchUp(); err != nil {
			return err
		}
		// A reader that queues for a view has its snapshot already. So the replacement answers from now on, and
		// stops again before the old version can get ahead of it.
		if err := s.mark(ctx, outside, Stale); err != nil {
			return err
		}
		err := pgx.BeginFunc(ctx, tx, func(tx pgx.Tx) error {
			if err := c.Hold(ctx, tx); err != nil {
				return err
			}
			_, err := tx.Exec(ctx, `SELECT pgrank.switch_version($1, $2, patience => '60ms')`, c.ID, s.scripts)
			return err
		})
		if err != nil {
			return cmp.Or(s.mark(ctx, outside, c.State), err)
		}
		return nil
	})
	if err == nil {
		c.State, c.Error, c.Replaces = Ready, "", ""
	}
	return err
}

// mark commits a state of the replacement.
func (s Switch) mark(ctx context.Context, target *pgx.Conn, state State) error {
	return s.claim.Write(ctx, target, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `UPDATE pgrank.consumers SET state = $2 WHERE name = $1`, s.claim.ID, state)
		return err
	})
}

// DropRetired drops the versions that nobody can use any more, and reports whether others are left.
func DropRetired(ctx context.Context, target *pgx.Conn) (left bool, _ error) {
	if err := target.QueryRow(ctx, `SELECT pgrank.drop_retired()`).Scan(&left); err != nil {
		return true, fmt.Errorf("drop the versions that have left service: %w", err)
	}
	return left, nil
}
