// Package database opens connections that behave the same whatever the role, the database or the
// environment has set, and that print values in a form that any other server reads back exactly.
package database

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgrank/pgrank/internal/database/pinning"
	"github.com/pgrank/pgrank/logical"
)

const (
	connectTimeout = 10 * time.Second
	closeTimeout   = 2 * time.Second
)

// pinned settings are those of every connection, written as SHOW prints them.
var pinned = map[string]string{
	"search_path":                 "pg_catalog, pg_temp",
	"client_encoding":             "UTF8",
	"datestyle":                   "ISO, YMD",
	"intervalstyle":               "postgres",
	"timezone":                    "UTC",
	"extra_float_digits":          "3",
	"bytea_output":                "hex",
	"lc_monetary":                 "C",
	"xmloption":                   "content",
	"array_nulls":                 "on",
	"standard_conforming_strings": "on",
	"quote_all_identifiers":       "off",
	"transform_null_equals":       "off",
	"client_min_messages":         "warning",
	"row_security":                "off", // makes hidden rows an error
	"jit":                         "off",

	"default_transaction_isolation":       "read committed",
	"statement_timeout":                   "0",
	"lock_timeout":                        "0",
	"idle_in_transaction_session_timeout": "0",
	"idle_session_timeout":                "0",

	// The server frees our locks within a minute of our machine vanishing.
	"tcp_keepalives_idle":     "30",
	"tcp_keepalives_interval": "10",
	"tcp_keepalives_count":    "3",
}

// pinRest sets what depends on the server: its version, and how durable its commits already are.
const pinRest = `
	SELECT pg_catalog.set_config('transaction_timeout', '0', false)
	WHERE pg_catalog.current_setting('transaction_timeout', true) <> '0'
	UNION ALL
	SELECT pg_catalog.set_config('synchronous_commit', 'local', false)
	WHERE pg_catalog.current_setting('synchronous_commit') = 'off'`

// Address is the way to one database.
type Address struct {
	role   string // "source" or "target", for errors
	config *pgx.ConnConfig
}

// Parse reads a URL or a list of keywords, and fills in the rest from libpq's environment variables.
func Parse(role, connString string) (Address, error) {
	config, err := pgx.ParseConfig(nameHosts(strings.TrimSpace(connString)))
	if err != nil {
		// pgx's own text quotes the string, whose password it cannot find if it cannot parse it.
		return Address{}, fmt.Errorf("cannot read the address of the %s, or a PG* variable that completes it.\n"+
			"Write it as postgres://user:password@host:port/database, with special characters percent-encoded", role)
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectTimeout
	}
	if err := takeKeywords(&config.Config).apply(&config.Config); err != nil {
		return Address{}, fmt.Errorf("cannot use the address of the %s: %w", role, err)
	}
	config.AfterConnect = func(ctx context.Context, conn *pgconn.PgConn) error {
		return conn.Exec(ctx, pinRest).Close()
	}
	return Address{role, config}, nil
}

// ApplicationName is what the server will call our sessions.
func (a Address) ApplicationName() string { return a.config.RuntimeParams["application_name"] }

// Config returns a copy of the address as pgx has it, with no setting pinned.
func (a Address) Config() *pgconn.Config { return a.config.Config.Copy() }

// Running returns the same address, whose connections each run a statement first.
func (a Address) Running(statement string) Address {
	earlier := a.config.AfterConnect
	a.config = a.config.Copy()
	a.config.AfterConnect = func(ctx context.Context, conn *pgconn.PgConn) error {
		if err := earlier(ctx, conn); err != nil {
			return err
		}
		return conn.Exec(ctx, statement).Close()
	}
	return a
}

// Connect opens a connection, which the caller must pass to [Close].
func (a Address) Connect(ctx context.Context) (*pgx.Conn, error) {
	return a.connect(ctx, a.pin(pinned))
}

// Replicate opens a replication connection. A value in its stream may be invalid UTF-8.
func (a Address) Replicate(ctx context.Context) (*logical.Conn, error) {
	conn, err := logical.Connect(ctx, &a.pin(pinned).Config)
	if err != nil {
		return nil, err
	}
	conn.TolerateStrayBytes()
	return conn, nil
}

func (a Address) pin(settings map[string]string) *pgx.ConnConfig {
	config := a.config.Copy()
	pinning.Pin(&config.Config, settings)
	return config
}

func (a Address) connect(ctx context.Context, config *pgx.ConnConfig) (*pgx.Conn, error) {
	conn, err := pgx.ConnectConfig(ctx, config)
	if lost, ok := errors.AsType[*pinning.LostError](err); ok {
		err = lost
	} else if SQLState(err) == protocolViolation {
		err = fmt.Errorf("this address looks like a pooler, and pgrank needs a direct connection to PostgreSQL: %w", err)
	}
	if err != nil {
		return nil, fmt.Errorf("connect to the %s (--%[1]s): %w", a.role, err)
	}
	return conn, nil
}

// Close closes connections, even after the context that they were used in has ended.
func Close(conns ...*pgx.Conn) {
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	for _, conn := range conns {
		_ = conn.Close(ctx) // the socket is closed whatever the outcome
	}
}

// SQLState returns "" unless err came from a server.
func SQLState(err error) string {
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok {
		return pgErr.Code
	}
	return ""
}
