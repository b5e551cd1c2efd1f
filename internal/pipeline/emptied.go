package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pgrank/pgrank/internal/catalog"
	packing "github.com/pgrank/pgrank/internal/store/cache"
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

// checkCatalog fails with errEmptied if rows of the catalog have gone other than by a drop.
func (s *session) checkCatalog(ctx context.Context, consumers []catalog.Consumer) error {
	const query = `
		SELECT EXISTS (SELECT FROM pgrank.installation WHERE (slot, coalesce(source, '')) = ($1, $2)) AND EXISTS (SELECT FROM pgrank.templates)
		       AND NOT EXISTS (SELECT FROM unnest($3::text[]) gone WHERE gone IN (SELECT name FROM pgrank.restored))`

	var gone []string
	for _, c := range s.remembered.consumers {
		if !slices.ContainsFunc(consumers, Named(c.Name)) {
			gone = append(gone, c.Name)
		}
	}
	var whole bool
	if err := s.conns.Target.QueryRow(ctx, query, s.installed.Slot, s.installed.Source, gone).Scan(&whole); err != nil {
		return fmt.Errorf("look at the catalog: %w", err)
	} else if !whole {
		return errEmptied
	}
	s.remembered = remembered{s.installed, consumers}
	return nil
}

// restoreCatalog gives an installation that has just been recorded afresh its slot back, which would
// otherwise retain WAL for ever. It removes the keys of the lost caches, which would answer for ever.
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
		if c.Kind != catalog.Cache || slices.ContainsFunc(consumers, Named(c.Name)) {
			continue
		}
		keys, err := s.Redis.Cache(ctx, c.Name)
		if err == nil {
			err = packing.Drop(ctx, s.conns.Source, was.Slot, keys)
		}
		s.Log.Warn("the cache went with the catalog's rows; create it again", "cache", c.Name, "keys_removed", err == nil)
	}
	s.installed, err = sql.Installed(ctx, s.conns.Target)
	return err
}
