package tests

import (
	"context"
	"errors"
	"maps"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pgrank/pgrank/internal/throwaway/pgtemp"
)

// patience bounds every wait. Only a failing test uses it up.
const patience = 60 * time.Second

// Values must print alike on both servers, whatever defaults a test gives a database.
var sessionSettings = map[string]string{
	"application_name": "tests", "TimeZone": "UTC", "DateStyle": "ISO, MDY", "IntervalStyle": "postgres",
	"extra_float_digits": "1", "bytea_output": "hex", "search_path": "public", "statement_timeout": "2min",
	"default_transaction_isolation": "read committed", "jit": "off", "client_encoding": "UTF8",
}

// database is a test's way into one database. Its methods fail the test on any error, so they
// belong to the test's own goroutine; others use the pool.
type database struct {
	t      *testing.T
	server *pgtemp.Server
	name   string
	url    string
	pool   *pgxpool.Pool
}

// newDatabase creates a database. Options follow its name in CREATE DATABASE.
func newDatabase(t *testing.T, server *pgtemp.Server, options string) *database {
	t.Helper()
	address, err := server.CreateDatabase(t.Context(), options)
	must(t, err)
	return openDatabase(t, server, address)
}

func openDatabase(t *testing.T, server *pgtemp.Server, address string) *database {
	t.Helper()
	config, err := pgxpool.ParseConfig(address)
	must(t, err)
	maps.Copy(config.ConnConfig.RuntimeParams, sessionSettings)
	config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeDescribeExec // tests alter tables
	config.MaxConns = 8
	pool, err := pgxpool.NewWithConfig(context.Background(), config)
	must(t, err)
	t.Cleanup(pool.Close)
	return &database{t, server, config.ConnConfig.Database, address, pool}
}

// as returns the same database as another role sees it.
func (d *database) as(role string) *database {
	d.t.Helper()
	address, err := url.Parse(d.url)
	must(d.t, err)
	address.User = url.User(role)
	return openDatabase(d.t, d.server, address.String())
}

// connect opens a session of its own, which is closed when the test ends.
func (d *database) connect() *pgx.Conn {
	d.t.Helper()
	conn, err := pgx.ConnectConfig(d.t.Context(), d.pool.Config().ConnConfig)
	must(d.t, err)
	d.t.Cleanup(func() { conn.Close(context.Background()) })
	return conn
}

// exec runs a statement or, if there are no arguments, a script.
func (d *database) exec(sql string, args ...any) {
	d.t.Helper()
	if _, err := d.pool.Exec(d.t.Context(), sql, args...); err != nil {
		d.t.Fatalf("%s\n%.2000s", explain(err), sql)
	}
}

// refuses runs a statement that must fail with a SQLSTATE, and returns its message and hint.
func (d *database) refuses(sqlstate, sql string, args ...any) string {
	d.t.Helper()
	_, err := d.pool.Exec(d.t.Context(), sql, args...)
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	if !ok || refusal.Code != sqlstate {
		d.t.Fatalf("%s\ngot %v, want SQLSTATE %s", sql, err, sqlstate)
	}
	return refusal.Message + "\n" + refusal.Hint
}

// value returns the only value of a query's first row.
func value[T any](d *database, sql string, args ...any) T {
	d.t.Helper()
	var v T
	if err := d.pool.QueryRow(d.t.Context(), sql, args...).Scan(&v); err != nil {
		d.t.Fatalf("%s\n%.2000s", explain(err), sql)
	}
	return v
}

// row holds each value as a SQL literal: NULL, or its text in quotes.
type row []string

func (r row) String() string { return strings.Join(r, ", ") }

// rows returns a query's rows, exactly as the server prints them.
func (d *database) rows(sql string) []row {
	d.t.Helper()
	result, err := d.pool.Query(d.t.Context(), sql, pgx.QueryExecModeSimpleProtocol)
	must(d.t, err)
	rows, err := pgx.CollectRows(result, func(r pgx.CollectableRow) (row, error) {
		literals := make(row, len(r.RawValues()))
		for i, text := range r.RawValues() {
			if literals[i] = "NULL"; text != nil {
				literals[i] = literal(string(text))
			}
		}
		return literals, nil
	})
	if err != nil {
		d.t.Fatalf("%s\n%.2000s", explain(err), sql)
	}
	return rows
}

// version returns the server's major version.
func (d *database) version() int {
	d.t.Helper()
	return value[int](d, `SELECT current_setting('server_version_num')::int / 10000`)
}

// waitUntil waits for a SQL condition to hold.
func (d *database) waitUntil(condition string, args ...any) {
	d.t.Helper()
	eventually(d.t, condition, func() bool { return value[bool](d, "SELECT ("+condition+") IS TRUE", args...) })
}

// eventually waits for something that can only be polled.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(min(time.Since(start)/8+time.Millisecond, 50*time.Millisecond)) {
		if time.Since(start) > patience {
			t.Fatalf("gave up waiting for: %s", what)
		}
	}
}

func explain(err error) string {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return strings.TrimSpace(strings.Join([]string{err.Error(), refusal.Detail, refusal.Where}, "\n"))
	}
	return err.Error()
}

func literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

func identifier(name string) string { return pgx.Identifier{name}.Sanitize() }

// sqlstateOf returns the SQLSTATE of a server's error, and "" for any other.
func sqlstateOf(err error) string {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refusal.Code
	}
	return ""
}
