package cache

import (
	"context"
	"errors"
	"strings"

	"github.com/pgrank/pgrank/internal/admin/preflight"
	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/database"
)

// Available fails if Redis does not answer, or a cache's name is another's there.
func (s Store) Available(ctx context.Context, conns database.Pair, name string) error {
	keys, err := s.Redis.CacheForCommand(ctx, name)
	if err != nil {
		return err
	}
	owner, err := ownerOf(ctx, conns)
	if err != nil {
		return err
	}
	return keys.Available(ctx, owner)
}

// Preflight sees whether the cache has a place in Redis.
func (s Store) Preflight(ctx context.Context, conns database.Pair, of catalog.Consumer) []preflight.Check {
	check := preflight.Check{Name: "redis", Status: preflight.OK, Detail: "Redis answers"}
	if err := s.Available(ctx, conns, of.Name); err != nil {
		check.Status = preflight.Problem
		check.Detail, check.Fix, _ = strings.Cut(err.Error(), ".\n")
	}
	return []preflight.Check{check}
}

// DropExternal forgets the cache only once its keys are gone, which would otherwise answer for ever.
func (s Store) DropExternal(ctx context.Context, conns database.Pair, of catalog.Consumer, onError func(error) error) error {
	if err := s.dropKeys(ctx, conns, of); err != nil {
		if err := onError(err); err != nil {
			return err
		}
	}
	_, err := conns.Target.Exec(ctx, `SELECT pgrank.forget_cache($1)`, of.Name)
	return err
}

// dropKeys removes the cache's keys, unless they are another's. It fails if they are in another Redis.
func (s Store) dropKeys(ctx context.Context, conns database.Pair, of catalog.Consumer) error {
	keys, err := s.Redis.CacheForCommand(ctx, of.Name)
	if err != nil {
		return err
	}
	record, err := Load(ctx, conns.Target, of)
	if err != nil {
		return err
	}
	owner, err := ownerOf(ctx, conns)
	if err != nil {
		return err
	}
	if record.generation != "" && of.State != catalog.Failed {
		if owned, err := keys.Owned(ctx, owner); err != nil {
			return err
		} else if !owned {
			return errors.New("it has been filled, but this Redis does not have it.\nCheck --redis")
		}
	}
	if err := of.BeginDrop(ctx, conns.Target); err != nil {
		return err
	}
	return keys.Drop(ctx, owner)
}
