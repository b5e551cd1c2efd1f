package sql

import (
	"crypto/sha256"
	_ "embed" // for the checksums
	"fmt"
	"io/fs"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"text/template"
)

// A release is the embedded SQL, with fields named as the files under installer/ use them.
type release struct {
	Version  int
	Checksum string // of all the files

	Describe, Relations string

	Migrations, Functions, Templates []file

	AsExtension bool
}

type file struct {
	Number int    // its place among its kind, from 1; for a migration, the version that it came with
	Name   string // its path within its kind's directory, without .sql
	Text   string
}

// checksums has a line for each version of the SQL, in order. A test asks for another line whenever the
// SQL changes, so an installer can always tell a newer schema from an older one.
//
//go:embed checksums.txt
var checksums string

// Relations is a query for the source, which finds the tables and views that some names stand for. The file
// documents its parameters.
//
//go:embed source/relations.sql
var Relations string

// Version returns the version of the SQL that [Install] installs. It rises with every change.
func Version() int { return len(strings.Fields(checksums)) }

var current = sync.OnceValue(func() release { return embedded(Version()) })

// needs matches the two lines in which a fragment says what it takes from the scope, and which
// variables and aliases it expects in the SQL around it. They are not installed.
var needs = regexp.MustCompile(`(?m)^-- Needs in scope: (.+)\n-- Needs in SQL: (.+)\n`)

func embedded(version int) release {
	r := release{
		Version: version, Describe: Describe, Relations: Relations,
		Migrations: read("migrations/*.sql"), Functions: read("functions/*.sql"), Templates: read("templates/*/*.sql"),
	}
	for i, migration := range r.Migrations {
		r.Migrations[i].Number, _ = strconv.Atoi(migration.Name[:4]) // a test checks the names
	}
	for i, t := range r.Templates {
		r.Templates[i].Text = needs.ReplaceAllString(t.Text, "")
	}
	r.Checksum = fmt.Sprintf("%.8x", sha256.Sum256([]byte(r.render("install.sql"))))
	return r
}

// Release names the release, and is the extension's version.
func (r release) Release() string { return fmt.Sprintf("%d.%s", r.Version, r.Checksum) }

// Script returns one statement that does what [Install] does.
func Script() string { return current().render("install.sql") }

// Extension returns the files that CREATE EXTENSION pgrank reads, by name.
//
// The script upgrades any older release, but PostgreSQL wants a path from each. So every release
// leaves an empty step to the version "any", and has one from there.
func Extension() map[string]string {
	r := current()
	r.AsExtension = true
	script := r.render("install.sql")
	return map[string]string{
		"pgrank.control":                       r.render("pgrank.control"),
		"pgrank--" + r.Release() + ".sql":      script,
		"pgrank--any--" + r.Release() + ".sql": script,
		"pgrank--" + r.Release() + "--any.sql": "",
	}
}

func (r release) render(name string) string {
	var text strings.Builder
	if err := template.Must(template.ParseFS(files, "installer/"+name)).Execute(&text, r); err != nil {
		panic(err) // all that goes into it is embedded
	}
	return text.String()
}

// read returns the embedded files that match a pattern, by name. Neither step can fail on an embed.FS.
func read(pattern string) []file {
	paths, _ := fs.Glob(files, pattern)
	found := make([]file, len(paths))
	for i, path := range paths {
		text, _ := files.ReadFile(path)
		_, name, _ := strings.Cut(strings.TrimSuffix(path, ".sql"), "/")
		found[i] = file{i + 1, name, string(text)}
	}
	return found
}
