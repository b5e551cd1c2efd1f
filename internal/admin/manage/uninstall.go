package manage

import (
	"context"
	_ "embed" // for the SQL
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/admin/preflight"
	"github.com/pgrank/pgrank/logical"
	"github.com/pgrank/pgrank/sql"
)

//go:embed uninstall_check.sql
var uninstallCheck string

// Uninstall removes all that pgrank has made. With force it goes ahead even if the source is not the
// database that was followed, or Redis cannot be reached.
func (m Manager) Uninstall(ctx context.Context, force bool) error {
	return m.withSource(ctx, func(s *Session) error { return s.uninstall(ctx, force) })
}

func (s *Session) uninstall(ctx context.Context, force bool) error {
	if s.Installed.Version == 0 {
		s.manager.tell("pgrank is not installed in the target database.")
		return nil
	}
	if err := s.excludeDaemon(ctx); err != nil {
		return err
	}
	// An extension that nothing has used since it was created or updated has yet to write its rows.
	if _, err := s.Target.Exec(ctx, `SELECT pgrank.unpack()`); err != nil {
		return err
	} else if s.Installed, err = sql.Installed(ctx, s.Target); err != nil {
		return err
	}
	if identity, err := preflight.Source(ctx, s.Source, s.Installed, nil); err != nil {
		return err
	} else if identity.Status != preflight.OK && !force {
		return refuse(fmt.Errorf("%s.\nPass that database as --source or, if it is gone, add --force", identity.Detail))
	}
	// The catalog goes last, as it has the slot's name. A rehearsal finds what would stop that. The caches
	// go first, as nothing rehearses Redis.
	_, err := s.unlinking(ctx, nil, func() error {
		if err := s.dropIndexes(ctx, pgx.Tx.Rollback); err != nil {
			return err
		} else if _, err := s.Target.Exec(ctx, uninstallCheck); err != nil {
			return err
		}
		return s.dropAllExternal(ctx, force)
	})
	if err != nil {
		return err
	}
	if _, err := s.dropSlot(ctx); err != nil {
		return err
	}
	if err := s.outwait(ctx, func() error { return logical.Publication(s.Installed.Slot).Drop(ctx, s.Source) }); err != nil {
		return err
	}
	if err := s.dropIndexes(ctx, pgx.Tx.Commit); err != nil {
		return err
	}
	if err := s.alter(ctx, pgx.Tx.Commit, `SELECT pgrank.uninstall(rehearse => false)`); err != nil {
		return err
	}
	s.manager.tell("pgrank is uninstalled.")
	return nil
}

// dropIndexes gives each index a transaction of its own, since the server has room for only so many locks.
func (s *Session) dropIndexes(ctx context.Context, end ending) error {
	var names []string
	if err := s.Target.QueryRow(ctx, `SELECT ARRAY(SELECT name FROM pgrank.status WHERE kind = 'index' ORDER BY name)`).Scan(&names); err != nil {
		return err
	}
	for _, name := range names {
		if err := s.alter(ctx, end, `SELECT pgrank.drop_index($1, if_exists => true)`, name); err != nil {
			return err
		}
	}
	return nil
}

func (s *Session) dropAllExternal(ctx context.Context, force bool) error {
	consumers, err := s.Consumers(ctx)
	if err != nil {
		return err
	}
	for _, c := range consumers {
		if err := s.dropExternal(ctx, c, force); err != nil {
			return err
		}
	}
	return nil
}
