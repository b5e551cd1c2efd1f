package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/pgrank/pgrank/internal/board"
	"github.com/pgrank/pgrank/internal/catalog"
	"github.com/pgrank/pgrank/internal/database"
)

const (
	pageRows       = 25
	neighbours     = 5 // on each side of an entry that was looked up
	mostPartitions = 200
)

var boardPage = parsePage("board.html")

// A boardQuery is the parameters of a board's URL. There is a partition and a key for each of their columns.
type boardQuery struct {
	partition, key []string
	from           int64
}

func parseBoardQuery(parameters url.Values) (boardQuery, error) {
	q := boardQuery{partition: parameters["partition"], key: parameters["key"], from: 1}
	if typed := strings.TrimSpace(parameters.Get("from")); typed != "" {
		from, err := strconv.ParseInt(strings.ReplaceAll(typed, ",", ""), 10, 64)
		if err != nil || from < 1 {
			return q, &board.InputError{Cause: fmt.Sprintf("%q is not the number of a row", typed), Fix: "The first row is 1"}
		}
		q.from = from
	}
	return q, nil
}

func (s *site) serveBoard(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("name")
	view := boardView{frame: frame{Title: name, Root: "../"}}
	if !s.Browse {
		view.Problem = "This daemon does not show the boards.\nStart it with --browse to see them."
		render(w, s.Log, http.StatusNotFound, boardPage, view)
		return
	}

	q, wrongQuery := parseBoardQuery(r.URL.Query())
	err := s.reader.with(r.Context(), func(ctx context.Context, target *pgx.Conn) error {
		return board.Read(ctx, target, name, boardLimits, func(b board.Board) error {
			if view = newBoardView(b.Index, q); wrongQuery != nil {
				return wrongQuery
			}
			return view.read(ctx, b)
		})
	})
	code := http.StatusOK
	if err != nil {
		code, view.Problem = explain(err, view.Index)
	}
	render(w, s.Log, code, boardPage, view)
}

// read fills in what the URL asks for: an entry and its neighbours, the list of partitions, or a page.
func (v *boardView) read(ctx context.Context, b board.Board) error {
	switch {
	case len(v.query.key) > 0:
		entry, err := b.Find(ctx, v.query.key)
		if err != nil {
			return err
		}
		page, err := b.Around(ctx, entry, neighbours)
		if err == nil {
			v.show(page, entry.RowNumber)
		}
		return err
	case len(v.query.partition) == 0 && len(b.Partition) > 0:
		partitions, err := b.Partitions(ctx, mostPartitions+1)
		if err == nil {
			v.list(partitions)
		}
		return err
	}
	page, err := b.Page(ctx, v.query.partition, v.query.from, pageRows)
	if err == nil {
		v.show(page, 0)
	}
	return err
}

// explain quotes a server only about what the visitor typed. Its other messages can hold a value that is not on the board.
func explain(err error, index board.Index) (code int, problem string) {
	_, unknown := errors.AsType[*board.NotFoundError](err)
	_, absent := errors.AsType[*board.NoEntryError](err)
	_, wrong := errors.AsType[*board.InputError](err)
	switch state := database.SQLState(err); {
	case unknown, absent:
		return http.StatusNotFound, sentence(err)
	case wrong:
		return http.StatusBadRequest, sentence(err)
	case index.State == catalog.Failed:
		problem = "This index has failed.\n\"replicator status\" says why."
	case index.State == catalog.Pending, index.State == catalog.Building:
		problem = "This index is not built yet.\nIts rows will appear here when it is."
	case errors.Is(err, errBusy):
		problem = "Too many pages are being read at once.\nThis one will try again."
	case state == database.QueryCanceled, errors.Is(err, context.DeadlineExceeded):
		problem = "The target took too long to answer.\nThis page will try again."
	case state == "":
		problem = "The target does not answer.\nThis page will try again."
	default:
		problem = fmt.Sprintf("The target refused the query, with SQLSTATE %s.\n\"replicator top\" prints its message.", state)
	}
	return http.StatusServiceUnavailable, problem
}

func sentence(err error) string {
	text := err.Error() + "."
	if 'a' <= text[0] && text[0] <= 'z' {
		return strings.ToUpper(text[:1]) + text[1:]
	}
	return text
}
