package catalog

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// Unlike [List] and [Find], the functions of this file that read its newer tables need this release's catalog.

// Unverified returns the IDs of the consumers whose rows were stored by a release that could get them
// wrong unnoticed, and have not been replaced, or compared with their tables, since.
func Unverified(ctx context.Context, target *pgx.Conn) (names []string, _ error) {
	const query = `SELECT ARRAY(SELECT name FROM pgrank.consumers WHERE filled_as_of IS NOT NULL EXCEPT SELECT name FROM pgrank.verified)`

	if err := target.QueryRow(ctx, query).Scan(&names); err != nil {
		return nil, fmt.Errorf("list the indexes and caches that are to be compared: %w", err)
	}
	return names, nil
}

// MarkVerified takes the consumer off the list of [Unverified].
func (c Consumer) MarkVerified(ctx context.Context, target *pgx.Conn) error {
	const query = `INSERT INTO pgrank.verified SELECT name FROM pgrank.consumers WHERE name = $1 FOR KEY SHARE ON CONFLICT DO NOTHING`

	if _, err := target.Exec(ctx, query, c.ID); err != nil {
		return fmt.Errorf("record that %s has been compared: %w", c, err)
	}
	return nil
}

// A RowKey identifies a row of a source table.
type RowKey struct {
	Input  int      // which of the consumer's, from 0
	Values []string // of that input's identity
}

// FailingRow returns the key of the source row that made the consumer fail, or nil if no one row is known
// to have. The key is the user's data, so it must never reach a log or an error.
func (c Consumer) FailingRow(ctx context.Context, target *pgx.Conn) (*RowKey, error) {
	if c.State != Failed {
		return nil, nil
	}
	var key RowKey
	err := target.QueryRow(ctx, `SELECT input, key FROM pgrank.failing_rows WHERE name = $1`, c.ID).Scan(&key.Input, &key.Values)
	if err != nil && !errors.Is(err, pgx.ErrNoRows) {
		return nil, fmt.Errorf("look up the row that failed %s: %w", c, err)
	} else if err != nil || key.Input >= len(c.Inputs) || len(key.Values) != len(c.Inputs[key.Input].Identity) {
		return nil, nil // or it was fitted to other tables since
	}
	return &key, nil
}

// BeginDrop fails the consumer, and keeps a daemon from trying it again for as long as target's session lasts.
func (c Consumer) BeginDrop(ctx context.Context, target *pgx.Conn) error {
	const query = `SELECT pgrank.demote($1, NULL, true, 'it is being dropped') FROM pg_advisory_lock(hashtext('pgrank drop'), hashtext($1))`

	_, err := target.Exec(ctx, query, c.ID)
	return err
}

// BeingDropped reports whether a session that has called [Consumer.BeginDrop] is still there.
func (c Consumer) BeingDropped(ctx context.Context, target *pgx.Conn) (dropping bool, _ error) {
	err := target.QueryRow(ctx, `SELECT NOT pg_try_advisory_xact_lock(hashtext('pgrank drop'), hashtext($1))`, c.ID).Scan(&dropping)
	return dropping, err
}
