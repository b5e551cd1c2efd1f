package daemon

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/sql"
)

// An application's tests may empty every table of the database, the catalog's too. Each index is then
// recorded again from its schema. The daemon remembers what else the catalog held.

var errEmptied = errors.New("somebody has emptied the tables of the schema pgrank")

// remembered is the catalog as the daemon last saw it whole.
type remembered struct {
	installed sql.Installation
	consumers []catalog.Consumer
}

// catalogVersion returns a text that changes whenever a consumer does, other than in its position. It fails
// with errEmptied if the installation's own rows have gone.
func (s *session) catalogVersion(ctx context.Context) (version string, _ error) {
	const query = `
		SELECT (SELECT concat(count(*), ' ', sum(hashtextextended(concat(name, xmin, ctid), 0))) FROM pgrank.consumers)
		FROM pgrank.installation WHERE (slot, coalesce(source, '')) = ($1, $2) AND EXISTS (SELECT FROM pgrank.templates)`

	err := s.conns.Target.QueryRow(ctx, query, s.installed.Slot, s.installed.Source).Scan(&version)
	if errors.Is(err, pgx.ErrNoRows) {
		return "", errEmptied
	} else if err != nil {
		return "", fmt.Errorf("look at the catalog: %w", err)
	}
	return version, nil
}

// remember keeps the session's list of consumers, or fails with errEmptied if one has gone other than by a drop.
func (s *session) remember(ctx context.Context) error {
	var gone []string
	for _, c := range s.remembered.consumers {
		if !slices.ContainsFunc(s.consumers, catalog.Named(c.Name)) {
			gone = append(gone, c.Name)
		}
	}
	if len(gone) > 0 {
		var left bool
		if err := s.conns.Target.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pgrank.unrecorded WHERE name = ANY ($1))`, gone).Scan(&left); err != nil {
			return fmt.Errorf("look at the catalog: %w", err)
		} else if left {
			return errEmptied
		} else if _, err := s.catalogVersion(ctx); err != nil { // in case it was emptied just before the list was read
			return err
		}
	}
	s.remembered = remembered{s.installed, s.consumers}
	return nil
}

// restoreCatalog gives an installation that has just been recorded afresh its slot back, which would
// otherwise retain WAL for ever. It ends the answers of the consumers that are lost.
func (s *session) restoreCatalog(ctx context.Context, consumers []catalog.Consumer) (err error) {
	const restore = `UPDATE pgrank.installation SET slot = $1, source = $2, given_publication = nullif($3, '')`

	was := s.remembered.installed
	if s.installed.Source != "" || was.Source == "" {
		return nil
	}
	if _, err := s.conns.Target.Exec(ctx, restore, was.Slot, was.Source, was.GivenPublication); err != nil {
		return fmt.Errorf("record the installation again: %w", err)
	}
	for _, c := range s.remembered.consumers {
		if !slices.ContainsFunc(consumers, catalog.Named(c.Name)) {
			withdrawn := s.storeOf(c).Withdraw(ctx, s.conns, c) == nil
			s.Log.Warn("it went with the catalog's rows; create it again", string(c.Kind), c.Name, "answers_ended", withdrawn)
		}
	}
	s.installed, err = sql.Installed(ctx, s.conns.Target)
	return err
}
