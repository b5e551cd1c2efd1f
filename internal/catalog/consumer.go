package catalog

import (
	"context"
	_ "embed" // for the query
	"fmt"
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

// Consumer is an index or a cache, as the catalog recorded it at one moment.
type Consumer struct {
	Name    string
	Kind    Kind
	Table   string // qualified and quoted, as it was named at creation
	Capture string // wal, xmin, or column: and a name
	State   State
	Error   string // why it is stale or failed, or its fill was put off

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
	Lineage     string
	TableOID    uint32
	Partitions  []uint32 // under whose OIDs its changes are streamed
	Fingerprint string

	Columns  []string // the source columns that make up a row of a batch
	Identity []int    // which of them make up its key
	// Generated are the other source columns in use, which the stream leaves out.
	Generated   []string
	EveryColumn bool     // it is to take in the columns that are added later too
	Stamp       string   // the source column that polls go by; empty if there is none
	GroupBy     []string // the names of the key; empty unless grouped
}

// String names the consumer for a message, as in: index "board".
func (c Consumer) String() string { return fmt.Sprintf("%s %q", c.Kind, c.Name) }

// Polled reports whether changes are found by polling, and not in the WAL.
func (c Consumer) Polled() bool { return c.Capture != "wal" }

// Named picks the consumer that has a name.
func Named(name string) func(Consumer) bool { return func(c Consumer) bool { return c.Name == name } }

// Answers reports whether readers get answers from it.
func (c Consumer) Answers() bool { return c.State == Ready || c.State == Stale }

// List returns every consumer, in order of name. The schema pgrank must be installed.
func List(ctx context.Context, target *pgx.Conn) ([]Consumer, error) {
	rows, _ := target.Query(ctx, consumersSQL, nil, Any) // CollectRows reports the error
	all, err := pgx.CollectRows(rows, pgx.RowToStructByName[Consumer])
	if err != nil {
		return nil, fmt.Errorf("list the indexes and caches: %w", err)
	}
	return all, nil
}

// Find returns the consumer that a name refers to, either as [List] gives it or as SQL would write it.
func Find(ctx context.Context, target *pgx.Conn, kind Kind, name string) (Consumer, error) {
	rows, _ := target.Query(ctx, consumersSQL, name, kind) // CollectOneRow reports the error
	return pgx.CollectOneRow(rows, pgx.RowToStructByName[Consumer])
}

// Demote takes the consumer from its writer, whoever that is, and leaves it to be repaired: stale if
// it answers, and otherwise pending.
func (c Consumer) Demote(ctx context.Context, target *pgx.Conn, reason string) error {
	if _, err := target.Exec(ctx, `SELECT pgrank.demote($1, NULL, false, $2)`, c.Name, reason); err != nil {
		return fmt.Errorf("mark %s for repair: %w", c, err)
	}
	return nil
}

// Want asks the daemon to poll an index and reconcile it at once, unless it has done so since asOf.
func (c Consumer) Want(ctx context.Context, target *pgx.Conn, asOf time.Time) error {
	if _, err := target.Exec(ctx, `UPDATE pgrank.positions SET wanted_as_of = greatest(wanted_as_of, $2) WHERE name = $1`, c.Name, asOf); err != nil {
		return fmt.Errorf("ask for a poll of %s: %w", c, err)
	}
	return nil
}
