package preflight

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/sql"
)

// A daemon has one slot for its stream, and a temporary one while it builds or repairs an index.
const slotsNeeded = 2

// Replication checks that the source can be followed by logical replication.
func Replication(ctx context.Context, address database.Address, source *pgx.Conn, installed sql.Installation) ([]Check, error) {
	f, err := gather(ctx, source, installed)
	if err != nil {
		return nil, err
	}
	checks := []Check{
		f.version("source"),
		f.writable("source"),
		Judge("wal_level", f.WALLevel == "logical", Problem,
			fmt.Sprintf("wal_level is %q on the source", f.WALLevel),
			"Run ALTER SYSTEM SET wal_level = logical and restart it, or create the index with --capture xmin."),
		f.publishes(installed),
		room("max_replication_slots", f.MaxSlots, f.OtherSlots),
		room("max_wal_senders", f.MaxSenders, f.OtherSenders),
		asynchronous(f.SynchronousStandbys, address),
		Judge("max_slot_wal_keep_size", f.WALKeepSize != "-1", Warning,
			"the WAL kept while the daemon is stopped is "+either(f.WALKeepSize == "-1", "unlimited, and could fill the source's disk", "limited to "+f.WALKeepSize),
			"Run ALTER SYSTEM SET max_slot_wal_keep_size = '10GB' (or what the disk can spare), and SELECT pg_reload_conf()."),
	}
	if f.WALLevel == "minimal" || f.MaxSenders-f.OtherSenders < 1 {
		return checks, nil // the server takes no replication connection, for a reason already given
	}

	conn, err := address.Replicate(ctx)
	switch {
	case err == nil:
		conn.Close()
		return append(checks, Check{Name: "replication right", Status: OK, Detail: "role " + f.Role + " may replicate"}), nil
	case database.Refused(err):
		return append(checks, judgeRight("replication right", false, database.OneLine(err),
			"ALTER ROLE "+f.Role+" REPLICATION", "grant it your provider's replication role")), nil
	}
	return nil, err
}

// SpareSlots returns how many temporary slots the installation can stream at once, beside its main one.
func SpareSlots(ctx context.Context, source *pgx.Conn, installed sql.Installation) (int, error) {
	f, err := gather(ctx, source, installed)
	return min(f.MaxSlots-f.OtherSlots, f.MaxSenders-f.OtherSenders) - 1, err
}

const orAdministrator = `have an administrator publish the tables and run "replicator slot create --publication NAME"`

func (f facts) publishes(installed sql.Installation) Check {
	name := pgx.Identifier{installed.Publication()}.Sanitize()
	switch {
	case installed.GivenPublication != "":
		return Judge("publication", f.HasPublication, Problem,
			"publication "+name+either(f.HasPublication, " is an administrator's", " does not exist on the source"),
			"Have an administrator run CREATE PUBLICATION "+name+", and then run \"replicator check --table\" for what to add to it.")
	case f.OthersPublication:
		return judgeRight("publication", false, "role "+f.Role+" does not own publication "+name, "ALTER PUBLICATION "+name+" OWNER TO "+f.Role, "")
	}
	return f.creates("source", "a publication", f.HasPublication, orAdministrator)
}

func room(setting string, limit, used int) Check {
	return Judge(setting, limit-used >= slotsNeeded, Problem,
		fmt.Sprintf("%s is %d on the source, of which others use %d and pgrank needs %d", setting, limit, used, slotsNeeded),
		fmt.Sprintf("Run ALTER SYSTEM SET %s = %d, and restart it.", setting, used+slotsNeeded))
}

// Asynchronous fails with [Problems] if the source would make its commits wait for the daemon. That
// takes only a reload, so it can happen while a daemon runs.
func Asynchronous(ctx context.Context, address database.Address, source *pgx.Conn) error {
	var standbys string
	if err := source.QueryRow(ctx, `SHOW synchronous_standby_names`).Scan(&standbys); err != nil {
		return fmt.Errorf("read the server's settings: %w", err)
	}
	return Require([]Check{asynchronous(standbys, address)})
}

func asynchronous(standbys string, address database.Address) Check {
	named := namesStandby(standbys, address.ApplicationName())
	return Judge("synchronous_standby_names", !named, Problem,
		"synchronous_standby_names "+either(named, "would count", "does not count")+" the replicator as a standby that commits wait for",
		"List the real standbys there by name, with no *, and none named "+address.ApplicationName()+".")
}

var standbyName = regexp.MustCompile(`"(?:[^"]|"")*"|[^\s,()"]+`)

// namesStandby reports whether a value of synchronous_standby_names matches an application.
func namesStandby(setting, application string) bool {
	for _, name := range standbyName.FindAllString(setting, -1) {
		name = strings.ReplaceAll(strings.Trim(name, `"`), `""`, `"`)
		if name == "*" || strings.EqualFold(name, application) {
			return true
		}
	}
	return false
}
