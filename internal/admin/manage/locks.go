package manage

import (
	"context"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/database"
)

// An ending is pgx.Tx.Commit, or pgx.Tx.Rollback for a rehearsal.
type ending func(pgx.Tx, context.Context) error

// alter runs DDL on the target, never waiting for a lock for so long that readers queue behind it.
func (s *Session) alter(ctx context.Context, end ending, statement string, arguments ...any) error {
	if _, err := s.Target.Exec(ctx, `SET lock_timeout = '500ms'`); err != nil {
		return err
	}
	return s.transact(ctx, s.Target, end, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, statement, arguments...)
		return err
	})
}

// transact runs work in a transaction, which it repeats as outwait does.
func (s *Session) transact(ctx context.Context, conn *pgx.Conn, end ending, work func(pgx.Tx) error) error {
	return s.outwait(ctx, func() error {
		tx, err := conn.Begin(ctx)
		if err != nil {
			return err
		}
		defer func() { _ = tx.Rollback(ctx) }() // matters only if it has not ended
		if err := work(tx); err != nil {
			return err
		}
		return end(tx, ctx)
	})
}

// outwait repeats work for up to a minute, while it finds a lock or a slot taken.
func (s *Session) outwait(ctx context.Context, work func() error) error {
	announced := false
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		switch err := work(); database.SQLState(err) {
		case database.LockNotAvailable, database.ObjectInUse, database.DeadlockDetected:
			if !announced {
				cause, fix := database.CauseAndFix(err)
				s.manager.Notify(Notice{Message: "Waiting for another session: " + cause, Hint: fix})
				announced = true
			}
			return struct{}{}, err
		default:
			return struct{}{}, backoff.Permanent(err)
		}
	}, backoff.WithBackOff(backoff.NewConstantBackOff(250*time.Millisecond)), backoff.WithMaxElapsedTime(time.Minute))
	return err
}
