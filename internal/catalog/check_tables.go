package catalog

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/failure"
	"github.com/pgrank/pgrank/sql"
)

// A TableCheck has found a consumer's tables defined as they were. Their partitions may be others.
type TableCheck struct {
	Facts      Facts
	Partitions PartitionChanges
}

// CheckTables fails with [ErrTableChanged] after a change to a table, or to something else that the definition names,
// that calls for a job. It must follow the reading of a batch, so that any change behind that batch shows.
func (c Consumer) CheckTables(ctx context.Context, conns database.Pair, publication string) (TableCheck, error) {
	now, err := c.Locate(ctx, conns.Source, publication)
	if err != nil {
		return TableCheck{}, err
	}
	was, err := c.recordedFacts(ctx, conns.Source, publication, now)
	if err != nil {
		return TableCheck{}, err
	} else if !was.sameDefinition(now) {
		return TableCheck{}, ErrTableChanged
	}
	if hold, err := c.NamesHold(ctx, conns.Target); err != nil {
		return TableCheck{}, err
	} else if !hold {
		return TableCheck{}, ErrTableChanged
	}

	check := TableCheck{Facts: now}
	for i, t := range was.Tables {
		now.Tables[i].Altered = t.Altered || t.ColumnVersions != now.Tables[i].ColumnVersions
		check.Partitions = append(check.Partitions, partitionChange(t, now.Tables[i]))
	}
	return check, nil
}

// recordedFacts stands the present facts in for the digest that version 1 stored, if that digest still holds.
func (c Consumer) recordedFacts(ctx context.Context, source *pgx.Conn, publication string, now Facts) (Facts, error) {
	if c.Facts.Digest == "" {
		return c.Facts, nil
	}
	in := c.Inputs[0]
	used := slices.Concat(in.Columns, in.Generated, []string{in.Stamp})
	if in.EveryColumn {
		used = nil
	}
	if c.Polled() {
		publication = ""
	}
	var digest string
	err := source.QueryRow(ctx, sql.Fingerprint, now.Tables[0].Name, in.OID, used, publication).Scan(nil, nil, &digest)
	if now.Tables[0].OID == 0 || errors.Is(err, pgx.ErrNoRows) || err == nil && digest != c.Facts.Digest {
		return Facts{}, ErrTableChanged
	}
	return now, err
}

// NamesHold reports false once a type, a label, a function or a collation that the definition names has been
// renamed or replaced on the target.
func (c Consumer) NamesHold(ctx context.Context, target *pgx.Conn) (hold bool, _ error) {
	if !c.NamesObjects {
		return true, nil
	}
	if err := target.QueryRow(ctx, `SELECT pgrank.names_hold($1) IS NOT FALSE`, c.ID).Scan(&hold); err != nil {
		return false, fmt.Errorf("look up the names that %s uses: %w", c, err)
	}
	return hold, nil
}

// CheckColumnOrder fails with [ErrTableChanged] unless a table has the named columns, in that order. If the stream
// once described the table so, each name then stood for the column that it does now.
func CheckColumnOrder(ctx context.Context, source *pgx.Conn, table uint32, names []string) error {
	const query = `SELECT ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = $1 AND attname::text = ANY ($2) ORDER BY attnum) = $2`

	var same bool
	if err := source.QueryRow(ctx, query, table, names).Scan(&same); err != nil || same {
		return err
	}
	return ErrTableChanged
}

// Reconsider returns the error to give a ready consumer up for. One that would fail it may have come of a change
// to its tables since they were checked, and then a repair decides. Neither connection may be in a transaction.
func (c Consumer) Reconsider(ctx context.Context, conns database.Pair, publication string, cause error) error {
	if failure.Of(cause) != failure.Fail {
		return cause
	}
	check, err := c.CheckTables(ctx, conns, publication)
	switch {
	case failure.Of(err) == failure.Fail:
		return cause
	case err != nil:
		return err
	case check.Partitions.Any() || slices.ContainsFunc(check.Facts.Tables, func(t TableFacts) bool { return t.Altered }):
		return ErrTableChanged
	}
	return cause
}

// Note records in tx the facts that the consumer's rows now follow from, and its tables' names. It writes
// nothing if they are as recorded, and can fail with [ErrTaken].
func (c *Claim) Note(ctx context.Context, tx pgx.Tx, now Facts) error {
	stored := Facts{Views: now.Views, Tables: slices.Clone(now.Tables)}
	inputs, renamed := slices.Clone(c.Inputs), false
	var names []string
	for i, t := range now.Tables {
		renamed = renamed || t.Name != inputs[i].Table
		names, inputs[i].Table, stored.Tables[i].Name = append(names, t.Name), t.Name, ""
	}
	if !renamed && reflect.DeepEqual(stored, c.Facts) {
		return nil
	}

	if err := c.Hold(ctx, tx); err != nil {
		return err
	} else if _, err := tx.Exec(ctx, `UPDATE pgrank.consumers SET fingerprint = $2::json::text WHERE name = $1`, c.ID, stored); err != nil {
		return fmt.Errorf("record the facts of the tables: %w", err)
	}
	if renamed {
		if _, err := tx.Exec(ctx, `SELECT pgrank.note_table_names($1, $2)`, c.ID, names); err != nil {
			return fmt.Errorf("record the names of the tables: %w", err)
		}
	}
	c.Facts, c.Inputs, c.Table = stored, inputs, names[0]
	return nil
}
