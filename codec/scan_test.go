package codec

import (
	"database/sql"
	"encoding/json"
	"math"
	"net/netip"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// scanner returns a function that scans the one row that a select list gives.
func (s source) scanner(selectList string) func(dest any) error {
	s.Helper()
	s.exec("DROP TABLE IF EXISTS t; CREATE TABLE t AS SELECT 7 AS id, " + selectList)
	p := train(s, s.pattern("t"), nil)
	value := roundTrip(s, p, p, s.rows("t")[0])
	return func(dest any) error { return p.Scan(dest, []string{"7"}, value) }
}

// wantScanned scans the SQL expression into a field that held stale.
func wantScanned[T any](s source, expression string, stale, want T) {
	s.Helper()
	got := struct{ V T }{stale}
	must(s, s.scanner(expression+" AS v")(&got))
	if diff := cmp.Diff(want, got.V, cmpopts.EquateComparable(netip.Addr{})); diff != "" {
		s.Errorf("%s into %T (-want +got):\n%s", expression, want, diff)
	}
}

func wantValue[T any](s source, expression string, want T) {
	s.Helper()
	var zero T
	wantScanned(s, expression, zero, want)
}

func wantRefused[T any](s source, expression, message string) {
	s.Helper()
	wantError(s, s.scanner(expression+" AS v")(new(struct{ V T })), message)
}

func TestScanTypes(t *testing.T) {
	s := newSource(t, "CREATE EXTENSION hstore; CREATE TYPE visit AS (place text, on_day date)")
	type label string
	type visit struct {
		Place string
		OnDay *time.Time
	}
	day := time.Date(2024, 2, 29, 0, 0, 0, 0, time.UTC)

	wantValue(s, "true", true)
	wantValue(s, "-128", int8(-128))
	wantValue(s, "18446744073709551615.00", uint64(math.MaxUint64))
	wantValue(s, "1.25", float32(1.25))
	wantValue(s, "'-Infinity'::float8", math.Inf(-1))
	wantValue(s, "1.50", "1.50")
	wantValue(s, "'é'", label("é"))
	wantValue(s, "date '2024-02-29'", day)
	wantValue(s, "timestamptz '2024-02-29 02:00:00.000012+02'", day.Add(12*time.Microsecond))
	wantValue(s, "timestamp '0044-03-15 12:00 BC'", time.Date(-43, 3, 15, 12, 0, 0, 0, time.UTC))
	wantValue(s, "date '12345-06-07'", time.Date(12345, 6, 7, 0, 0, 0, 0, time.UTC))
	wantValue(s, `bytea '\x00ff'`, []byte{0, 255})
	wantValue(s, `bytea '\x'`, []byte{})
	wantValue(s, "uuid '01000000-0000-0002-0300-0000000000ff'", [16]byte{0: 1, 7: 2, 8: 3, 15: 255})
	wantValue(s, "inet '10.0.0.1'", netip.MustParseAddr("10.0.0.1"))
	wantValue(s, "ARRAY[1, NULL]", []*int{new(1), nil})
	wantValue(s, "'{}'::text[]", []string{})
	wantValue(s, `'[2:3][1:1]={{"a,b"},{"NULL"}}'::text[]`, [][]string{{"a,b"}, {"NULL"}})
	wantValue(s, "ARRAY[ROW('a \"b\"', '2024-02-29')::visit, ROW('', NULL)::visit]", []visit{{`a "b"`, &day}, {}})
	wantValue(s, `jsonb '{"place": "x"}'`, visit{Place: "x"})
	wantValue(s, `json '[1,  2]'`, json.RawMessage("[1,2]"))
	wantValue[any](s, "ARRAY[true]", []any{true})
	wantValue(s, "5", sql.Null[int16]{V: 5, Valid: true})
	wantValue(s, "0.5::float8", sql.NullFloat64{Float64: 0.5, Valid: true})
	wantValue(s, "false", &sql.NullBool{Valid: true})
	wantValue(s, "date '2024-02-29'", sql.NullTime{Time: day, Valid: true})
	wantValue(s, "date 'infinity'", sql.NullString{String: "infinity", Valid: true})

	wantScanned(s, "NULL::int", new(1), nil)
	wantScanned(s, "NULL::int[]", []int{1}, nil)
	wantScanned(s, "NULL::text", sql.NullString{String: "x", Valid: true}, sql.NullString{})
	wantScanned(s, "hstore 'a=>1'", map[string]string{"b": "2"}, map[string]string{"a": "1"})
	earlier := new(1)
	if wantScanned(s, "2", earlier, new(2)); *earlier != 1 {
		t.Error("Scan wrote through the pointer that the field held")
	}

	wantRefused[int](s, "NULL::int", `"v" into field V of type int: the value is NULL. Use a pointer or sql.Null`)
	wantRefused[[]int](s, "ARRAY[1, NULL]", "element 2: the value is NULL")
	wantRefused[[]int](s, "ARRAY[[1]]", "more dimensions than the slice")
	wantRefused[int8](s, "128", "does not fit")
	wantRefused[uint](s, "-1", "does not fit")
	wantRefused[int](s, "1.5", "does not fit")
	wantRefused[float32](s, "1e300::float8", "does not fit")
	wantRefused[time.Time](s, "date 'infinity'", "not a finite time")
	wantRefused[time.Time](s, "time '12:00'", "cannot hold the type time without time zone")
	wantRefused[*bool](s, "NULL::int", "a bool cannot hold the type integer")
}

func TestScanMatchesFields(t *testing.T) {
	scan := newSource(t, "").scanner(`'a' AS first_name, 'b' AS last_name, 'c' AS city, 'd' AS note, 'e' AS "zip", 'f' AS "ZIP"`)
	type Address struct{ City, Note string }
	type model struct{ ID int }
	type person struct {
		model
		*Address
		FirstName string
		Family    string `db:"last_name" json:"city"`
		Remark    string `json:"note,omitempty"`
		ZIP       string
		LastName  string `db:"-"`
		Rank      int    `json:"rank"`
	}
	got := person{Rank: 3}
	must(t, scan(&got))
	want := person{model{7}, &Address{City: "c"}, "a", "b", "d", "f", "", 3}
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(person{})); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}

	wantError(t, scan(got), "Pass a pointer to a struct")
	wantError(t, scan(nil), "Pass a pointer to a struct")
	wantError(t, scan((*person)(nil)), "Pass a pointer to a struct")
	wantError(t, scan(new(struct{ Other int })), "no exported field matches")
	wantError(t, scan(new(struct{ Zip string })), `matches both "zip" and "ZIP"`)
	wantError(t, scan(new(struct{ City, CITY string })), `fields City and CITY both match "city"`)
	wantError(t, scan(new(struct {
		Town string `db:"town"`
	})), `tagged db:"town", and the pattern has no such column`)
}
