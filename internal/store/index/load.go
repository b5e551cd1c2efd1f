package index

import (
	"bytes"
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/batches"
	"github.com/pgrank/pgrank/internal/catalog"
)

// A loader adds rows to an input in which beginRefill found none.
type loader struct {
	input  int
	in     catalog.Input
	insert string // takes records
	copy   string // takes the text format of COPY; empty if the index computes something for each row
	text   []byte
}

func (w *Writer) newLoader(ctx context.Context, tx pgx.Tx, input int) (*loader, error) {
	in := w.Inputs[input]
	l := &loader{input: input, in: in, insert: "SELECT " + w.InputFunction(in, "load") + "($1)"}
	return l, tx.QueryRow(ctx, "SELECT coalesce("+w.InputFunction(in, "copy_statement")+"(), '')").Scan(&l.copy)
}

// load can fail with [ErrRowTooLarge].
func (l *loader) load(ctx context.Context, tx pgx.Tx, inserts *batches.Changes) error {
	send := l.byCopy
	if l.copy == "" {
		send = l.byInsert
	}
	err := send(ctx, tx, inserts)
	if err == nil {
		return nil
	}
	records, _ := changeRecords(l.in, inserts) // which can only stop at the row that err is about
	return &batchError{err, l.input, inserts, records, l.insert}
}

func (l *loader) byInsert(ctx context.Context, tx pgx.Tx, inserts *batches.Changes) error {
	records, err := changeRecords(l.in, inserts)
	if err == nil {
		_, err = tx.Exec(ctx, l.insert, records)
	}
	return err
}

func (l *loader) byCopy(ctx context.Context, tx pgx.Tx, inserts *batches.Changes) error {
	l.text = l.text[:0]
	for change := range inserts.All() {
		if textSize(change.Row) > rowLimit {
			return ErrRowTooLarge
		}
		l.text = appendLine(l.text, change.Row)
	}
	_, err := tx.Conn().PgConn().CopyFrom(ctx, bytes.NewReader(l.text), l.copy)
	return err
}

// appendLine writes a row in the text format of COPY.
func appendLine(dst []byte, cells []batches.Cell) []byte {
	for _, cell := range cells {
		if cell.Kind == batches.Text {
			dst = append(appendEscaped(dst, cell.Text), '\t')
		} else {
			dst = append(dst, '\\', 'N', '\t')
		}
	}
	return append(dst[:len(dst)-1], '\n')
}

func appendEscaped(dst, text []byte) []byte {
	for _, b := range text {
		switch b {
		case '\\':
			dst = append(dst, `\\`...)
		case '\t':
			dst = append(dst, `\t`...)
		case '\n':
			dst = append(dst, `\n`...)
		case '\r':
			dst = append(dst, `\r`...)
		default:
			dst = append(dst, b)
		}
	}
	return dst
}
