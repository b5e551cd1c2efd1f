// Package board reads ranked rows from an index of any shape, for people to look at.
//
// It uses only the index's public functions and views, so a role needs no more than "index grant".
// Values go in and come out as PostgreSQL's text. All that one call of [Read] sees is of one commit.
package board

import (
	"context"
	_ "embed" // for the query
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/database"
)

//go:embed sql/describe.sql
var describeSQL string

// A Column is one of an entry's, or the argument of a function that stands for one.
type Column struct {
	Name     string
	Type     string
	OID      uint32 // of the type
	Category string // as in pg_type
}

// Numeric reports whether the column's values are numbers.
func (c Column) Numeric() bool { return c.Category == "N" }

// Names lists the names of columns, for a message.
func Names(columns []Column) string {
	var names []string
	for _, c := range columns {
		names = append(names, c.Name)
	}
	return strings.Join(names, ", ")
}

// An Index is the shape and the state of one.
type Index struct {
	Name       string
	Kind       catalog.Kind
	State      catalog.State
	WaitingFor string   // empty for nothing
	Columns    []Column // of an entry
	Partition  []Column // empty if it has one partition
	Key        []Column
}

// Caveat says why the index's answers may be old. It is empty if nothing says that they are.
func (i Index) Caveat() string {
	switch {
	case i.State == catalog.Stale:
		return fmt.Sprintf("%s is stale, and answers from its last good state.", i.Name)
	case i.State == catalog.Ready && i.WaitingFor != "":
		return fmt.Sprintf("%s may be behind. It waits for %s.", i.Name, i.WaitingFor)
	}
	return ""
}

// Limits bound what a reader may cost. A zero is no limit.
type Limits struct {
	Statement time.Duration // for one statement, with its waits for locks
	// ValueBytes is where a value is cut short, unless it is part of a key or a partition.
	ValueBytes int
}

// A Board is an index in one snapshot. It is valid until the function that it was passed to returns.
type Board struct {
	Index
	tx     pgx.Tx
	limits Limits
}

// Read runs look in a read-only transaction on the target. It runs it again if the index is replaced
// meanwhile. It takes the name as it is, or else as SQL would. It can fail with a [*NotFoundError].
func Read(ctx context.Context, target *pgx.Conn, name string, limits Limits, look func(Board) error) (err error) {
	const (
		tries                = 4
		limit                = `SELECT set_config('statement_timeout', $1, true), set_config('max_parallel_workers_per_gather', '0', true)`
		serializationFailure = "40001"
		undefinedFunction    = "42883"
	)
	options := pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}
	for range tries {
		err = pgx.BeginTxFunc(ctx, target, options, func(tx pgx.Tx) error {
			if _, err := tx.Exec(ctx, limit, strconv.FormatInt(limits.Statement.Milliseconds(), 10)); err != nil {
				return err
			}
			index, err := describe(ctx, tx, name)
			if err != nil {
				return err
			}
			return look(Board{index, tx, limits})
		})
		// A snapshot from before a switch describes functions that may no longer be there.
		if !slices.Contains([]string{serializationFailure, undefinedFunction}, database.SQLState(err)) {
			break
		}
	}
	if database.SQLState(err) == database.InsufficientPrivilege {
		return fmt.Errorf("%w.\nHave the owner run \"replicator index grant\" for this index and the role %s", err, target.Config().User)
	}
	return err
}

func describe(ctx context.Context, tx pgx.Tx, typed string) (Index, error) {
	if !isText(typed) {
		return Index{}, &NotFoundError{Name: typed}
	}
	rows, _ := tx.Query(ctx, describeSQL, typed, database.Identifier(typed)) // CollectOneRow reports the error
	index, err := pgx.CollectOneRow(rows, pgx.RowToStructByName[Index])
	switch {
	case errors.Is(err, pgx.ErrNoRows), database.SQLState(err) == database.UndefinedTable:
		return index, &NotFoundError{Name: database.Identifier(typed)}
	case err != nil:
		return index, fmt.Errorf("describe the index: %w", err)
	case index.Kind == catalog.Cache:
		return index, &NotFoundError{Name: index.Name, IsCache: true}
	}
	return index, nil
}
