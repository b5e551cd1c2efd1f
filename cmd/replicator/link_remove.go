package main

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/link"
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
	remove := func(end func(pgx.Tx, context.Context) error) error {
		return outwait(ctx, func() error {
			tx, err := source.Begin(ctx)
			if err != nil {
				return err
			}
			defer func() { _ = tx.Rollback(ctx) }() // matters only if it has not ended
			if removed, err = (link.Server{Name: c.Slot, Source: tx, Target: c.Conn}).Remove(ctx, names); err != nil {
				return err
			}
			return end(tx, ctx)
		})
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
