// Package link makes a separate target's indexes queryable from the source.
//
// A link is a schema there with its index's name. Its views are foreign tables of postgres_fdw, and
// its functions call the index's own by dblink. All links to one target share a foreign server,
// which has the name of the installation's slot. If an index's columns change, the target refuses its
// link until that is made again.
//
// Every change waits only briefly for a lock, and then fails with SQLSTATE 55P03.
package link

import (
	"context"
	_ "embed" // for the scripts
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/admin/preflight"
	"github.com/pgrank/pgrank/internal/database"
)

var (
	//go:embed sql/arguments.sql
	argumentsSQL string
	//go:embed sql/discreet.sql
	discreetSQL string
	//go:embed sql/links.sql
	linksSQL string
	//go:embed sql/server.sql
	serverSQL string
	//go:embed sql/schema.sql
	schemaSQL string
	//go:embed sql/sessions.sql
	sessionsSQL string
	//go:embed sql/money.sql
	moneySQL string
	//go:embed sql/probe.sql
	probeSQL string
	//go:embed sql/release.sql
	releaseSQL string
)

// arguments are those of the scripts, each of which reads some.
type arguments struct {
	Server string   `json:"server"`
	Links  []string `json:"links"` // that it has now

	Options  Options `json:"options"`
	Identity string  `json:"identity"` // the target's

	Name      string   `json:"name"`
	Functions []string `json:"functions"`
	Shape     *string  `json:"shape"`
	Script    *string  `json:"script"`
	Readers   string   `json:"readers"` // as a GRANT lists them

	Monetary string `json:"monetary"` // the source's default lc_monetary
}

// A Server is the way from a source to one target, as a transaction on the source sees it.
type Server struct {
	Name   string
	Source pgx.Tx
	Target *pgx.Conn
}

// Link makes the indexes' links or brings them up to date, and lets roles of the source read them.
// It keeps earlier grants, and users' views unless a column has changed.
//
// A new foreign server gets the address that the target was reached at. The options are then set,
// and must lead to the target or to a standby of it.
func (s Server) Link(ctx context.Context, indexes []string, options Options, roles []string) error {
	const findDblink = `SELECT nspname FROM pg_extension e JOIN pg_namespace n ON n.oid = e.extnamespace WHERE extname = 'dblink'`

	if err := s.connect(ctx, options); err != nil {
		return err
	}
	var dblinkSchema string
	if err := s.Source.QueryRow(ctx, findDblink).Scan(&dblinkSchema); err != nil {
		return err
	}
	readers, err := s.grantees(ctx, roles)
	if err != nil {
		return err
	}
	for _, index := range indexes {
		a := arguments{Name: index, Readers: readers}
		err := s.Target.QueryRow(ctx, `SELECT pgrank.link_shape($1), pgrank.link_script($1, $2, $3)`, index, s.Name, dblinkSchema).Scan(&a.Shape, &a.Script)
		if err == nil {
			err = s.change(ctx, a)
		}
		if err != nil {
			return fmt.Errorf("link index %q: %w", index, err)
		}
	}
	if err := s.setUpSessions(ctx); err != nil {
		return err
	}
	return s.run(ctx, probeSQL, arguments{})
}

// setUpSessions sets how the foreign server's sessions print values, and how the links' functions read them.
func (s Server) setUpSessions(ctx context.Context) error {
	session, err := database.UserSession(ctx, s.Source.Conn())
	if err != nil {
		return err
	}
	a := arguments{Monetary: session.Settings["lc_monetary"]}
	if err := s.Target.QueryRow(ctx, `SELECT pgrank.public_functions()`).Scan(&a.Functions); err != nil {
		return err
	}
	if err := s.run(ctx, moneySQL, a); err != nil {
		return err
	}
	return s.run(ctx, sessionsSQL, a)
}

// connect makes or alters the foreign server. It stores a password only if that is needed, since one
// that came from the environment may be the source's.
func (s Server) connect(ctx context.Context, given Options) (err error) {
	var exists bool
	if err := s.Source.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_foreign_server WHERE srvname = $1)`, s.Name).Scan(&exists); err != nil {
		return err
	}
	a := arguments{Options: Options{}}
	if !exists {
		a.Options = optionsOf(&s.Target.Config().Config)
	}
	maps.Copy(a.Options, given)
	if a.Identity, err = preflight.Identify(ctx, s.Target); err != nil {
		return err
	}
	if password := a.Options["password"]; password != "" {
		a.Options["password"] = ""
		err := pgx.BeginFunc(ctx, s.Source, func(pgx.Tx) error { return s.run(ctx, serverSQL, a) })
		if database.SQLState(err) != database.UnableToConnect {
			return err
		}
		a.Options["password"] = password
	}
	return s.run(ctx, serverSQL, a)
}

// grantees reads each role's name as the source has it, or else as SQL would write it.
func (s Server) grantees(ctx context.Context, typed []string) (list string, err error) {
	const query = `
		SELECT coalesce(string_agg(quote_ident(coalesce((SELECT rolname FROM pg_roles WHERE rolname = typed), parsed)), ', '), '')
		FROM unnest($1::text[], $2::text[]) r (typed, parsed)`

	var parsed []string
	if err := s.Target.QueryRow(ctx, `SELECT ARRAY(SELECT pgrank.parse_name(unnest($1::text[])))`, typed).Scan(&parsed); err != nil {
		return "", err
	}
	err = s.Source.QueryRow(ctx, query, typed, parsed).Scan(&list)
	return list, err
}

// Remove removes those of the indexes' links that there are, or with no names all of them, and with
// the last one the server. The indexes need not exist. It returns the names of the links.
func (s Server) Remove(ctx context.Context, indexes []string) ([]string, error) {
	links, err := s.links(ctx)
	if err != nil {
		return nil, err
	}
	links = slices.DeleteFunc(links, func(name string) bool { return len(indexes) > 0 && !slices.Contains(indexes, name) })
	for _, index := range links {
		if err := s.change(ctx, arguments{Name: index}); err != nil {
			return nil, fmt.Errorf("remove the link to index %q: %w", index, err)
		}
	}
	return links, s.run(ctx, releaseSQL, arguments{})
}

func (s Server) links(ctx context.Context) ([]string, error) {
	rows, _ := s.Source.Query(ctx, linksSQL, s.Name) // CollectRows reports the error
	names, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return nil, fmt.Errorf("list the links: %w", err)
	}
	return names, nil
}

func (s Server) change(ctx context.Context, a arguments) error {
	if err := s.Target.QueryRow(ctx, `SELECT pgrank.public_functions()`).Scan(&a.Functions); err != nil {
		return err
	}
	return s.run(ctx, schemaSQL, a)
}

func (s Server) run(ctx context.Context, script string, a arguments) (err error) {
	a.Server = s.Name
	if a.Links, err = s.links(ctx); err != nil {
		return err
	}
	encoded, err := json.Marshal(a)
	if err != nil {
		return err
	}
	if _, err := s.Source.Exec(ctx, discreetSQL); err != nil {
		return err
	}
	if _, err := s.Source.Exec(ctx, argumentsSQL, string(encoded)); err != nil {
		return err
	}
	_, err = s.Source.Exec(ctx, script)
	return err
}
