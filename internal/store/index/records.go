package index

import (
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pgrank/pgrank/batches"
	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/failure"
)

// rowLimit keeps a batch, with every byte escaped, well within the gigabyte that a message can hold.
const rowLimit = 64 << 20

// ErrRowTooLarge says that a row is past the limit.
var ErrRowTooLarge = failure.Fail.New("one row has more than 64 MiB in the columns that the index uses.\nShorten it, or leave its long column out of the index")

// Rows reach an index's functions as record literals, so that each value goes through its own
// type's input function and nothing else. Every field is written with a comma after it, and the
// last comma becomes the closing parenthesis.

// textArray passes records as a text[].
type textArray = pgtype.FlatArray[[]byte]

// changeRecords returns a literal of the input's type _change for each change, up to one that is too large.
func changeRecords(in catalog.Input, changes *batches.Changes) (textArray, error) {
	const chunkSize = 64 << 10

	records := make([][]byte, 0, changes.Len())
	noOrigin := make([]batches.Cell, len(in.Identity))
	deleted := make([]batches.Cell, len(in.Columns))
	var record, chunk []byte
	for change := range changes.All() {
		if textSize(change.Row) > rowLimit {
			return records, ErrRowTooLarge
		}
		record = append(record[:0], '(', boolean(change.Retracts), ',', boolean(change.Row != nil), ',')
		if change.Origin == nil {
			record = appendFields(append(record, ','), noOrigin)
		} else {
			record = appendFields(appendCarried(record, change.Row), change.Origin)
		}
		if change.Row == nil {
			change.Row = placeKey(in, deleted, change.Key)
		}
		record = closeRecord(appendFields(record, change.Row))

		if len(record) > cap(chunk)-len(chunk) {
			chunk = make([]byte, 0, max(len(record), min(chunkSize, len(record)*changes.Len())))
		}
		chunk = append(chunk, record...)
		records = append(records, chunk[len(chunk)-len(record):])
	}
	return records, nil
}

func textSize(row []batches.Cell) (size int) {
	for _, cell := range row {
		size += len(cell.Text)
	}
	return size
}

func placeKey(in catalog.Input, row, key []batches.Cell) []batches.Cell {
	for k, column := range in.Identity {
		row[column] = key[k]
	}
	return row
}

// appendFields writes NULL for a carried cell.
func appendFields(dst []byte, cells []batches.Cell) []byte {
	for _, cell := range cells {
		if cell.Kind == batches.Text {
			dst = append(dst, '"')
			for _, b := range cell.Text {
				if b == '"' || b == '\\' {
					dst = append(dst, b)
				}
				dst = append(dst, b)
			}
			dst = append(dst, '"')
		}
		dst = append(dst, ',')
	}
	return dst
}

// appendCarried writes one field: an array that says which of the cells are carried.
func appendCarried(dst []byte, cells []batches.Cell) []byte {
	dst = append(dst, `"{`...)
	for _, cell := range cells {
		dst = append(dst, boolean(cell.Kind == batches.Carried), ',')
	}
	return append(dst[:len(dst)-1], `}",`...)
}

func closeRecord(record []byte) []byte { return append(record[:len(record)-1], ')') }

func boolean(b bool) byte {
	if b {
		return 't'
	}
	return 'f'
}
