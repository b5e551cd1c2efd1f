package rank

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/admin/manage"
	"github.com/pgrank/pgrank/internal/catalog"
)

// Kind tells a rank index from a cache. The two share one set of names, and one slot.
type Kind string

// The kinds, as the view pgrank.status shows them.
const (
	KindIndex Kind = "index"
	KindCache Kind = "cache"
)

// State says whether an index answers, and whether it is being kept current.
type State string

// The states, as the view pgrank.status shows them.
const (
	Pending  State = "pending"  // waits for its first build
	Building State = "building" // gives no answers yet
	Ready    State = "ready"
	Stale    State = "stale"  // answers from its last good state while it is repaired
	Failed   State = "failed" // gives no answers, and is tried again now and then
)

// Info describes an index or a cache at one moment.
type Info struct {
	Name    string
	Kind    Kind
	Table   string // qualified and quoted; the first, if there are several
	Capture string // wal, xmin, or column: and a name
	State   State
	Error   string // why it is stale or failed, or why its build was put off

	// Replacement is the state of the version that is being built to replace an index, and empty if there is none.
	Replacement      State
	ReplacementError string // why that version failed

	Position    string    // how far it has read, as the view pgrank.offsets shows it; empty before its build
	CurrentAsOf time.Time // by the source's clock; zero before its build

	Tables []string  // all that it follows
	Clock  time.Time // what now() is for its entries; zero if it does not use that, or before its build
}

// infosOf describes consumers. The entries of an index on a query can be behind the copies of its tables, so the
// times of those are taken from the view pgrank.status.
func infosOf(ctx context.Context, target *pgx.Conn, consumers ...catalog.Consumer) (infos []Info, _ error) {
	const query = `SELECT coalesce(current_as_of, $2), coalesce(clock, $2) FROM pgrank.status WHERE name = $1`

	for _, c := range consumers {
		info := Info{
			Name: c.Name, Kind: Kind(c.Kind), Table: c.Table, Capture: c.Capture, State: State(c.State), Error: c.Error,
			Replacement: State(c.Replacement), ReplacementError: c.ReplacementError,
			Position: c.Offset, CurrentAsOf: c.CurrentAsOf,
		}
		for _, input := range c.Inputs {
			info.Tables = append(info.Tables, input.Table)
		}
		if c.Query {
			err := target.QueryRow(ctx, query, c.Name, time.Time{}).Scan(&info.CurrentAsOf, &info.Clock)
			if err != nil && !errors.Is(err, pgx.ErrNoRows) { // it may just have been dropped
				return nil, fmt.Errorf("read the status of %s: %w", c, err)
			}
		}
		infos = append(infos, info)
	}
	return infos, nil
}

// List returns the indexes and the caches in order of name, or none if pgrank is not installed. It needs only the target.
func (c *Client) List(ctx context.Context) (all []Info, err error) {
	err = c.manager.WithTarget(ctx, func(s *manage.Session) error {
		consumers, err := s.Consumers(ctx)
		if err == nil {
			all, err = infosOf(ctx, s.Target, consumers...)
		}
		return err
	})
	return all, err
}

// An Offset says how far an index or a cache has read one of its tables.
type Offset struct {
	Name, Table, Capture string
	Position             string // empty before its build
}

// Offsets returns the rows of the view pgrank.offsets in order of name, or none if pgrank is not installed.
// It needs only the target.
func (c *Client) Offsets(ctx context.Context) (all []Offset, err error) {
	const query = `SELECT name, source_table, capture, coalesce(position, '') FROM pgrank.offsets ORDER BY name COLLATE "C", source_table COLLATE "C"`

	err = c.manager.WithTarget(ctx, func(s *manage.Session) (err error) {
		if s.Installed.Version > 0 {
			rows, _ := s.Target.Query(ctx, query) // CollectRows reports the error
			all, err = pgx.CollectRows(rows, pgx.RowToStructByPos[Offset])
		}
		return err
	})
	return all, err
}
