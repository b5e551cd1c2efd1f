package rank

import (
	"context"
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
	Table   string // qualified and quoted
	Capture string // wal, xmin, or column: and a name
	State   State
	Error   string // why it is stale or failed, or why its build was put off

	// Replacement is the state of the version that is being built to replace an index, and empty if there is none.
	Replacement      State
	ReplacementError string // why that version failed

	Position    string    // how far it has read, as the view pgrank.offsets shows it; empty before its build
	CurrentAsOf time.Time // by the source's clock; zero before its build
}

func infoOf(c catalog.Consumer) Info {
	return Info{
		Name: c.Name, Kind: Kind(c.Kind), Table: c.Table, Capture: c.Capture, State: State(c.State), Error: c.Error,
		Replacement: State(c.Replacement), ReplacementError: c.ReplacementError,
		Position: c.Offset, CurrentAsOf: c.CurrentAsOf,
	}
}

// List returns the indexes and the caches in order of name, or none if pgrank is not installed. It needs only the target.
func (c *Client) List(ctx context.Context) (all []Info, err error) {
	err = c.manager.WithTarget(ctx, func(s *manage.Session) error {
		consumers, err := s.Consumers(ctx)
		for _, consumer := range consumers {
			all = append(all, infoOf(consumer))
		}
		return err
	})
	return all, err
}

// Details is all that is known of one index.
type Details struct {
	Info
	Explanation
	// FailingRow is nil unless one source row is known to have made the index fail. It is the table's data,
	// so keep it out of logs.
	FailingRow *RowKey
}

// A RowKey identifies a row of a source table.
type RowKey struct {
	Columns []string
	Values  []string // as PostgreSQL prints them
}

// Show describes one index. It needs only the target, and can fail with [ErrNotInstalled] or [ErrNotFound].
func (c *Client) Show(ctx context.Context, name string) (d Details, err error) {
	err = c.manager.WithConsumer(ctx, catalog.Index, name, func(s *manage.Session, index catalog.Consumer) (err error) {
		d.Info = infoOf(index)
		if d.Explanation, err = Explain(ctx, s.Target, index.Name); err == nil && s.Installed.Current() {
			d.FailingRow, err = failingRow(ctx, s.Target, index)
		}
		return err
	})
	return d, err
}

func failingRow(ctx context.Context, target *pgx.Conn, index catalog.Consumer) (*RowKey, error) {
	key, err := index.FailingRow(ctx, target)
	if key == nil {
		return nil, err
	}
	return &RowKey{Columns: index.Inputs[key.Input].KeyColumns(), Values: key.Values}, nil
}
