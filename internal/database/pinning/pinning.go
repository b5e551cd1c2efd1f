// Package pinning gives a session its settings as it starts, and refuses a session that lacks them.
//
// It never sends SET, which a pooler would pass on to the application's sessions.
package pinning

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgrank/pgrank/internal/failure"
)

// A LostError says that a setting did not reach the server.
type LostError struct {
	Name, Want, Got string
}

func (e *LostError) Error() string {
	return fmt.Sprintf("the setting %s is %q, though pgrank asked for %q: a pooler or a proxy drops startup parameters.\n"+
		`Use a direct connection to PostgreSQL, or a proxy that forwards the parameter "options"`, e.Name, e.Got, e.Want)
}

// Is gives the error its class.
func (e *LostError) Is(target error) bool { return target == failure.Fail }

// The server splits the parameter "options" at every space that has no backslash before it.
var escaper = strings.NewReplacer(`\`, `\\`, " ", `\ `, "\t", "\\\t", "\n", "\\\n", "\r", "\\\r", "\v", "\\\v", "\f", "\\\f")

// Pin makes the settings override those of config, the role and the database. Names are in lower
// case, and values are as SHOW prints them.
//
// Connecting then fails with a [*LostError] if one did not arrive, before config.AfterConnect runs.
func Pin(config *pgconn.Config, settings map[string]string) {
	// Each setting travels twice. Some proxies forward only "options". Where a parameter of the
	// setting's own name arrives, it overrides "options".
	maps.DeleteFunc(config.RuntimeParams, func(name, _ string) bool {
		_, pinned := settings[strings.ToLower(name)]
		return pinned
	})
	maps.Copy(config.RuntimeParams, settings)
	options := config.RuntimeParams["options"]
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		options += " -c " + name + "=" + escaper.Replace(settings[name])
	}
	config.RuntimeParams["options"] = strings.TrimPrefix(options, " ")

	First(config, func(ctx context.Context, conn *pgconn.PgConn) error { return readBack(ctx, conn, settings) })
}

// First has a step run on each new connection, before what config.AfterConnect already does.
func First(config *pgconn.Config, step pgconn.AfterConnectFunc) {
	rest := config.AfterConnect
	config.AfterConnect = func(ctx context.Context, conn *pgconn.PgConn) error {
		if err := step(ctx, conn); err != nil || rest == nil {
			return err
		}
		return rest(ctx, conn)
	}
}

func readBack(ctx context.Context, conn *pgconn.PgConn, settings map[string]string) error {
	// A replication connection takes no parameters.
	const query = `SELECT name, pg_catalog.current_setting(name) FROM pg_catalog.unnest('{%s}'::pg_catalog.text[]) name`

	results, err := conn.Exec(ctx, fmt.Sprintf(query, strings.Join(slices.Sorted(maps.Keys(settings)), ","))).ReadAll()
	if err != nil {
		return fmt.Errorf("read the session's settings: %w", err)
	}
	for _, row := range results[0].Rows {
		name, got := string(row[0]), string(row[1])
		// On a Unix socket, the settings of TCP always read as zero.
		if !strings.EqualFold(got, settings[name]) && !strings.HasPrefix(name, "tcp_") {
			return &LostError{Name: name, Want: settings[name], Got: got}
		}
	}
	return nil
}
