package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"

	"github.com/jackc/pgx/v5"
	"github.com/spf13/cobra"

	"github.com/pgrank/pgrank/internal/admin"
	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/daemon"
)

func offsetsCommand(servers *servers) *cobra.Command {
	return group("offsets", "See how far each index has read, or start one from now",
		offsetsListCommand(servers), offsetsInitCommand(servers))
}

// offset is a row of the view pgrank.offsets.
type offset struct {
	Name        string  `json:"name"`
	SourceTable string  `json:"source_table"`
	Capture     string  `json:"capture"`
	Position    *string `json:"position"`
}

type offsetList struct {
	Offsets []offset `json:"offsets"`
}

func (l offsetList) print(w io.Writer) {
	row(w, "NAME", "TABLE", "CAPTURE", "POSITION")
	for _, o := range l.Offsets {
		row(w, o.Name, o.SourceTable, o.Capture, *cmp.Or(o.Position, new("-")))
	}
}

func offsetsListCommand(servers *servers) *cobra.Command {
	return reporting(&cobra.Command{
		Use:     "list",
		Short:   "List how far each index has read its table",
		Example: examples("replicator offsets list --json"),
		Args:    cobra.NoArgs,
	}, func(cmd *cobra.Command, _ []string) (r report, err error) {
		err = servers.withCatalog(cmd.Context(), func(c targetDB) error {
			indexes, err := c.consumers(cmd.Context(), catalog.Any)
			if err != nil {
				return err
			}
			list := offsetList{Offsets: []offset{}}
			for _, i := range indexes {
				list.Offsets = append(list.Offsets, offset{i.Name, i.Table, i.Capture, orNull(i.Offset)})
			}
			r = list
			return nil
		})
		return r, err
	})
}

func offsetsInitCommand(servers *servers) *cobra.Command {
	return &cobra.Command{
		Use:   "init NAME",
		Short: "Adopt an index's side tables, as after a restore: start from now, and write only what differs",
		Example: examples(
			"pg_dump --schema board old | psql new",
			"replicator offsets init board"),
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			options, err := defaultFlags.options(servers)
			if err != nil {
				return err
			}
			index, err := adopt(cmd.Context(), options, args[0])
			if err != nil {
				return err
			}
			if index, err = daemon.Repair(cmd.Context(), options, index, "its side tables are being adopted"); err != nil {
				return err
			} else if index.State == catalog.Ready {
				fmt.Fprintf(os.Stderr, "Index %q is ready, at %s. \"replicator run\" keeps it current.\n", index.Name, index.Offset)
			}
			return troubles([]catalog.Consumer{index})
		},
	}
}

// adopt records the index if only its schema is there. It changes nothing unless it succeeds.
func adopt(ctx context.Context, options daemon.Options, name string) (catalog.Consumer, error) {
	conns, err := options.Connect(ctx)
	if err != nil {
		return catalog.Consumer{}, err
	}
	defer conns.Close()
	if err := admin.CheckSource(ctx, options.Log, conns); err != nil {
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
