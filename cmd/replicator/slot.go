package main

import (
	"context"
	"io"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/pgrank/pgrank/internal/admin/manage"
	"github.com/pgrank/pgrank/logical"
)

func slotCommand(servers *servers) *cobra.Command {
	const consequence = "leaves the indexes stale until \"replicator run\" has repaired them"
	return group("slot", "Inspect and manage the replication slot",
		slotListCommand(servers),
		slotCreateCommand(servers),
		confirming(slotChangeCommand(servers, "drop", "Drop the slot, to free the WAL that it retains", manage.Manager.DropSlot), consequence),
		confirming(slotChangeCommand(servers, "advance", "Skip the slot to the end of the WAL, to free what it retains", manage.Manager.AdvanceSlot), consequence))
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
		Short:   "List every logical slot on the source, and say which are ours",
		Example: examples("replicator slot list"),
		Args:    cobra.NoArgs,
	}, func(cmd *cobra.Command, _ []string) (report, error) {
		manager, err := servers.manager()
		if err != nil {
			return nil, err
		}
		slots, err := manager.Slots(cmd.Context())
		if err != nil {
			return nil, err
		}
		list := slotList{Slots: []slotStatus{}}
		for _, s := range slots {
			list.Slots = append(list.Slots, statusOfSlot(s.Slot, s.Ours))
		}
		return list, nil
	})
}

// slotChangeCommand returns a command that needs the slot to itself.
func slotChangeCommand(servers *servers, use, short string, change func(manage.Manager, context.Context) error) *cobra.Command {
	return &cobra.Command{
		Use:     use,
		Short:   short,
		Example: examples("replicator slot " + use),
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			manager, err := servers.manager()
			if err != nil {
				return err
			}
			return change(manager, cmd.Context())
		},
	}
}

func slotCreateCommand(servers *servers) *cobra.Command {
	var typed string
	cmd := &cobra.Command{
		Use:     "create",
		Short:   "Create the publication and the slot, as the daemon would",
		Example: examples("replicator slot create", "replicator slot create --publication ranks"),
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			manager, err := servers.manager()
			if err != nil {
				return err
			}
			manager.Log = slog.New(slog.NewTextHandler(stderr, nil))
			var publication *string
			if cmd.Flags().Changed("publication") {
				publication = &typed
			}
			return manager.CreateSlot(cmd.Context(), publication)
		},
	}
	cmd.Flags().StringVar(&typed, "publication", "", "from now on read this publication, which an administrator keeps, or with '' our own again")
	return cmd
}
