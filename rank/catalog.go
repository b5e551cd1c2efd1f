package rank

import (
	"context"
	_ "embed" // for the query
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/logical"
)

//go:embed indexes.sql
var indexesSQL string

// State says whether an index answers, and whether it is being kept current.
type State string

// The states, as the view pgrank.status shows them.
const (
	Pending  State = "pending"  // waits for its first build
	Building State = "building" // gives no answers yet
	Ready    State = "ready"
	Stale    State = "stale"  // answers from its last good state while it is repaired
	Failed   State = "failed" // gives no answers until somebody acts
)

// Index is an index as the catalog recorded it at one moment.
type Index struct {
	Name    string
	Table   string // qualified and quoted, as it was named at creation
	Capture string // wal, xmin, or column: and a name
	State   State
	Error   string // why it is stale or failed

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
	ReconciledAsOf time.Time // the start of the latest comparison whose findings were mended
	WantedAsOf     time.Time // see [Index.Want]

	// What the entries were read from. When the source stops matching, they need a repair.
	Lineage     string
	TableOID    uint32
	Partitions  []uint32 // under whose OIDs its changes are streamed
	Fingerprint string

	Columns  []string // the source columns that make up a row of a batch
	Identity []int    // which of them make up its key
	// Generated are the other source columns in use, which the side tables compute for themselves.
	Generated []string
	Stamp     string   // the source column that polls go by; empty if there is none
	GroupBy   []string // the names of the key; empty unless grouped
}

// Polled reports whether changes are found by polling, and not in the WAL.
func (i Index) Polled() bool { return i.Capture != "wal" }

// Answers reports whether queries get answers from the index.
func (i Index) Answers() bool { return i.State == Ready || i.State == Stale }

// List returns every index, in order of name. The schema pgrank must be installed.
func List(ctx context.Context, target *pgx.Conn) ([]Index, error) {
	rows, _ := target.Query(ctx, indexesSQL, nil) // CollectRows reports the error
	indexes, err := pgx.CollectRows(rows, pgx.RowToStructByName[Index])
	if err != nil {
		return nil, fmt.Errorf("list the indexes: %w", err)
	}
	return indexes, nil
}

// Find returns the index that a name refers to, either as [List] gives it or as SQL would write it.
func Find(ctx context.Context, target *pgx.Conn, name string) (Index, error) {
	rows, _ := target.Query(ctx, indexesSQL, name) // CollectOneRow reports the error
	return pgx.CollectOneRow(rows, pgx.RowToStructByName[Index])
}

// Explanation is what an index keeps, and how.
type Explanation struct {
	Query string // whose answer on the source the index equals
	// Upkeep says how the groups follow a change: "incremental", or "recompute" from all their rows.
	// It is empty if the index is not grouped.
	Upkeep string
}

// Explain returns what the index keeps, and how.
func (i Index) Explain(ctx context.Context, target *pgx.Conn) (Explanation, error) {
	const query = `SELECT pgrank.defining_query(i), coalesce(pgrank.upkeep(i.layout), '') FROM pgrank.indexes i WHERE i.name = $1`

	var e Explanation
	err := target.QueryRow(ctx, query, i.Name).Scan(&e.Query, &e.Upkeep)
	return e, err
}

// Demote takes the index from its writer, whoever that is, and leaves it to be repaired: stale if
// it answers, and otherwise pending.
func (i Index) Demote(ctx context.Context, target *pgx.Conn, reason string) error {
	if _, err := target.Exec(ctx, `SELECT pgrank.demote($1, NULL, false, $2)`, i.Name, reason); err != nil {
		return fmt.Errorf("mark index %q for repair: %w", i.Name, err)
	}
	return nil
}

// Want asks the daemon to poll the index and reconcile it at once, unless it has done so since asOf.
func (i Index) Want(ctx context.Context, target *pgx.Conn, asOf time.Time) error {
	if _, err := target.Exec(ctx, `UPDATE pgrank.positions SET wanted_as_of = greatest(wanted_as_of, $2) WHERE name = $1`, i.Name, asOf); err != nil {
		return fmt.Errorf("ask for a poll of index %q: %w", i.Name, err)
	}
	return nil
}
