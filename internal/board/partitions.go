package board

import (
	"context"
	_ "embed" // for the query
	"fmt"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"
)

// Each of these is a format, first for the index's schema. The last column of the view is the partition's size.
const (
	// The limit comes before the sort, since there can be as many partitions as entries.
	partitionsSQL = `SELECT * FROM (SELECT * FROM %s.partitions LIMIT %s) p ORDER BY ROW(p.*)`
	// The size is named by its place, since a column of the user's may have taken its name.
	entriesSQL = `SELECT coalesce(sum(p.size), 0)::bigint FROM %s.partitions p (%s size)`
)

//go:embed sql/disk.sql
var diskSQL string

// A Partition is one that has entries.
type Partition struct {
	Values Values
	Size   int64
}

// Partitions returns up to n of them, in order. If there are more, which of them it returns is not defined.
func (b Board) Partitions(ctx context.Context, n int) (all []Partition, _ error) {
	err := b.call(ctx, partitionsSQL, []Column{{OID: pgtype.Int8OID}}, Values{{Text: strconv.Itoa(n)}}, func(cells [][]byte) (err error) {
		var p Partition
		for _, cell := range cells[:len(cells)-1] {
			p.Values = append(p.Values, valueOf(cell))
		}
		p.Size, err = strconv.ParseInt(string(cells[len(cells)-1]), 10, 64)
		all = append(all, p)
		return err
	})
	return all, err
}

// Entries counts those of all partitions. It takes a step for each partition.
func (b Board) Entries(ctx context.Context) (n int64, err error) {
	err = b.tx.QueryRow(ctx, fmt.Sprintf(entriesSQL, b.schema(), skippedColumns(len(b.Partition)))).Scan(&n)
	return n, err
}

func skippedColumns(n int) string {
	var names strings.Builder
	for i := range n {
		fmt.Fprintf(&names, "c%d, ", i)
	}
	return names.String()
}

// DiskBytes returns the room that the index's tables take, with those of its other versions.
func (b Board) DiskBytes(ctx context.Context) (n int64, err error) {
	err = b.tx.QueryRow(ctx, diskSQL, b.Name).Scan(&n)
	return n, err
}
