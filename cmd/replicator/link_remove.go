package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/admin/link"
)

// removeLinks is the command link --remove.
func removeLinks(ctx context.Context, source *pgx.Conn, c targetDB, typed []string) error {
	removed, err := unlinking(ctx, source, c, typed, func() error { return nil })
	if err == nil && len(removed) == 0 {
		fmt.Fprintln(stderr, "The source has no such link to this target.")
	}
	return err
}

// unlinking removes the named indexes' links, or with no names all of them, once first has succeeded.
// A rehearsal comes before that, so first does not run if something is in the way.
func unlinking(ctx context.Context, source *pgx.Conn, c targetDB, typed []string, first func() error) (removed []string, err error) {
	const resolve = `SELECT ARRAY(SELECT coalesce(pgrank.find_index(typed, true), pgrank.parse_name(typed)) FROM unnest($1::text[]) typed)`

	var names []string
	if err := c.QueryRow(ctx, resolve, typed).Scan(&names); err != nil {
		return nil, err
	}
	server := func(tx pgx.Tx) link.Server { return link.Server{Name: c.Slot, Source: tx, Target: c.Conn} }
	err = transact(ctx, source, pgx.Tx.Rollback, func(tx pgx.Tx) error {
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
			err := transact(ctx, source, end, func(tx pgx.Tx) error {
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
		fmt.Fprintf(stderr, "Removed the link to index %q from the source.\n", name)
	}
	return removed, nil
}
