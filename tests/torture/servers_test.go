package torture

import (
	"context"
	_ "embed"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/throwaway/pgtemp"
	_ "github.com/pgrank/pgrank/internal/throwaway/pgtemp/pgdocker"
	"github.com/pgrank/pgrank/internal/throwaway/proxy"
)

//go:embed sql/sessions.sql
var sessionsSQL string

var serverSettings = []string{
	// An immediate stop loses what is in the server's memory, and nothing that the kernel has been
	// given. So it makes no difference whether writes are synced, and no page is torn.
	"fsync=off",
	"full_page_writes=off",
	// This does lose commits, unless the daemon overrides it as it must.
	"synchronous_commit=off",
	// A crash that the run did not ask for must not pass for one that it did.
	"restart_after_crash=off",
	// Deep trees, which split and merge often.
	"pgrank.bucket_size=16",
	"pgrank.fanout=8",
	"jit=off",
}

// A server is the source, the target or both.
type server struct {
	*pgtemp.Server
	url  string
	link *proxy.Proxy // the daemons' only way in
	conn *pgx.Conn    // the run's own
}

func (r *run) newServer() *server {
	postgres, err := pgtemp.Start(r.ctx, serverSettings...)
	r.must(err)
	r.t.Cleanup(func() {
		if err := postgres.Close(); err != nil {
			r.t.Error(err)
		}
	})
	s := &server{Server: postgres, url: postgres.URL("postgres")}
	s.link, err = proxy.Start(s.url)
	r.must(err)
	r.t.Cleanup(s.link.Close)
	r.connect(s)
	r.t.Cleanup(func() { s.conn.Close(context.Background()) })
	return s
}

func (r *run) connect(s *server) {
	conn, err := connect(r.ctx, s.url, true)
	r.must(err)
	s.conn = conn
}

// connect opens a session whose commits outlast a crash, or need not.
func connect(ctx context.Context, url string, durable bool) (*pgx.Conn, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil {
		return nil, err
	}
	config.DefaultQueryExecMode = pgx.QueryExecModeExec // what a query means depends on the search path
	config.RuntimeParams["statement_timeout"] = "2min"
	if durable {
		config.RuntimeParams["synchronous_commit"] = "on"
	}
	return pgx.ConnectConfig(ctx, config)
}

// crash stops servers as pg_ctl stop -m immediate does, and starts them again after a while.
func (r *run) crash(downFor time.Duration, servers ...*server) {
	ctx, cancel := context.WithTimeout(r.ctx, patience)
	defer cancel()
	for _, s := range servers {
		r.must(s.Shutdown(ctx, pgtemp.Immediate))
		s.conn.Close(ctx)
	}
	r.sleep(downFor)
	for _, s := range servers {
		r.must(s.Resume(ctx))
		r.connect(s)
	}
}

// servers returns each server once.
func (r *run) servers() []*server {
	if r.target == r.source {
		return []*server{r.source}
	}
	return []*server{r.source, r.target}
}

// sessions says what the daemons' sessions are doing, on each server.
func (r *run) sessions() (report string) {
	for _, s := range r.servers() {
		report += value[string](r, s, sessionsSQL) + "\n"
	}
	return report
}

// exec runs a statement or, if there are no arguments, a script.
func (r *run) exec(s *server, sql string, args ...any) {
	r.t.Helper()
	_, err := s.conn.Exec(r.ctx, sql, args...)
	r.must(err)
}

// value returns the only value of a query's first row.
func value[T any](r *run, s *server, sql string, args ...any) (v T) {
	r.t.Helper()
	r.must(s.conn.QueryRow(r.ctx, sql, args...).Scan(&v))
	return v
}

func (r *run) holds(s *server, query string, args ...any) bool {
	r.t.Helper()
	return value[bool](r, s, query, args...)
}

// inSchema runs a query whose names are looked up in a schema first.
func inSchema[T any](ctx context.Context, conn *pgx.Conn, schema, query string, argument int, scan pgx.RowToFunc[T]) ([]T, error) {
	if _, err := conn.Exec(ctx, `SELECT set_config('search_path', $1 || ', public', false)`, schema); err != nil {
		return nil, err
	}
	rows, err := conn.Query(ctx, query, argument)
	if err != nil {
		return nil, err
	}
	return pgx.CollectRows(rows, scan)
}
