package packing

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgrank/pgrank/batches"
	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/database"
)

// formulas compute a cache's generated columns, which the stream leaves out. They run on the source,
// since only that is sure to have their types and functions, and read no table.
type formulas struct {
	Generate string   // the query; empty if there are no such columns
	Inputs   []string // the columns that it takes
	held     []string
}

func loadFormulas(ctx context.Context, target *pgx.Conn, cache catalog.Consumer) (formulas, error) {
	var f formulas
	if len(cache.Generated) == 0 {
		return f, nil
	}
	if err := target.QueryRow(ctx, `SELECT pgrank.cache_queries(layout, NULL) FROM pgrank.consumers WHERE name = $1`, cache.Name).Scan(&f); err != nil {
		return f, fmt.Errorf("make the queries of %s: %w", cache, err)
	}
	f.held = cache.Columns
	return f, nil
}

// compute appends the generated cells to each row.
func (f formulas) compute(ctx context.Context, source *pgx.Conn, rows [][]batches.Cell) error {
	objects := make([]map[string]string, len(rows))
	for i, cells := range rows {
		objects[i] = make(map[string]string, len(f.Inputs))
		for _, name := range f.Inputs {
			if cell := cells[slices.Index(f.held, name)]; cell.Kind == batches.Text {
				objects[i][name] = string(cell.Text)
			}
		}
	}
	argument, err := json.Marshal(objects)
	if err != nil {
		return err
	}
	result := source.PgConn().ExecParams(ctx, f.Generate, [][]byte{argument}, nil, nil, nil).Read()
	if refusal, ok := errors.AsType[*pgconn.PgError](result.Err); ok && database.Refused(refusal) {
		refusal.Hint = "If a function of yours does not qualify its names, run ALTER FUNCTION ... SET search_path. Or leave the column out."
	}
	if result.Err != nil {
		return fmt.Errorf("compute the generated columns: %w", result.Err)
	}
	for i, texts := range result.Rows {
		for _, text := range texts {
			rows[i] = append(rows[i], cellOf(text))
		}
	}
	return nil
}
