package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/spf13/cobra"

	"github.com/pgrank/pgrank/internal/admin"
	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/logical"
)

func slotCommand(servers *servers) *cobra.Command {
	const consequence = "leaves the indexes stale until \"replicator run\" has repaired them"
	return group("slot", "Inspect and manage the replication slot",
		slotListCommand(servers),
		slotCreateCommand(servers),
		confirming(slotChangeCommand(servers, "drop", "Drop the slot, to free the WAL that it retains",
			func(ctx context.Context, _ database.Address, source *pgx.Conn, c targetDB) error {
				dropped, err := dropSlot(ctx, source, c)
				if err == nil && !dropped {
					fmt.Fprintln(stderr, "The source has no slot of ours to drop.")
				}
				return err
			}), consequence),
		confirming(slotChangeCommand(servers, "advance", "Skip the slot to the end of the WAL, to free what it retains", advanceSlot), consequence))
}

type slotStatus struct {
	Name          string `json:"name"`
	Database      string `json:"database"`
	Plugin        string `json:"plugin"`
	Active        bool   `json:"active"`
	Ours          bool   `json:"ours"`
	Lost          bool   `json:"lost"`
	Confirmed     string `json:"confirmed"`
	RetainedBytes int64  `json:"retained_bytes"`
}

func statusOfSlot(s logical.Slot, ours bool) slotStatus {
	return slotStatus{s.Name, s.Database, s.Plugin, s.Active, ours, s.Lost, s.Confirmed.String(), s.RetainedBytes}
}

type slotList struct {
	Slots []slotStatus `json:"slots"`
}

func (l slotList) print(w io.Writer) {
	row(w, "NAME", "DATABASE", "PLUGIN", "OURS", "ACTIVE", "LOST", "CONFIRMED", "RETAINED")
	for _, s := range l.Slots {
		row(w, s.Name, s.Database, s.Plugin, yesNo(s.Ours), yesNo(s.Active), yesNo(s.Lost), s.Confirmed, byteCount(s.RetainedBytes))
	}
}

func slotListCommand(servers *servers) *cobra.Command {
	return reporting(&cobra.Command{
		Use:     "list",
		Short:   "List every logical slot on the source, and mark ours",
		Example: examples("replicator slot list"),
		Args:    cobra.NoArgs,
	}, func(cmd *cobra.Command, _ []string) (r report, err error) {
		err = servers.withSource(cmd.Context(), func(_ database.Address, source *pgx.Conn, c targetDB) error {
			slots, err := logical.Slots(cmd.Context(), source)
			if err != nil {
				return err
			}
			list := slotList{Slots: []slotStatus{}}
			for _, s := range slots {
				ours := c.Version > 0 && s.Local && (s.Name == c.Slot || s.Temporary && strings.HasPrefix(s.Name, c.Slot+"_"))
				list.Slots = append(list.Slots, statusOfSlot(s, ours))
			}
			r = list
			return nil
		})
		return r, err
	})
}

// slotChangeCommand returns a command that needs the slot to itself.
func slotChangeCommand(servers *servers, use, short string, change func(context.Context, database.Address, *pgx.Conn, targetDB) error) *cobra.Command {
	return &cobra.Command{
		Use:     use,
		Short:   short,
		Example: examples("replicator slot " + use),
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return servers.withSource(cmd.Context(), func(address database.Address, source *pgx.Conn, c targetDB) error {
				if err := c.excludeDaemon(cmd.Context()); err != nil {
					return err
				}
				return change(cmd.Context(), address, source, c)
			})
		},
	}
}

// dropSlot reports whether there was a slot to drop.
func dropSlot(ctx context.Context, source *pgx.Conn, c targetDB) (bool, error) {
	if _, found, err := logical.FindSlot(ctx, source, c.Slot); err != nil || !found {
		return false, err
	}
	err := outwait(ctx, func() error {
		return admin.DropSlot(ctx, database.Pair{Source: source, Target: c.Conn}, c.Slot, "the replication slot was dropped")
	})
	if err == nil {
		fmt.Fprintf(stderr, "Dropped slot %s.\n", c.Slot)
	}
	return err == nil, err
}

func advanceSlot(ctx context.Context, _ database.Address, source *pgx.Conn, c targetDB) error {
	if slot, found, err := logical.FindSlot(ctx, source, c.Slot); err != nil {
		return err
	} else if !found || slot.Lost {
		return errors.New("there is no slot that retains WAL.\n\"replicator slot list\" shows all the slots on the source")
	}
	if err := admin.DemoteReady(ctx, c.Conn, "the replication slot was advanced"); err != nil {
		return err
	}
	return outwait(ctx, func() error {
		lsn, err := logical.AdvanceSlot(ctx, source, c.Slot)
		if err == nil {
			fmt.Fprintf(stderr, "Advanced slot %s to %s.\n", c.Slot, lsn)
		}
		return err
	})
}
