//go:build shipping

package shipping

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/pgrank/pgrank/internal/throwaway/pgtemp"
)

// postgresImage does what the entrypoint of the image postgres is documented to do.
type postgresImage struct {
	*container
	scripts     []string     // the files in /docker-entrypoint-initdb.d
	duringSetUp func() error // may be nil
}

func newPostgresImage(t *testing.T) *postgresImage {
	t.Helper()
	bin, err := pgtemp.Binaries()
	must(t, err)
	c := newContainer(t, bin)
	c.env["PGDATA"], c.env["PGHOST"] = filepath.Join(c.dir, "data"), c.dir
	return &postgresImage{container: c}
}

// enter runs a command, after setting the cluster up if there is none. The port stands for 5432.
func (p *postgresImage) enter(port string, command []string) error {
	p.env["PGPORT"] = port
	command = slices.Concat(command, []string{"-k", p.dir})
	if _, err := os.Stat(p.env["PGDATA"]); err != nil {
		if err := p.initdb(); err != nil {
			return err
		}
		if err := p.setUp(command); err != nil {
			return err
		}
	}
	return p.start(append(command, "-h", "127.0.0.1")...)
}

func (p *postgresImage) superuser() string { return cmp.Or(p.env["POSTGRES_USER"], "postgres") }

func (p *postgresImage) initdb() error {
	method := cmp.Or(p.env["POSTGRES_HOST_AUTH_METHOD"], "scram-sha-256")
	if p.env["POSTGRES_PASSWORD"] == "" && method != "trust" {
		return errors.New("the image needs POSTGRES_PASSWORD")
	}
	args := []string{"initdb", "--username", p.superuser(), "--auth-local=trust", "--auth-host", method, "--encoding=UTF8", "--no-sync"}
	if password := p.env["POSTGRES_PASSWORD"]; password != "" {
		if err := os.WriteFile(filepath.Join(p.dir, "password"), []byte(password), 0o644); err != nil {
			return err
		}
		args = append(args, "--pwfile=password")
	}
	_, err := p.exec(append(args, strings.Fields(p.env["POSTGRES_INITDB_ARGS"])...)...)
	return err
}

// setUp makes the database and runs the scripts, on a server that listens only on a socket.
func (p *postgresImage) setUp(command []string) error {
	if err := p.start(slices.Concat(command, []string{"-h", ""})...); err != nil {
		return err
	}
	defer p.stop(syscall.SIGINT)
	if err := p.await("pg_isready", "--username", p.superuser(), "--dbname=postgres"); err != nil {
		return err
	}
	database := cmp.Or(p.env["POSTGRES_DB"], p.superuser())
	if database != "postgres" {
		if _, err := p.exec("createdb", "--username", p.superuser(), database); err != nil {
			return err
		}
	}
	for _, script := range p.scripts {
		if filepath.Ext(script) != ".sql" {
			return fmt.Errorf("%s: this test runs only .sql scripts; teach it the others", script)
		}
		text, err := os.ReadFile(script)
		if err != nil {
			return err
		}
		psql := p.command("psql", "--no-psqlrc", "--set=ON_ERROR_STOP=1", "--username", p.superuser(), "--dbname", database)
		psql.Stdin = strings.NewReader(string(text))
		if _, err := output(psql); err != nil {
			return fmt.Errorf("%s: %w", script, err)
		}
	}
	if p.duringSetUp == nil {
		return nil
	}
	return p.duringSetUp()
}
