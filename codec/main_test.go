package codec

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"go.uber.org/goleak"

	"github.com/pgrank/pgrank/internal/database"
	"github.com/pgrank/pgrank/internal/throwaway/pgtemp"
	_ "github.com/pgrank/pgrank/internal/throwaway/pgtemp/pgdocker"
)

// The server starts on first use, so that fuzzing goes without one.
var (
	server      *pgtemp.Server
	startServer = sync.OnceValue(func() (err error) {
		server, err = pgtemp.Start(context.Background(), "fsync=off")
		return err
	})
)

func TestMain(m *testing.M) {
	m.Run()
	if server != nil {
		if err := errors.Join(server.Close(), goleak.Find()); err != nil {
			log.Fatal(err)
		}
	}
}

// failer is what *testing.T and *rapid.T share.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func must(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func wantError(t failer, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Fatalf("got error %v, want one with %q", err, part)
	}
}

func mustParse(t failer, text string) *Pattern {
	t.Helper()
	p, err := Parse([]byte(text))
	must(t, err)
	return p
}

// tableOf has a column of each type, and no key.
func tableOf(t failer, types ...string) *Pattern {
	t.Helper()
	d := document{Format: format}
	for i, name := range types {
		d.Columns = append(d.Columns, columnSpec{Name: fmt.Sprint("c", i), Type: name})
	}
	p, err := compile(d)
	must(t, err)
	return p
}

// reread returns the pattern that a reader in another process would have.
func reread(t failer, p *Pattern) *Pattern {
	t.Helper()
	text, err := json.Marshal(p)
	must(t, err)
	return mustParse(t, string(text))
}

func train(t failer, p *Pattern, sample []Row) *Pattern {
	t.Helper()
	trained, err := p.Train(p.Version()+1, sample)
	must(t, err)
	return trained
}

// null is NULL in a call of row.
const null = "\x00NULL"

func row(cells ...string) Row {
	r := make(Row, len(cells))
	for i, c := range cells {
		if c != null {
			r[i] = []byte(c)
		}
	}
	return r
}

func keyOf(p *Pattern, r Row) (key []string) {
	for _, i := range p.key {
		key = append(key, string(r[i]))
	}
	return key
}

// roundTrip packs a row, and fails unless the reader gets it back.
func roundTrip(t failer, writer, reader *Pattern, r Row) []byte {
	t.Helper()
	value, err := writer.Append(nil, r)
	must(t, err)
	got, err := reader.Decode(keyOf(writer, r), value)
	must(t, err)
	if !slices.EqualFunc(got, r, func(a, b []byte) bool { return (a == nil) == (b == nil) && bytes.Equal(a, b) }) {
		t.Fatalf("packed %q, and got back %q", r, got)
	}
	return value
}

// A source is a fresh database, with the settings that the daemon pins.
type source struct {
	*testing.T
	conn *pgx.Conn
}

func newSource(t *testing.T, setup string) source {
	t.Helper()
	must(t, startServer())
	url, err := server.CreateDatabase(t.Context(), "")
	must(t, err)
	address, err := database.Parse("source", url)
	must(t, err)
	conn, err := address.Connect(t.Context())
	must(t, err)
	t.Cleanup(func() { database.Close(conn) })
	s := source{t, conn}
	s.exec(setup)
	return s
}

func (s source) exec(sql string) {
	s.Helper()
	_, err := s.conn.Exec(s.Context(), "SET search_path = public;"+sql+"; RESET search_path")
	must(s, err)
}

func (s source) describe(table string, key, columns []string) (*Pattern, error) {
	s.Helper()
	var oid uint32
	must(s, s.conn.QueryRow(s.Context(), "SELECT $1::text::regclass::oid", "public."+table).Scan(&oid))
	var text []byte
	must(s, s.conn.QueryRow(s.Context(), DescribeSQL, oid, key, columns).Scan(&text))
	return Parse(text)
}

// pattern describes all of a table whose key is id.
func (s source) pattern(table string) *Pattern {
	s.Helper()
	p, err := s.describe(table, []string{"id"}, nil)
	must(s, err)
	return p
}

func (s source) rows(table string) (rows []Row) {
	s.Helper()
	result := s.conn.PgConn().ExecParams(s.Context(), "SELECT * FROM public."+table+" ORDER BY id", nil, nil, nil, nil).Read()
	must(s, result.Err)
	for _, r := range result.Rows {
		rows = append(rows, r)
	}
	return rows
}
