package catalog

import (
	"context"
	_ "embed" // for the query
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/logical"
)

//go:embed consumers.sql
var consumersSQL string

// Kind says where a consumer's rows go.
type Kind string

// The kinds, as the view pgrank.status shows them.
const (
	Index Kind = "index" // into side tables
	Cache Kind = "cache" // into Redis
	Any   Kind = ""      // for [Find]
)

// State says whether a consumer answers, and whether it is being kept current.
type State string

// The states, as the view pgrank.status shows them.
const (
	Pending  State = "pending"  // waits for its first build
	Building State = "building" // gives no answers yet
	Ready    State = "ready"
	Stale    State = "stale"  // answers from its last good state while it is repaired
	Failed   State = "failed" // gives no answers, and is tried again now and then
)

// Consumer is a cache or one version of an index, as the catalog recorded it at one moment.
type Consumer struct {
	ID      string // its key in the catalog, which is its name unless it is a later version of an index
	Name    string
	Kind    Kind
	Table   string // the last known name of its first table, qualified and quoted
	Capture string // wal, xmin, or column: and a name
	State   State
	Error   string // why it is stale or failed, or its fill was put off

	Version  int    // from 1
	Format   int    // the storage format of an index's tables
	Replaces string // the ID of the version that is in service; empty if that is this one
	// Replacement is the state of the version that is to replace this one, and empty if there is none.
	Replacement      State
	ReplacementError string
	NamesObjects     bool // its definition names types, functions or collations that users made

	Position logical.LSN // all that committed before it is applied, but for a polled table's deletes
	Poll     []byte      // where the next poll starts, as JSON; nil unless polled and built
	Offset   string      // the position of either kind, as the view pgrank.offsets shows it
	Writer   string      // the token of the latest claim; empty if that was taken away

	// The latest transaction that was streamed before the position, or zeros. A source that streams
	// that stretch again and lacks it has been restored.
	LastCommit   logical.LSN
	LastCommitAt time.Time

	// These are by the source's clock, and zero if there is none.
	CurrentAsOf    time.Time
	FilledAsOf     time.Time // the snapshot of the latest build or repair
	ReconciledAsOf time.Time // the start of the latest comparison whose findings were repaired
	WantedAsOf     time.Time // see [Consumer.Want]
	PostponedAsOf  time.Time // see [Claim.Postpone]

	// What the rows were read from. When the source stops matching, they need a repair.
	Lineage string
	Facts   Facts

	Inputs     []Input
	Views      []View
	Query      bool     // it is an index on a query, which has a copy of each input
	Recomputes bool     // some change makes it run the whole of that query
	Relations  []byte   // what the names in that query stand for, as JSON; nil for none
	OwnKey     bool     // the definition has chosen a unique index of its one table for the key
	GroupBy    []string // the names of the key; empty unless its entries are groups or a query's rows
}

// String names the consumer for a message, as in: index "board".
func (c Consumer) String() string { return fmt.Sprintf("%s %q", c.Kind, c.Name) }

// Polled reports whether changes are found by polling, and not in the WAL.
func (c Consumer) Polled() bool { return c.Capture != "wal" }

// Function returns the qualified name of one of the functions that a version of an index has to itself.
func (c Consumer) Function(name string) string {
	prefix := fmt.Sprintf("v%d__", c.Version)
	if c.Format == 1 {
		prefix = "_"
	}
	return pgx.Identifier{c.Name, prefix + name}.Sanitize()
}

// InputFunction is [Consumer.Function] for those that each input has.
func (c Consumer) InputFunction(in Input, name string) string {
	if in.Number > 0 {
		name = fmt.Sprintf("t%d_%s", in.Number, name)
	}
	return c.Function(name)
}

// TableOIDs returns those of its inputs.
func (c Consumer) TableOIDs() (oids []uint32) {
	for _, in := range c.Inputs {
		oids = append(oids, in.OID)
	}
	return oids
}

// Role is "index", "cache" or "replacement", for a log.
func (c Consumer) Role() string {
	if c.Replaces != "" {
		return "replacement"
	}
	return string(c.Kind)
}

// BeingReplaced reports whether a later version is on its way into service.
func (c Consumer) BeingReplaced() bool { return c.Replacement != "" && c.Replacement != Failed }

// WithID picks one version of one consumer.
func WithID(id string) func(Consumer) bool { return func(c Consumer) bool { return c.ID == id } }

// Named picks every version of the consumer that has a name.
func Named(name string) func(Consumer) bool { return func(c Consumer) bool { return c.Name == name } }

// Answers reports whether readers get answers from it.
func (c Consumer) Answers() bool { return c.State == Ready || c.State == Stale }

// List returns the consumers that are in service, in order of name. The schema pgrank must be installed.
func List(ctx context.Context, target *pgx.Conn) ([]Consumer, error) {
	all, err := ListVersions(ctx, target)
	return slices.DeleteFunc(all, func(c Consumer) bool { return c.Replaces != "" }), err
}

// ListVersions is [List] with the replacements too.
func ListVersions(ctx context.Context, target *pgx.Conn) ([]Consumer, error) {
	rows, _ := target.Query(ctx, consumersSQL, nil, Any, nil) // CollectRows reports the error
	all, err := pgx.CollectRows(rows, pgx.RowToStructByName[Consumer])
	if err != nil {
		return nil, fmt.Errorf("list the indexes and caches: %w", err)
	}
	return all, nil
}

// Find returns the consumer that a name refers to, either as [List] gives it or as SQL would write it.
func Find(ctx context.Context, target *pgx.Conn, kind Kind, name string) (Consumer, error) {
	rows, _ := target.Query(ctx, consumersSQL, name, kind, nil) // CollectOneRow reports the error
	return pgx.CollectOneRow(rows, pgx.RowToStructByName[Consumer])
}

// byID returns a consumer that the caller has locked.
func byID(ctx context.Context, target *pgx.Conn, id string) (Consumer, error) {
	rows, _ := target.Query(ctx, consumersSQL, nil, Any, id) // CollectOneRow reports the error
	return pgx.CollectOneRow(rows, pgx.RowToStructByName[Consumer])
}

// Demote takes the consumer from its writer, whoever that is, and leaves it to be repaired: stale if
// it answers, and otherwise pending.
func (c Consumer) Demote(ctx context.Context, target *pgx.Conn, reason string) error {
	if _, err := target.Exec(ctx, `SELECT pgrank.demote($1, NULL, false, $2)`, c.ID, reason); err != nil {
		return fmt.Errorf("mark %s for repair: %w", c, err)
	}
	return nil
}

// Want asks the daemon to poll an index and reconcile it at once, unless it has done so since asOf.
func (c Consumer) Want(ctx context.Context, target *pgx.Conn, asOf time.Time) error {
	if _, err := target.Exec(ctx, `UPDATE pgrank.positions SET wanted_as_of = greatest(wanted_as_of, $2) WHERE name = $1`, c.ID, asOf); err != nil {
		return fmt.Errorf("ask for a poll of %s: %w", c, err)
	}
	return nil
}
