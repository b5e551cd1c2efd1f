package catalog

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/failure"
)

// These are reasons for a repair that several parts of the daemon can find.
var (
	ErrTableChanged = failure.Repair.New("its table's definition, partitions or place in the publication changed")
	// ErrPartitionsChanged calls for a repair only where the rows of those partitions cannot be replaced alone.
	ErrPartitionsChanged = failure.Repair.New("a partition of its table was attached, detached, dropped, truncated or rewritten")
	ErrGap               = failure.Repair.New("the replication slot has moved past changes that were never applied")
	ErrOtherSource       = failure.Repair.New("the source was restored, promoted or replaced")
	ErrDrift             = failure.Repair.New("reconciling found drift")
)

// A RowsError is the failure of several source rows, of which one may be the cause.
type RowsError interface {
	error
	// FailingRow returns the key of a row that causes the error all by itself, or nil.
	FailingRow(ctx context.Context, target *pgx.Conn) (*RowKey, error)
}

// GiveUp has the consumer failed or repaired, as the class of the cause says, and logs that. The target
// must have no transaction open. It does nothing if the consumer has been taken already.
func (c *Claim) GiveUp(ctx context.Context, target *pgx.Conn, log *slog.Logger, cause error) (err error) {
	// The server's message can quote a row's values. The catalog may hold those, but a log may not.
	kind, reason, logged := string(c.Kind), database.OneLine(cause), cause.Error()
	if code := database.SQLState(cause); code != "" {
		logged = fmt.Sprintf("SQLSTATE %s; replicator status has the message", code)
	}
	if failure.Of(cause) != failure.Fail {
		demoted, err := c.demote(ctx, target, false, reason)
		if demoted {
			log.Warn(c.Role()+" needs a repair", kind, c.Name, "reason", logged)
		}
		return err
	}

	var key *RowKey
	if rows, ok := errors.AsType[RowsError](cause); ok {
		if key, err = rows.FailingRow(ctx, target); err != nil {
			return err
		}
	}
	if key != nil {
		for i, value := range key.Values {
			key.Values[i] = strings.ToValidUTF8(value, "\uFFFD")
			reason = without(reason, key.Values[i])
		}
	}
	failed, err := c.fail(ctx, target, reason, key)
	if failed && (c.State != Failed || c.Error != reason) {
		log.Error(c.Role()+" failed", kind, c.Name, "reason", logged)
	}
	return err
}

// without hides a value of a row's key wherever a message quotes it, since readers of any index see the message.
func without(message, value string) string {
	if value = strings.TrimSpace(value); value == "" {
		return message
	}
	quoted := regexp.MustCompile(`(^|[^\pL\pN])` + regexp.QuoteMeta(database.OneLine(errors.New(value))) + `($|[^\pL\pN])`)
	return quoted.ReplaceAllString(message, "${1}<key>${2}")
}

// demote reports false if the consumer has been taken already.
func (c *Claim) demote(ctx context.Context, target *pgx.Conn, failed bool, reason string) (bool, error) {
	var demoted bool
	if err := target.QueryRow(ctx, `SELECT pgrank.demote($1, $2, $3, $4)`, c.ID, c.Writer, failed, reason).Scan(&demoted); err != nil {
		return false, fmt.Errorf("give up %s: %w", c, err)
	}
	return demoted, nil
}

// fail also records the key of the row that is the cause, unless that is nil.
func (c *Claim) fail(ctx context.Context, target *pgx.Conn, reason string, key *RowKey) (failed bool, _ error) {
	err := pgx.BeginFunc(ctx, target, func(tx pgx.Tx) (err error) {
		if failed, err = c.demote(ctx, target, true, reason); !failed {
			return err
		}
		if _, err := tx.Exec(ctx, `DELETE FROM pgrank.failing_rows WHERE name = $1`, c.ID); err != nil || key == nil {
			return err
		}
		_, err = tx.Exec(ctx, `INSERT INTO pgrank.failing_rows (name, input, key) VALUES ($1, $2, $3)`, c.ID, key.Input, key.Values)
		return err
	})
	return failed && err == nil, err
}

// Postpone gives up a consumer whose store is in trouble, and tells whoever waits for the consumer why.
// The time is the source's.
func (c *Claim) Postpone(ctx context.Context, target *pgx.Conn, reason string, now time.Time) error {
	const record = `
		WITH postponed AS (UPDATE pgrank.positions SET postponed_as_of = $3 WHERE name = $1)
		UPDATE pgrank.consumers SET error = $2 WHERE name = $1`

	return pgx.BeginFunc(ctx, target, func(tx pgx.Tx) error {
		demoted, err := c.demote(ctx, target, false, reason)
		if demoted {
			_, err = tx.Exec(ctx, record, c.ID, reason, now)
		}
		return err
	})
}
