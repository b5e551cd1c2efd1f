package main

import (
	"context"
	"fmt"
	"log/slog"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/spf13/cobra"

	"github.com/pgrank/pgrank/internal/admin"
	"github.com/pgrank/pgrank/internal/admin/preflight"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/logical"
)

func slotCreateCommand(servers *servers) (cmd *cobra.Command) {
	var typed string
	cmd = slotChangeCommand(servers, "create", "Create the publication and the slot, as the daemon would",
		func(ctx context.Context, address database.Address, source *pgx.Conn, c targetDB) (err error) {
			given := c.GivenPublication
			if cmd.Flags().Changed("publication") {
				if given, err = findPublication(ctx, source, strings.TrimSpace(typed)); err != nil {
					return err
				}
			}
			return createSlot(ctx, address, source, c, given)
		})
	cmd.Example = examples("replicator slot create", "replicator slot create --publication ranks")
	cmd.Flags().StringVar(&typed, "publication", "", "from now on read this publication, which an administrator keeps, or with '' our own again")
	return cmd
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
func createSlot(ctx context.Context, address database.Address, source *pgx.Conn, c targetDB, given string) error {
	wanted := c.Installation
	wanted.GivenPublication = given
	checks, err := preflight.Replication(ctx, address, source, wanted)
	if err != nil {
		return err
	} else if err := preflight.Require(checks); err != nil {
		return usageError(err)
	}
	conns := database.Pair{Source: source, Target: c.Conn}
	if c.Installation, err = admin.Upgrade(ctx, conns); err != nil {
		return err
	}
	if given != c.GivenPublication {
		if err := changePublication(ctx, source, c, given); err != nil {
			return err
		}
	}
	installed, err := admin.AdoptSource(ctx, conns, c.Slot)
	if err != nil {
		return err
	}
	return admin.EnsureSlot(ctx, slog.New(slog.NewTextHandler(stderr, nil)), address, conns, installed)
}

// changePublication drops the slot, whose WAL may be older than the publication.
func changePublication(ctx context.Context, source *pgx.Conn, c targetDB, given string) error {
	if given == c.Slot {
		return usageError(fmt.Errorf("publication %s is pgrank's own, which it alters and drops.\nGive an administrator's another name", given))
	}
	if _, err := dropSlot(ctx, source, c); err != nil {
		return err
	}
	if err := outwait(ctx, func() error { return logical.Publication(c.Slot).Drop(ctx, source) }); err != nil {
		return err
	}
	_, err := c.Exec(ctx, `UPDATE pgrank.installation SET given_publication = nullif($1, '')`, given)
	return err
}
