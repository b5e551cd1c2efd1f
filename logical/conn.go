package logical

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgconn/ctxwatch"

	"github.com/pgrank/pgrank/internal/database/pinning"
)

// LSN is a position in the write-ahead log. Zero is no position.
type LSN = pglogrepl.LSN

// partingTimeout bounds the wait for a server to act on a cancellation or a
// farewell.
const partingTimeout = 2 * time.Second

// SQLSTATE codes, named as in PostgreSQL's errcodes.txt.
const (
	protocolViolation = "08P01"
	syntaxError       = "42601"
	undefinedObject   = "42704"
	objectInUse       = "55006"
	lockNotAvailable  = "55P03"
)

// sessionSettings override those of the caller, the role and the database.
var sessionSettings = map[string]string{
	// A server that is busy decoding reads our status, and answers it, once half
	// of this has passed. That must be well within silenceLimit.
	"wal_sender_timeout": "30s",
	// Creating a slot waits on the lock of each open write transaction. Nobody
	// queues behind that wait.
	"lock_timeout": "0",
	// An exported snapshot is a transaction that sits idle.
	"idle_in_transaction_session_timeout": "0",
}

// Conn is a replication connection. It is not safe for concurrent use, except
// for [Conn.PID].
type Conn struct {
	pg       *pgconn.PgConn
	silence  time.Duration // how long a stream waits for a byte
	tolerant bool          // of stray bytes
}

// Connect opens a replication connection to the database in config, which it
// does not modify. Settings that shape the text of values, such as DateStyle,
// are the caller's to pin in config.RuntimeParams. Some proxies forward them
// only within the parameter "options".
func Connect(ctx context.Context, config *pgconn.Config) (*Conn, error) {
	config = config.Copy()
	config.RuntimeParams["replication"] = "database"
	pinning.Pin(config, sessionSettings)
	// A pooler is recognised before anything can change its session.
	pinning.First(config, func(ctx context.Context, pg *pgconn.PgConn) error {
		_, err := (&Conn{pg: pg}).IdentifySystem(ctx)
		return err
	})
	// A server that waits to create a slot does not notice a closed socket, so
	// have it cancel the command, and wait until it has.
	config.BuildContextWatcherHandler = func(pg *pgconn.PgConn) ctxwatch.Handler {
		return &pgconn.CancelRequestContextWatcherHandler{Conn: pg, DeadlineDelay: partingTimeout}
	}
	config.DialFunc = gathering(config.DialFunc)

	pg, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return nil, connectError(err)
	}
	return &Conn{pg: pg, silence: silenceLimit}, nil
}

// connectError recognises a pooler, which either rejects our startup parameters
// or drops them, leaving a session that takes replication commands for bad SQL.
func connectError(err error) error {
	if code := sqlState(err); code == protocolViolation || code == syntaxError {
		return fmt.Errorf("replication needs a direct connection to PostgreSQL, and this address looks like a pooler: %w", err)
	}
	if lost, ok := errors.AsType[*pinning.LostError](err); ok {
		err = lost
	}
	return fmt.Errorf("connect for replication: %w", err)
}

// Close ends the session, and with it any temporary slot and snapshot. It is
// safe to repeat, and does nothing after [Conn.Start].
func (c *Conn) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), partingTimeout)
	defer cancel()
	_ = c.pg.Close(ctx) // the socket is closed whatever the outcome
}

// PID returns the ID of the server process, for [Blockers].
func (c *Conn) PID() uint32 { return c.pg.PID() }

func (c *Conn) majorVersion() (major int) {
	_, _ = fmt.Sscanf(c.pg.ParameterStatus("server_version"), "%d", &major) // every server's starts with it
	return major
}

// System says whose log a connection reads. Positions from different systems or
// timelines cannot be compared.
type System struct {
	ID       string // chosen by initdb, and shared by physical copies
	Timeline int32
	Database string
}

// IdentifySystem asks the server who it is.
func (c *Conn) IdentifySystem(ctx context.Context) (System, error) {
	r, err := pglogrepl.IdentifySystem(ctx, c.pg)
	if err != nil {
		return System{}, fmt.Errorf("identify system: %w", causeOr(ctx, err))
	}
	return System{ID: r.SystemID, Timeline: r.Timeline, Database: r.DBName}, nil
}

// causeOr returns why ctx ended if it has, since err is then a mere symptom.
func causeOr(ctx context.Context, err error) error {
	if cause := context.Cause(ctx); cause != nil {
		return cause
	}
	return err
}

// sqlState returns "" unless err came from the server.
func sqlState(err error) string {
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok {
		return pgErr.Code
	}
	return ""
}
