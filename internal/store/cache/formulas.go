package cache

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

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
	Schemas  []string // those of users' functions and types in it

	held       []string
	searchPath string // in which those functions look names up; empty until it is first needed
	dateOrder  string // in which they read a date, such as DMY
}

func loadFormulas(ctx context.Context, target *pgx.Conn, cache catalog.Consumer) (formulas, error) {
	var f formulas
	if len(cache.Inputs[0].Generated) == 0 {
		return f, nil
	}
	if err := target.QueryRow(ctx, `SELECT pgrank.cache_queries(layout, NULL) FROM pgrank.consumers WHERE name = $1`, cache.Name).Scan(&f); err != nil {
		return f, fmt.Errorf("make the queries of %s: %w", cache, err)
	}
	f.held = cache.Inputs[0].Columns
	return f, nil
}

// compute appends the generated cells to each row.
func (f *formulas) compute(ctx context.Context, source *pgx.Conn, rows [][]batches.Cell) error {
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
	generated, err := f.run(ctx, source, argument)
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && database.Refused(refusal) {
		refusal.Hint = "If a function of yours needs another search_path than this role has, run ALTER FUNCTION ... SET search_path. Or leave the column out."
	}
	if err != nil {
		return fmt.Errorf("compute the generated columns: %w", err)
	}
	for i, texts := range generated {
		for _, text := range texts {
			rows[i] = append(rows[i], cellOf(text))
		}
	}
	return nil
}

// run returns the rows of the query, in which users' functions find names and read dates as they do in the user's own session.
func (f *formulas) run(ctx context.Context, source *pgx.Conn, argument []byte) ([][][]byte, error) {
	var batch pgconn.Batch // one transaction
	if len(f.Schemas) > 0 {
		if err := f.readSession(ctx, source); err != nil {
			return nil, err
		}
		batch.ExecParams(`SELECT pg_catalog.set_config('search_path', $1, true), pg_catalog.set_config('datestyle', $2, true)`,
			[][]byte{[]byte(f.searchPath), []byte(f.dateOrder)}, nil, nil, nil)
	}
	batch.ExecParams(f.Generate, [][]byte{argument}, nil, nil, nil)
	results, err := source.PgConn().ExecBatch(ctx, &batch).ReadAll()
	if err != nil {
		return nil, err
	}
	return results[len(results)-1].Rows, nil
}

func (f *formulas) readSession(ctx context.Context, source *pgx.Conn) error {
	if f.searchPath != "" {
		return nil
	}
	session, err := database.UserSession(ctx, source)
	if err != nil {
		return err
	}
	for _, schema := range slices.Concat(session.Schemas, f.Schemas) {
		f.searchPath += pgx.Identifier{schema}.Sanitize() + ", "
	}
	f.searchPath += "pg_temp"
	_, f.dateOrder, _ = strings.Cut(session.Settings["datestyle"], ", ")
	return nil
}
