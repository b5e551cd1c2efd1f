package scan

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"github.com/pgrank/pgrank/batches"
)

// A Key is the text of a row's identity, which has no NULLs. A nil one leaves an end of a range open.
type Key []string

// KeyOf copies a key out of its cells.
func KeyOf(cells []batches.Cell) Key {
	key := make(Key, len(cells))
	for i, cell := range cells {
		key[i] = string(cell.Text)
	}
	return key
}

// All visits every row, in any order. Here and below, the cells are borrowed for the call.
func (s *Side) All(ctx context.Context, visit func(row []batches.Cell) error) error {
	return s.each(ctx, s.queries.All, nil, visit)
}

// A Digest stands for a run of rows.
type Digest struct {
	Rows     int
	Checksum string
	Last     Key // nil if the table ended first
}

// Digest sums up the first rows after a key, without fetching them.
func (s *Side) Digest(ctx context.Context, after Key, rows int) (d Digest, err error) {
	err = s.each(ctx, s.queries.Digest, [][]byte{list(after), number(rows)}, func(cells []batches.Cell) (err error) {
		if d.Checksum = string(cells[1].Text); cells[2].Kind == batches.Text {
			d.Last = KeyOf(cells[2:])
		}
		d.Rows, err = strconv.Atoi(string(cells[0].Text))
		return err
	})
	return d, err
}

// Page visits the first rows after one key and through another, in this side's order of the keys.
// Each has one more cell than the index has columns, which says whether what is derived from it is right.
func (s *Side) Page(ctx context.Context, after, through Key, rows int, visit func(row []batches.Cell) error) error {
	return s.each(ctx, s.queries.Page, [][]byte{list(after), number(rows), list(through)}, visit)
}

// Lookup visits the row that is equal to keys[i], for each i that has one. Rows are as [Side.Page] gives them.
func (s *Side) Lookup(ctx context.Context, keys []Key, visit func(i int, row []batches.Cell)) error {
	if len(keys) == 0 {
		return nil
	}
	return s.each(ctx, s.queries.Lookup, [][]byte{list(keys)}, numbered(visit))
}

// InPartitions visits the keys of the stored rows that are from some partitions. After each page it calls
// turn, which may use the connection. It needs an open transaction, and no [Side.Read].
func (s *Side) InPartitions(ctx context.Context, partitions []uint32, visit func(key []batches.Cell), turn func() error) error {
	err := s.each(ctx, "DECLARE in_partitions CURSOR FOR "+s.queries.InPartitions, [][]byte{oids(partitions)}, nil)
	for more := true; more && err == nil; {
		more = false
		err = s.each(ctx, `FETCH 5000 FROM in_partitions`, nil, func(key []batches.Cell) error {
			more = true
			visit(key)
			return nil
		})
		if err == nil {
			err = turn()
		}
	}
	if err == nil {
		_, err = s.conn.Exec(ctx, `CLOSE in_partitions`)
	}
	return err
}

// Since bounds the rows that a poll reads. A nil is no bound.
type Since struct {
	XID   *uint32 // the earliest transaction that wrote one
	Stamp *string // which theirs are past
}

func (s Since) arguments(more []byte) [][]byte {
	var xid []byte
	if s.XID != nil {
		xid = strconv.AppendUint(nil, uint64(*s.XID), 10)
	}
	return [][]byte{xid, optional(s.Stamp), more}
}

// Changed visits the source's rows within since and all those of some partitions, by one scan, in the order of
// their places in the table. It starts after a place, unless that is nil.
func (s *Side) Changed(ctx context.Context, since Since, partitions []uint32, after *string, visit func(place []byte, row []batches.Cell) error) error {
	return s.each(ctx, s.queries.Changed, append(since.arguments(optional(after)), oids(partitions)), func(cells []batches.Cell) error {
		return visit(cells[0].Text, cells[1:])
	})
}

// Within reports for each key whether the source has a row with it that is within since.
func (s *Side) Within(ctx context.Context, since Since, keys []Key) ([]bool, error) {
	within := make([]bool, len(keys))
	return within, s.each(ctx, s.queries.Unread, since.arguments(list(keys)), numbered(func(i int, _ []batches.Cell) { within[i] = true }))
}

// Latest returns the source's greatest stamp, but no time after limit. It is nil if there is none.
func (s *Side) Latest(ctx context.Context, limit time.Time) (stamp *string, err error) {
	err = s.each(ctx, s.queries.Latest, [][]byte{limit.AppendFormat(nil, time.RFC3339Nano)}, func(cells []batches.Cell) error {
		if cells[0].Kind == batches.Text {
			stamp = new(string(cells[0].Text))
		}
		return nil
	})
	return stamp, err
}

// each has the query planned for its arguments, which settle the branches that it has.
func (s *Side) each(ctx context.Context, query string, arguments [][]byte, visit func([]batches.Cell) error) error {
	result := s.conn.PgConn().ExecParams(ctx, query, arguments, nil, nil, nil)
	defer result.Close()

	var cells []batches.Cell
	for result.NextRow() {
		cells = cells[:0]
		for _, text := range result.Values() {
			cell := batches.Cell{Kind: batches.Text, Text: text}
			if text == nil {
				cell.Kind = batches.Null
			}
			cells = append(cells, cell)
		}
		if err := visit(cells); err != nil {
			return err
		}
	}
	if _, err := result.Close(); err != nil {
		return fmt.Errorf("read %s: %w", s.Name(), err)
	}
	return nil
}

// numbered takes a row's first cell for the number of its key.
func numbered(visit func(int, []batches.Cell)) func([]batches.Cell) error {
	return func(cells []batches.Cell) error {
		i, err := strconv.Atoi(string(cells[0].Text))
		if err == nil {
			visit(i, cells[1:])
		}
		return err
	}
}

// list returns a JSON array, or SQL's NULL for nil.
func list[T string | Key](values []T) []byte {
	if values == nil {
		return nil
	}
	text, _ := json.Marshal(values) // strings cannot fail
	return text
}

// oids returns an array of them, or SQL's NULL for none.
func oids(values []uint32) []byte {
	if len(values) == 0 {
		return nil
	}
	text := []byte{'{'}
	for _, oid := range values {
		text = append(strconv.AppendUint(text, uint64(oid), 10), ',')
	}
	return append(text[:len(text)-1], '}')
}

func number(n int) []byte { return strconv.AppendInt(nil, int64(n), 10) }

func optional(text *string) []byte {
	if text == nil {
		return nil
	}
	return []byte(*text)
}
