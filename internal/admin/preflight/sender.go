package preflight

import (
	"context"
	"crypto/rand"
	_ "embed" // for the query
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/database"
)

//go:embed standbys.sql
var standbysSQL string

// Standbys warns if the source holds the stream back for a standby that is away. There is no check
// unless synchronized_standby_slots lists one.
func Standbys(ctx context.Context, source *pgx.Conn) ([]Check, error) {
	var away []string
	if err := source.QueryRow(ctx, standbysSQL).Scan(&away); errors.Is(err, pgx.ErrNoRows) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("look for the synchronized standbys: %w", err)
	}
	return []Check{Judge("synchronized_standby_slots", len(away) == 0, Warning,
		either(len(away) == 0, "every slot in synchronized_standby_slots is active",
			"no change is streamed while synchronized_standby_slots lists "+strings.Join(away, ", and ")),
		"Start that standby, or take its slot out of synchronized_standby_slots and run SELECT pg_reload_conf().")}, nil
}

// Plugin checks that the role may use pgoutput, on a source that has passed [Replication]. There is no
// check unless the source has the setting output_plugin_libraries.
func Plugin(ctx context.Context, address database.Address, source *pgx.Conn) ([]Check, error) {
	const setting = "output_plugin_libraries"

	var restricts bool
	err := source.QueryRow(ctx, `SELECT current_setting($1, true) IS NOT NULL`, setting).Scan(&restricts)
	if hidden := database.SQLState(err) == database.InsufficientPrivilege; err != nil && !hidden {
		return nil, fmt.Errorf("read the server's settings: %w", err)
	} else if !restricts && !hidden {
		return nil, nil
	}

	conn, err := address.Replicate(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	err = conn.TryPlugin(ctx, "pgrank_check_"+strings.ToLower(rand.Text()[:8]))
	if database.SQLState(err) == database.ConfigurationLimitExceeded {
		return nil, nil // a build has the last free slot
	} else if err != nil && database.SQLState(err) != database.InsufficientPrivilege {
		return nil, err
	}
	return []Check{Judge(setting, err == nil, Problem,
		setting+either(err == nil, " lists", " does not list")+" pgoutput on the source",
		"Add pgoutput to "+setting+", keeping the libraries that it lists, and run SELECT pg_reload_conf().")}, nil
}
