package manage

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/admin"
	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/store"
	"github.com/pgrank/pgrank/logical"
)

// DropIndex drops an index and its link, and releases what it held on the source.
func (m Manager) DropIndex(ctx context.Context, name string, ifExists bool) error {
	return m.WithFollowed(ctx, func(s *Session) error {
		if s.Installed.Version == 0 && ifExists {
			return nil
		} else if s.Installed.Version == 0 {
			return ErrNotInstalled
		}
		drop := func() error {
			return TagNotFound(s.alter(ctx, pgx.Tx.Commit, `SELECT pgrank.drop_index($1, $2)`, name, ifExists))
		}
		if _, err := s.unlinking(ctx, []string{name}, drop); err != nil {
			return err
		}
		return s.releaseSource(ctx)
	})
}

// DropCache drops a cache and its keys, and releases what it held on the source. With force, keys that
// cannot be removed stay where they are.
func (m Manager) DropCache(ctx context.Context, name string, ifExists, force bool) error {
	return m.WithFollowed(ctx, func(s *Session) error {
		cache, err := s.find(ctx, catalog.Cache, name)
		if ifExists && (errors.Is(err, ErrNotInstalled) || errors.Is(err, ErrNotFound)) {
			return nil
		} else if err != nil {
			return err
		}
		if err := s.dropExternal(ctx, cache, force); err != nil {
			return err
		}
		return s.releaseSource(ctx)
	})
}

// dropExternal drops a consumer if its rows are outside the target.
func (s *Session) dropExternal(ctx context.Context, c catalog.Consumer, force bool) error {
	return store.For(c, s.manager.Redis).DropExternal(ctx, s.Pair, c, func(err error) error {
		if !force {
			return fmt.Errorf("remove the keys of %s: %w.\nTo go ahead without that, add --force", c, refuseWithoutRedis(err))
		}
		s.manager.warn("any keys of %s stay in Redis, where they no longer change", c)
		return nil
	})
}

// releaseSource unpublishes what no index needs. A slot with neither an index nor a daemon would
// only use up the source's disk, so that goes too.
func (s *Session) releaseSource(ctx context.Context) error {
	alone, err := admin.TryLock(ctx, s.Target)
	if err != nil {
		return err
	}
	consumers, err := catalog.ListVersions(ctx, s.Target)
	if err != nil {
		return err
	}
	err = s.outwait(ctx, func() error {
		return logical.Publication(s.Installed.Slot).Retain(ctx, s.Source, admin.NeededTables(consumers))
	})
	if err != nil || !alone || slices.ContainsFunc(consumers, streamed) {
		return err
	}
	_, err = s.dropSlot(ctx)
	return err
}
