package codec

import (
	"encoding/json"
	"errors"
	"testing"
	"time"
)

const mixedJSON = `{"format": 1, "version": 1,
	"types": {
		"pair": {"kind": "composite", "fields": [{"name": "at", "type": "timestamp with time zone"}, {"name": "tags", "type": "hstore"}]},
		"pair[]": {"kind": "array", "element": "pair"},
		"hstore": {"kind": "hstore"}},
	"columns": [
		{"name": "amount", "type": "numeric", "ranges": [{"from": "-1.00", "to": "9.99", "weight": 3}]},
		{"name": "at", "type": "timestamp with time zone"},
		{"name": "note", "type": "text", "same": {"amount": 2}, "values": {"": 2}, "symbols": {"a": 9, "ab": 4, "長": 2}},
		{"name": "pairs", "type": "pair[]"},
		{"name": "doc", "type": "jsonb"}]}`

type mixed struct {
	Amount *float64
	At     *time.Time
	Note   *string
	Pairs  []*struct {
		At   *time.Time
		Tags map[string]*string
	}
	Doc json.RawMessage
}

var mixedRows = []Row{
	row("1.50", "2024-01-02 03:04:05.6+00", "ab長é", `{"(\"2020-01-01 00:00:00+00\",\"\"\"k\"\"=>NULL\")",NULL}`, `{"a": 1}`),
	row("-12345", null, "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", `[0:0][1:1]={{"(,)"}}`, "null"),
}

// readEveryWay fails if bytes give an error of the wrong sort, a row that does not pack, or bad JSON.
func readEveryWay(t *testing.T, p *Pattern, value []byte) {
	key := p.Key()
	r, err := p.Decode(key, value)
	if err != nil {
		if !errors.Is(err, ErrDamaged) && !errors.Is(err, ErrVersion) {
			t.Fatal(err)
		}
		return
	}
	roundTrip(t, p, p, r)
	// encoding/json refuses to read what is nested ten thousand deep.
	if object, err := p.AppendJSON(nil, key, value); err == nil && len(object) < 10_000 && !json.Valid(object) {
		t.Fatalf("%q gave %s", r, object)
	}
	_ = p.Scan(new(mixed), key, value) // text of the wrong type is an error, and only a panic is wrong
}

func FuzzDecode(f *testing.F) {
	p := mustParse(f, mixedJSON)
	for _, r := range mixedRows {
		f.Add(roundTrip(f, p, p, r))
	}
	f.Fuzz(func(t *testing.T, value []byte) { readEveryWay(t, p, value) })
}

func FuzzRoundTrip(f *testing.F) {
	p := mustParse(f, mixedJSON)
	for _, r := range mixedRows {
		f.Add(r[0], r[1], r[2], r[3], r[4])
	}
	f.Fuzz(func(t *testing.T, amount, at, note, pairs, doc []byte) {
		readEveryWay(t, p, roundTrip(t, p, p, Row{amount, at, note, pairs, doc}))
	})
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(playersJSON), []byte(packedAnna))
	p := mustParse(f, mixedJSON)
	f.Add([]byte(mixedJSON), roundTrip(f, p, p, mixedRows[0]))
	f.Fuzz(func(t *testing.T, text, value []byte) {
		if p, err := Parse(text); err == nil {
			must(t, reread(t, p).Check(p))
			readEveryWay(t, p, value)
		}
	})
}
