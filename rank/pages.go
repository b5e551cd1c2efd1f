package rank

import (
	"context"
	"strconv"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgrank/pgrank/batches"
)

// SourceRows starts reading the index's columns from a table on the source, as text. If ordered,
// they come in the order of their identity.
func (i Index) SourceRows(ctx context.Context, source, target *pgx.Conn, table string, ordered bool) (*pgconn.ResultReader, error) {
	var query string
	err := target.QueryRow(ctx, `SELECT pgrank.source_query(i, $2, $3) FROM pgrank.indexes i WHERE i.name = $1`,
		i.Name, table, ordered).Scan(&query)
	if err != nil {
		return nil, err
	}
	return source.PgConn().ExecParams(ctx, query, nil, nil, nil, nil), nil
}

// StoredRows starts reading what the side tables hold, in the same form and order: at most limit
// rows, from after one identity and through another. A nil leaves that end open.
func (i Index) StoredRows(ctx context.Context, target *pgx.Conn, after, through []batches.Cell, limit int) *pgconn.ResultReader {
	arguments := [][]byte{identityRecord(after), identityRecord(through), []byte(strconv.Itoa(limit))}
	return target.PgConn().ExecParams(ctx, "SELECT * FROM "+i.object("_page")+"($1, $2, $3)", arguments, nil, nil, nil)
}
