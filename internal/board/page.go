package board

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
)

// Each of these is a format for the index's schema, and the parameters of its function.
const (
	sizeSQL   = `SELECT %s.size(%s)`
	byRankSQL = `SELECT * FROM %s.by_rank(%s)`
	rankOfSQL = `SELECT * FROM %s.rank_of(%s)`
)

// A Row is a ranked row.
type Row struct {
	Rank, DenseRank, RowNumber int64
	Values                     Values // one for each of the index's columns
	Key, Partition             Values
}

// A Page is consecutive rows of one partition.
type Page struct {
	Partition Values
	Size      int64 // the entries of the partition
	Rows      []Row
}

// Page returns up to n rows of a partition, from a row number on. It can fail with an [*InputError].
func (b Board) Page(ctx context.Context, partition []string, from, n int64) (Page, error) {
	values, err := b.arguments(ctx, "partition", b.Partition, partition)
	if err != nil {
		return Page{}, err
	}
	return b.page(ctx, values, from, after(from, n-1))
}

// Find returns the row that has a key, or else a [*NoEntryError]. It can fail with an [*InputError].
func (b Board) Find(ctx context.Context, key []string) (Row, error) {
	values, err := b.arguments(ctx, "key", b.Key, key)
	if err != nil {
		return Row{}, err
	}
	rows, err := b.rankedRows(ctx, rankOfSQL, b.Key, values)
	if err != nil {
		return Row{}, err
	} else if len(rows) == 0 {
		return Row{}, &NoEntryError{b.Index, values}
	}
	return rows[0], nil
}

// Around returns a row that [Board.Find] has found, with up to n rows on each side.
func (b Board) Around(ctx context.Context, row Row, n int64) (Page, error) {
	return b.page(ctx, row.Partition, max(1, row.RowNumber-n), after(row.RowNumber, n))
}

// after adds to a row number, and does not overflow.
func after(row, n int64) int64 { return row + min(n, math.MaxInt64-row) }

func (b Board) page(ctx context.Context, partition Values, first, last int64) (p Page, err error) {
	p.Partition = partition
	err = b.call(ctx, sizeSQL, b.Partition, partition, func(cells [][]byte) (err error) {
		p.Size, err = strconv.ParseInt(string(cells[0]), 10, 64)
		return err
	})
	if err != nil || first > p.Size {
		return p, err
	}
	bounds := Values{{Text: strconv.FormatInt(first, 10)}, {Text: strconv.FormatInt(min(last, p.Size), 10)}}
	bigint := Column{OID: pgtype.Int8OID}
	p.Rows, err = b.rankedRows(ctx, byRankSQL, slices.Concat(b.Partition, []Column{bigint, bigint}), slices.Concat(partition, bounds))
	return p, err
}

func (b Board) rankedRows(ctx context.Context, format string, columns []Column, arguments Values) (rows []Row, _ error) {
	key, partition := b.places(b.Key), b.places(b.Partition)
	err := b.call(ctx, format, columns, arguments, func(cells [][]byte) (err error) {
		var row Row
		ranks := []*int64{&row.Rank, &row.DenseRank, &row.RowNumber}
		if len(cells) != len(ranks)+len(b.Columns) || slices.Contains(key, -1) || slices.Contains(partition, -1) {
			return errors.New("its functions do not match its view \"ranked\"")
		}
		for i, rank := range ranks {
			if *rank, err = strconv.ParseInt(string(cells[i]), 10, 64); err != nil {
				return err
			}
		}
		for i, cell := range cells[len(ranks):] {
			if most := b.limits.ValueBytes; most > 0 && len(cell) > most && !slices.Contains(key, i) && !slices.Contains(partition, i) {
				cell = []byte(strings.ToValidUTF8(string(cell[:most]), "") + "…")
			}
			row.Values = append(row.Values, valueOf(cell))
		}
		row.Key, row.Partition = row.Values.at(key), row.Values.at(partition)
		rows = append(rows, row)
		return nil
	})
	return rows, err
}

// places says where in an entry each of some columns is.
func (i Index) places(columns []Column) (places []int) {
	for _, wanted := range columns {
		places = append(places, slices.IndexFunc(i.Columns, func(c Column) bool { return c.Name == wanted.Name }))
	}
	return places
}

func (values Values) at(places []int) (picked Values) {
	for _, place := range places {
		picked = append(picked, values[place])
	}
	return picked
}

func valueOf(cell []byte) Value { return Value{Text: string(cell), Null: cell == nil} }

// call runs a query with an argument for each column. The cells of a row are borrowed until each returns.
func (b Board) call(ctx context.Context, format string, columns []Column, arguments Values, each func(cells [][]byte) error) error {
	var marks []string
	var parameters [][]byte
	var types []uint32
	for i, argument := range arguments {
		marks, parameters, types = append(marks, fmt.Sprintf("$%d", i+1)), append(parameters, argument.parameter()), append(types, columns[i].OID)
	}
	query := fmt.Sprintf(format, b.schema(), strings.Join(marks, ", "))
	result := b.tx.Conn().PgConn().ExecParams(ctx, query, parameters, types, nil, nil)
	var err error
	for err == nil && result.NextRow() {
		err = each(result.Values())
	}
	if _, closeErr := result.Close(); closeErr != nil {
		return closeErr // which names the index, if it is about that
	} else if err != nil {
		return fmt.Errorf("read index %q: %w", b.Name, err)
	}
	return nil
}

func (i Index) schema() string { return pgx.Identifier{i.Name}.Sanitize() }
