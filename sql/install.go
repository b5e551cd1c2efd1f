// Package sql holds pgrank's SQL and installs it in a target database.
//
// The files under migrations/ change tables and run once each, in order. Those under functions/
// and templates/ have one current form, which is installed again whenever it differs; each index's
// own functions and views are then rendered afresh from the templates. One script, under
// installer/, does all this for the binary, for psql and for CREATE EXTENSION.
//
// If a user's object calls a function that gains an argument, the old signature stays, under a name
// such as pgrank._wait_for_2.
package sql

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgrank/pgrank/internal/failure"
)

//go:embed installer migrations functions templates
var files embed.FS

// Describe is a query for the source: $1 is a table's OID, and the result is the JSON that an
// index is defined from.
//
//go:embed source/describe.sql
var Describe string

// Fingerprint is a query for the source, which gives the digest of a table that version 1 stored. The
// file documents its parameters.
//
//go:embed source/fingerprint.sql
var Fingerprint string

const lockNotAvailable = "55P03"

// ErrNewer says that a newer release installed the schema pgrank.
var ErrNewer = failure.Fail.New("the schema pgrank was installed by a newer release.\nUse that release's replicator")

// Installation is the schema pgrank in one target. It is the zero value where there is none.
type Installation struct {
	Version int
	// Slot names its slot and its own publication, on the source. After CREATE EXTENSION or a
	// schema-only restore, it is empty until the first use.
	Slot string
	// Source is the database that it follows, as system identifier/name. It is empty until that is first read.
	Source string
	// GivenPublication is an administrator's, which is read instead and never altered. It is empty for none.
	GivenPublication string
	TargetIsSource   bool

	checksum string // empty unless the schema and its rows are of one release
}

// Publication returns the name of the one that is streamed.
func (i Installation) Publication() string { return cmp.Or(i.GivenPublication, i.Slot) }

// Current reports whether the schema and its rows are those of this release.
func (i Installation) Current() bool { return i.checksum == current().Checksum }

// Installed returns what is installed, or fails with [ErrNewer].
func Installed(ctx context.Context, target *pgx.Conn) (Installation, error) {
	const query = `
		SELECT greatest(r.version, i.version), coalesce(slot, ''), coalesce(source, ''), coalesce(given_publication, ''),
		       coalesce(target_is_source, true), CASE WHEN i.checksum = r.checksum THEN i.checksum ELSE '' END
		FROM pgrank.release r LEFT JOIN pgrank.installation i ON true`

	var i Installation
	var exists bool
	err := target.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_catalog.pg_views WHERE schemaname = 'pgrank' AND viewname = 'release')`).Scan(&exists)
	if err == nil && exists {
		err = target.QueryRow(ctx, query).Scan(&i.Version, &i.Slot, &i.Source, &i.GivenPublication, &i.TargetIsSource, &i.checksum)
	}
	if err != nil {
		return Installation{}, fmt.Errorf("read the version of the schema pgrank: %w", err)
	} else if i.Version > Version() {
		return Installation{}, ErrNewer
	}
	return i, nil
}

// Install brings the schema pgrank up to date within tx, creating it if need be, and records the
// indexes that were restored without their catalog. It can fail with [ErrNewer]. It refuses to upgrade
// under a daemon of an older release, and fails with SQLSTATE 55P03 if readers keep it out for ten seconds.
func Install(ctx context.Context, tx pgx.Tx) error {
	if _, err := tx.Exec(ctx, `SELECT pg_catalog.pg_advisory_xact_lock(pg_catalog.hashtext('pgrank install'), 0)`); err != nil {
		return fmt.Errorf("lock the schema pgrank: %w", err)
	}
	installed, err := Installed(ctx, tx.Conn())
	if err != nil {
		return err
	}
	statement := `SELECT pgrank.adopt_all()` // all that the script would do
	if !installed.Current() {
		statement = Script()
	}
	// The script waits only briefly for a lock. The pause lets through the readers that queued behind it.
	_, err = backoff.Retry(ctx, func() (struct{}, error) {
		err := pgx.BeginFunc(ctx, tx, func(savepoint pgx.Tx) error {
			_, err := savepoint.Exec(ctx, statement)
			return err
		})
		if refusal, ok := errors.AsType[*pgconn.PgError](err); !ok || refusal.Code != lockNotAvailable {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(time.Second)), backoff.WithMaxElapsedTime(10*time.Second))
	if err != nil {
		return fmt.Errorf("install the schema pgrank: %w", err)
	}
	return nil
}

// Adopt records the indexes that were restored without their catalog, if there are any and the target is
// no standby, and returns what is then installed. It can fail with [ErrNewer].
func Adopt(ctx context.Context, target *pgx.Conn) (Installation, error) {
	installed, err := Installed(ctx, target)
	if err != nil || installed.Version == 0 {
		return installed, err
	}
	view := "pgrank.unrecorded"
	if installed.Version < 4 { // which added that view
		view = "pgrank.restored"
	}
	var restored bool
	err = target.QueryRow(ctx, `SELECT EXISTS (SELECT FROM `+view+`) AND NOT pg_catalog.pg_is_in_recovery()`).Scan(&restored)
	if err != nil || !restored {
		return installed, err
	}
	if _, err := target.Exec(ctx, `SELECT pgrank.adopt_all()`); err != nil {
		return Installation{}, fmt.Errorf("record the restored indexes: %w", err)
	}
	return Installed(ctx, target)
}
