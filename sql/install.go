// Package sql holds pgrank's SQL and installs it in a target database.
//
// The files under migrations/ change tables and run once each, in order. Those under functions/
// and templates/ have one current form, which is installed again whenever it differs; each index's
// own functions and views are then rendered afresh from the templates.
package sql

import (
	"context"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"fmt"
	"io/fs"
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

// Install brings the schema pgrank up to date within tx, creating it if need be. It refuses a
// schema that a newer release installed.
func Install(ctx context.Context, tx pgx.Tx) error {
	if _, err := tx.Exec(ctx, `SET LOCAL search_path = pg_catalog, pg_temp; SET LOCAL client_min_messages = warning;
		SELECT pg_advisory_xact_lock(hashtext('pgrank install'), 0)`); err != nil {
		return fmt.Errorf("locking the schema pgrank: %w", err)
	}
	version, installedSum, err := installed(ctx, tx)
	if err != nil {
		return fmt.Errorf("reading the version of the schema pgrank: %w", err)
	}
	migrations := read("migrations/*.sql")
	if version > len(migrations) {
		return fmt.Errorf("the schema pgrank has version %d, but this replicator knows only up to %d.\nUse a newer replicator",
			version, len(migrations))
	}
	functions, templates := read("functions/*.sql"), read("templates/*/*.sql")
	sum := checksum(read("*/*.sql"), templates)
	if sum == installedSum {
		return nil
	}

	for _, script := range append(migrations[version:], functions...) {
		if _, err := tx.Exec(ctx, script.text); err != nil {
			return fmt.Errorf("installing %s: %w", script.path, err)
		}
	}
	var batch pgx.Batch
	batch.Queue(`CREATE OR REPLACE FUNCTION pgrank.describe(oid) RETURNS jsonb
		LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET jit = off AS $describe$` + Describe + `$describe$`)
	batch.Queue(`REVOKE ALL ON ALL ROUTINES IN SCHEMA pgrank FROM PUBLIC`)
	batch.Queue(`DELETE FROM pgrank.templates`)
	for _, t := range templates {
		name := strings.TrimSuffix(strings.TrimPrefix(t.path, "templates/"), ".sql")
		batch.Queue(`INSERT INTO pgrank.templates VALUES ($1, $2)`, name, t.text)
	}
	batch.Queue(`SELECT pgrank.generate(name, with_tables => false) FROM pgrank.indexes`)
	batch.Queue(`UPDATE pgrank.installation SET version = $1, checksum = $2`, len(migrations), sum)
	if err := tx.SendBatch(ctx, &batch).Close(); err != nil {
		return fmt.Errorf("installing the templates: %w", err)
	}
	return nil
}

// installed returns zero values where nothing is installed.
func installed(ctx context.Context, tx pgx.Tx) (version int, sum string, err error) {
	var exists bool
	if err := tx.QueryRow(ctx, `SELECT to_regclass('pgrank.installation') IS NOT NULL`).Scan(&exists); err != nil || !exists {
		return 0, "", err
	}
	err = tx.QueryRow(ctx, `SELECT version, checksum FROM pgrank.installation`).Scan(&version, &sum)
	return version, sum, err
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
