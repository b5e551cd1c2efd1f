package manage

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/admin"
	"github.com/pgrank/pgrank/internal/admin/preflight"
	"github.com/pgrank/pgrank/logical"
)

// CreateSlot makes the publication and the slot, as the daemon would. From now on the slot reads the named
// publication, which an administrator keeps. An empty name means pgrank's own, and nil means no change.
func (m Manager) CreateSlot(ctx context.Context, publication *string) error {
	return m.withoutDaemon(ctx, func(s *Session) (err error) {
		given := s.Installed.GivenPublication
		if publication != nil {
			if given, err = findPublication(ctx, s.Source, strings.TrimSpace(*publication)); err != nil {
				return err
			}
		}
		return s.createSlot(ctx, given)
	})
}

// findPublication takes a name as it is, or as SQL would write it. One that it does not find stays as typed.
func findPublication(ctx context.Context, source *pgx.Conn, typed string) (name string, err error) {
	const query = `
		SELECT coalesce((SELECT pubname::text FROM pg_publication
		                 WHERE $1::text IN (pubname, '"' || replace(pubname, '"', '""') || '"') OR pubname = lower($1)
		                 ORDER BY pubname = $1 DESC LIMIT 1), $1)`

	if err := source.QueryRow(ctx, query, typed).Scan(&name); err != nil {
		return "", fmt.Errorf("look for the publication: %w", err)
	}
	return name, nil
}

// createSlot has the slot read the given publication, or with none our own.
func (s *Session) createSlot(ctx context.Context, given string) error {
	wanted := s.Installed
	wanted.GivenPublication = given
	checks, err := preflight.Replication(ctx, s.manager.Source, s.Source, wanted)
	if err != nil {
		return err
	} else if err := preflight.Require(checks); err != nil {
		return refuse(err)
	}
	if s.Installed, err = admin.Upgrade(ctx, s.Pair); err != nil {
		return err
	}
	if given != s.Installed.GivenPublication {
		if err := s.changePublication(ctx, given); err != nil {
			return err
		}
	}
	installed, err := admin.AdoptSource(ctx, s.Pair, s.Installed.Slot)
	if err != nil {
		return err
	}
	return admin.EnsureSlot(ctx, s.manager.Log, s.manager.Source, s.Pair, installed)
}

// changePublication drops the slot, whose WAL may be older than the publication.
func (s *Session) changePublication(ctx context.Context, given string) error {
	if given == s.Installed.Slot {
		return refuse(fmt.Errorf("publication %s is pgrank's own, which it alters and drops.\nGive an administrator's another name", given))
	}
	if _, err := s.dropSlot(ctx); err != nil {
		return err
	}
	if err := s.outwait(ctx, func() error { return logical.Publication(s.Installed.Slot).Drop(ctx, s.Source) }); err != nil {
		return err
	}
	_, err := s.Target.Exec(ctx, `UPDATE pgrank.installation SET given_publication = nullif($1, '')`, given)
	return err
}
