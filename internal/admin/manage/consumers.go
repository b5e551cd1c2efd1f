package manage

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/admin"
	"github.com/pgrank/pgrank/internal/catalog"
)

// Consumers returns every index and cache, in order of name.
func (s *Session) Consumers(ctx context.Context) ([]catalog.Consumer, error) {
	if s.Installed.Version == 0 {
		return nil, nil
	}
	return catalog.List(ctx, s.Target)
}

func streamed(c catalog.Consumer) bool { return !c.Polled() }

func (s *Session) find(ctx context.Context, kind catalog.Kind, name string) (catalog.Consumer, error) {
	if s.Installed.Version == 0 {
		return catalog.Consumer{}, ErrNotInstalled
	}
	found, err := catalog.Find(ctx, s.Target, kind, name)
	return found, TagNotFound(err)
}

// WithConsumer runs work on one index or cache, and needs only the target.
func (m Manager) WithConsumer(ctx context.Context, kind catalog.Kind, name string, work func(*Session, catalog.Consumer) error) error {
	return m.WithTarget(ctx, func(s *Session) error {
		found, err := s.find(ctx, kind, name)
		if err != nil {
			return err
		}
		return work(s, found)
	})
}

// Rebuild asks the daemon to repair an index or a cache.
func (m Manager) Rebuild(ctx context.Context, kind catalog.Kind, name string) error {
	return m.WithConsumer(ctx, kind, name, func(s *Session, found catalog.Consumer) error {
		if err := found.Demote(ctx, s.Target, "a rebuild was asked for"); err != nil {
			return err
		}
		m.tell(`"replicator run" will rebuild %s.`, found)
		return nil
	})
}

// Prepare brings the SQL up to date, for a part of the daemon's work. It returns the consumers that have
// the names, each once, or all of them if there are no names.
func (m Manager) Prepare(ctx context.Context, names []string) (named []catalog.Consumer, err error) {
	err = m.withSource(ctx, func(s *Session) error {
		if s.Installed.Version == 0 {
			return ErrNotInstalled
		}
		if _, err := admin.Prepare(ctx, m.Log, s.Pair); err != nil {
			return err
		}
		if len(names) == 0 {
			named, err = s.Consumers(ctx)
			return err
		}
		for _, name := range names {
			found, err := s.find(ctx, catalog.Any, name)
			if err != nil {
				return err
			} else if !slices.ContainsFunc(named, catalog.Named(found.Name)) {
				named = append(named, found)
			}
		}
		return nil
	})
	return named, err
}

// Adopt records an index if only its schema is there. It changes nothing unless it succeeds.
func (m Manager) Adopt(ctx context.Context, name string) (catalog.Consumer, error) {
	conns, err := m.Connect(ctx)
	if err != nil {
		return catalog.Consumer{}, err
	}
	defer conns.Close()
	if err := admin.CheckSource(ctx, m.Log, conns); err != nil {
		return catalog.Consumer{}, err
	}

	var index catalog.Consumer
	err = pgx.BeginFunc(ctx, conns.Target, func(tx pgx.Tx) error {
		if err := admin.Install(ctx, conns, tx); err != nil {
			return err
		}
		if err := tx.QueryRow(ctx, `SELECT pgrank.adopt_index($1)`, name).Scan(&name); err != nil {
			return err
		}
		index, err = catalog.Find(ctx, tx.Conn(), catalog.Any, name)
		return err
	})
	return index, err
}
