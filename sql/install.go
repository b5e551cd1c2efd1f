// Package sql holds pgrank's SQL and installs it in a target database.
//
// The files under migrations/ change tables and run once each, in order. Those under functions/
// and templates/ have one current form, which is installed again whenever it differs; each index's
// own functions and views are then rendered afresh from the templates.
package sql

import (
	"cmp"
	"context"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
)

//go:embed migrations functions templates source
var files embed.FS

// Describe is a query for the source: $1 is a table's OID, and the result is the JSON that an
// index is defined from.
//
//go:embed source/describe.sql
var Describe string

// Fingerprint is a query for the source, whose result changes when an index needs a repair. The
// file documents its parameters.
//
//go:embed source/fingerprint.sql
var Fingerprint string

// ErrNewer says that a newer release installed the schema pgrank.
var ErrNewer = errors.New("the schema pgrank was installed by a newer release.\nUse that release's replicator")

// Installation is the schema pgrank in one target. It is the zero value where there is none.
type Installation struct {
	Version int
	Slot    string // the name of its slot and of its own publication, on the source
	// SlotSource is the database where those were made, as system identifier/name. It is empty until then.
	SlotSource string
	// GivenPublication is an administrator's, which is read instead and never altered. It is empty for none.
	GivenPublication string
	TargetIsSource   bool

	checksum string
}

// Publication returns the name of the one that is streamed.
func (i Installation) Publication() string { return cmp.Or(i.GivenPublication, i.Slot) }

// Installed returns what is installed, or fails with [ErrNewer].
func Installed(ctx context.Context, target *pgx.Conn) (Installation, error) {
	const query = `SELECT version, slot, coalesce(slot_source, ''), coalesce(given_publication, ''), target_is_source, checksum FROM pgrank.installation`

	var i Installation
	var exists bool
	err := target.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_catalog.pg_tables WHERE schemaname = 'pgrank' AND tablename = 'installation')`).Scan(&exists)
	if err == nil && exists {
		err = target.QueryRow(ctx, query).Scan(&i.Version, &i.Slot, &i.SlotSource, &i.GivenPublication, &i.TargetIsSource, &i.checksum)
	}
	if err != nil {
		return Installation{}, fmt.Errorf("read the version of the schema pgrank: %w", err)
	} else if i.Version > len(read("migrations/*.sql")) {
		return Installation{}, ErrNewer
	}
	return i, nil
}

// Install brings the schema pgrank up to date within tx, creating it if need be, or fails with
// [ErrNewer]. It leaves the search_path of tx at the session's default.
func Install(ctx context.Context, tx pgx.Tx) error {
	if _, err := tx.Exec(ctx, `SELECT pg_catalog.pg_advisory_xact_lock(pg_catalog.hashtext('pgrank install'), 0)`); err != nil {
		return fmt.Errorf("lock the schema pgrank: %w", err)
	}
	installed, err := Installed(ctx, tx.Conn())
	if err != nil {
		return err
	}
	migrations, functions, templates := read("migrations/*.sql"), read("functions/*.sql"), read("templates/*/*.sql")
	sum := checksum(read("*/*.sql"), templates)
	if sum == installed.checksum {
		return nil
	}

	var kept []string
	if installed.Version > 0 {
		if err := tx.QueryRow(ctx, `SELECT ARRAY(SELECT identity FROM pgrank.objects('pgrank'))`).Scan(&kept); err != nil {
			return fmt.Errorf("list the objects in the schema pgrank: %w", err)
		}
	}
	settings := []file{{"settings", `SET LOCAL search_path = pg_catalog, pg_temp; SET LOCAL client_min_messages = warning`}}
	for _, script := range slices.Concat(settings, migrations[installed.Version:], functions) {
		if _, err := tx.Exec(ctx, script.text); err != nil {
			return fmt.Errorf("install %s: %w", script.path, err)
		}
	}
	var batch pgx.Batch
	batch.Queue(`CREATE OR REPLACE FUNCTION pgrank.describe(oid) RETURNS jsonb
		LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET jit = off AS $describe$` + Describe + `$describe$`)
	batch.Queue(`SELECT pgrank.secure('pgrank', coalesce($1::text[], '{}'))`, kept)
	batch.Queue(`DELETE FROM pgrank.templates`)
	for _, t := range templates {
		name := strings.TrimSuffix(strings.TrimPrefix(t.path, "templates/"), ".sql")
		batch.Queue(`INSERT INTO pgrank.templates VALUES ($1, $2)`, name, t.text)
	}
	batch.Queue(`SELECT pgrank.generate(name, with_tables => false) FROM pgrank.indexes WHERE pgrank.intact(name)`)
	batch.Queue(`UPDATE pgrank.installation SET version = $1, checksum = $2`, len(migrations), sum)
	batch.Queue(`SET LOCAL search_path TO DEFAULT`)
	if err := tx.SendBatch(ctx, &batch).Close(); err != nil {
		return fmt.Errorf("install the templates: %w", err)
	}
	return nil
}

type file struct{ path, text string }

// read returns the embedded files that match a pattern, by name. Neither step can fail on an embed.FS.
func read(pattern string) []file {
	paths, _ := fs.Glob(files, pattern)
	found := make([]file, len(paths))
	for i, path := range paths {
		text, _ := files.ReadFile(path)
		found[i] = file{path, string(text)}
	}
	return found
}

func checksum(groups ...[]file) string {
	hash := sha256.New()
	for _, group := range groups {
		for _, f := range group {
			hash.Write([]byte(f.path + "\x00" + f.text + "\x00"))
		}
	}
	return hex.EncodeToString(hash.Sum(nil))
}
