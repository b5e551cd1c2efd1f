package manage

import (
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/admin"
	"github.com/pgrank/pgrank/internal/admin/link"
)

// Link links the named indexes, or with no names all of them. If it fails, the source is as it was.
func (m Manager) Link(ctx context.Context, names []string, options link.Options, readers []string) error {
	return m.withSource(ctx, func(s *Session) error {
		if s.Installed.Version == 0 {
			return ErrNotInstalled
		}
		return s.link(ctx, names, options, readers)
	})
}

func (s *Session) link(ctx context.Context, typed []string, options link.Options, readers []string) error {
	const wanted = `
		SELECT ARRAY(SELECT pgrank.find_index(typed) FROM unnest($1::text[]) typed
		             UNION SELECT pgrank.public_name(name) FROM pgrank.indexes WHERE coalesce(cardinality($1), 0) = 0 ORDER BY 1)`

	if same, err := s.Same(ctx); err != nil {
		return err
	} else if same {
		return refuse(errors.New("the target is the source, so its indexes can be queried there as they are.\nName a separate target with --target"))
	}
	installed, err := admin.Prepare(ctx, s.manager.Log, s.Pair)
	if err != nil {
		return err
	}
	var names []string
	if err := s.Target.QueryRow(ctx, wanted, typed).Scan(&names); err != nil {
		return err
	} else if len(names) == 0 {
		return ErrNotInstalled
	}

	err = s.outwait(ctx, func() error {
		return pgx.BeginFunc(ctx, s.Source, func(tx pgx.Tx) error {
			return link.Server{Name: installed.Slot, Source: tx, Target: s.Target}.Link(ctx, names, options, readers)
		})
	})
	if err != nil {
		return err
	}
	for _, name := range names {
		s.manager.tell("Index %q is linked, through foreign server %s.", name, installed.Slot)
	}
	return nil
}

// Unlink removes the named indexes' links, or with no names all of them.
func (m Manager) Unlink(ctx context.Context, names []string) error {
	return m.withSource(ctx, func(s *Session) error {
		if s.Installed.Version == 0 {
			return ErrNotInstalled
		}
		removed, err := s.unlinking(ctx, names, func() error { return nil })
		if err == nil && len(removed) == 0 {
			m.tell("The source has no such link to this target.")
		}
		return err
	})
}

// unlinking removes the named indexes' links, or with no names all of them, once first has succeeded.
// A rehearsal comes before that, so first does not run if something is in the way.
func (s *Session) unlinking(ctx context.Context, typed []string, first func() error) (removed []string, err error) {
	const resolve = `SELECT ARRAY(SELECT coalesce(pgrank.find_index(typed, true), pgrank.parse_name(typed)) FROM unnest($1::text[]) typed)`

	var names []string
	if err := s.Target.QueryRow(ctx, resolve, typed).Scan(&names); err != nil {
		return nil, err
	}
	server := func(tx pgx.Tx) link.Server { return link.Server{Name: s.Installed.Slot, Source: tx, Target: s.Target} }
	err = s.transact(ctx, s.Source, pgx.Tx.Rollback, func(tx pgx.Tx) error {
		removed, err = server(tx).Linked(ctx, names)
		return err
	})
	if err != nil {
		return nil, err
	}
	// Each link has a transaction of its own, since the source has room for only so many locks. With
	// no link, there can still be a foreign server to remove.
	batches := slices.Collect(slices.Chunk(removed, 1))
	if len(batches) == 0 {
		batches = [][]string{names}
	}
	remove := func(end ending) error {
		for _, batch := range batches {
			err := s.transact(ctx, s.Source, end, func(tx pgx.Tx) error {
				_, err := server(tx).Remove(ctx, batch)
				return err
			})
			if err != nil {
				return err
			}
		}
		return nil
	}

	if err := remove(pgx.Tx.Rollback); err != nil {
		return nil, err
	} else if err := first(); err != nil {
		return nil, err
	} else if err := remove(pgx.Tx.Commit); err != nil {
		return nil, err
	}
	for _, name := range removed {
		s.manager.tell("Removed the link to index %q from the source.", name)
	}
	return removed, nil
}
