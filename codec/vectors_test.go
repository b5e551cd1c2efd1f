package codec

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite "+vectorsFile)

// vectorsFile is for readers in other languages. docs/packed-rows.md describes it.
const vectorsFile = "testdata/vectors.json"

// A vectorSet is a pattern with values of its own.
type vectorSet struct {
	About   string          `json:"about"`
	Pattern *Pattern        `json:"pattern"`
	Rows    []rowVector     `json:"rows"`
	Refused []refusedVector `json:"refused,omitempty"`
}

type rowVector struct {
	Key   []string  `json:"key"`
	Value string    `json:"value"` // in hexadecimal
	Cells []*string `json:"cells"`
}

type refusedVector struct {
	About string   `json:"about"`
	Key   []string `json:"key"`
	Value string   `json:"value"`
}

// vectorsOf packs rows. The cell \N is NULL.
func vectorsOf(t *testing.T, about, pattern string, rows ...[]string) *vectorSet {
	set := &vectorSet{About: about, Pattern: mustParse(t, pattern)}
	for _, texts := range rows {
		r, cells := make(Row, len(texts)), make([]*string, len(texts))
		for i, text := range texts {
			if text != `\N` {
				r[i], cells[i] = []byte(text), &text
			}
		}
		value := roundTrip(t, set.Pattern, reread(t, set.Pattern), r)
		set.Rows = append(set.Rows, rowVector{keyOf(set.Pattern, r), hex.EncodeToString(value), cells})
	}
	return set
}

// columnVectors is vectorsOf a table that has one column besides its key.
func columnVectors(t *testing.T, about, column string, cells ...string) *vectorSet {
	var rows [][]string
	for i, cell := range cells {
		rows = append(rows, []string{fmt.Sprint(i), cell})
	}
	return vectorsOf(t, about, `{"format": 1, "version": 1, "key": ["id"], "columns": [{"name": "id", "type": "integer"}, {"name": "x", `+column+`}]}`, rows...)
}

func (s *vectorSet) refusing(about, value string) *vectorSet {
	s.Refused = append(s.Refused, refusedVector{about, s.Rows[0].Key, value})
	return s
}

// refusingBits refuses a value of version 1 whose bits are written for the pattern's second column.
func (s *vectorSet) refusingBits(about string, write func(*bitWriter, *column)) *vectorSet {
	w := bitWriter{bytes: []byte{1}}
	write(&w, &s.Pattern.columns[1])
	return s.refusing(about, hex.EncodeToString(w.finish()))
}

func (s *vectorSet) refusingNumber(about string, digits int64, scale uint64) *vectorSet {
	return s.refusingBits(about, func(w *bitWriter, c *column) {
		c.code.write(w, wayNumber)
		w.write(scale, scaleBits)
		w.writeSized(zigzag(digits))
	})
}

func (s *vectorSet) refusingCharacter(about string, character uint64) *vectorSet {
	return s.refusingBits(about, func(w *bitWriter, c *column) {
		c.code.write(w, wayText)
		c.symbols.code.write(w, symbolCharacter)
		w.write(3, classBits)
		w.write(character, codePointWidths[3])
		c.symbols.code.write(w, symbolEnd)
	})
}

func textVectors(t *testing.T) []*vectorSet {
	// Weights that double give each value a code word of another width.
	var doubling, names []string
	for i := range 20 {
		doubling, names = append(doubling, fmt.Sprintf(`"v%d": %d`, i, 1<<i)), append(names, fmt.Sprintf("v%d", i))
	}
	return []*vectorSet{
		columnVectors(t, "no weights: raw bytes, uuids and numbers in a column of text", `"type": "text"`,
			`\N`, "", "plain ASCII, which is shorter raw", "\uFEFFa byte order mark is part of the cell", "007", "-7", strings.Repeat("long ", 60),
			"00000000-0000-0000-0000-000000000000", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11").
			refusingBits("more raw bytes than the value has", func(w *bitWriter, c *column) {
				c.code.write(w, wayRaw)
				w.writeSized(1 << 40)
			}),
		columnVectors(t, "symbols, and characters of each width",
			`"type": "text", "weights": {"text": 900, "end": 20, "character": 30}, "symbols": {"the ": 90, "t": 20, "Môn": 20, "～": 5, "🙂": 5}`,
			"", "the the t", "the x", "the Môn é", "the 長", "the 🚀", "～🙂", "the \u007f\u0080\u07ff\u0800\uffff\U00010000\U0010ffff"+strings.Repeat("the ", 4)).
			refusingCharacter("a surrogate", 0xD800).refusingCharacter("a character past U+10FFFF", 0x110000),
		columnVectors(t, "values of equal weight, which sort by UTF-8 and not by UTF-16 or as numbers",
			`"type": "text", "values": {"9": 4, "10": 4, "🙂": 4, "～": 4, "a": 4, "B": 4, "": 4, "__proto__": 4, "zero": 0}`,
			"9", "10", "🙂", "～", "a", "B", "", "__proto__", "zero"),
		columnVectors(t, "code words of many widths", `"type": "text", "values": {`+strings.Join(doubling, ", ")+`}`, append(names, `\N`)...),
	}
}

func numberVectors(t *testing.T) []*vectorSet {
	return []*vectorSet{
		columnVectors(t, "numbers, some of which no double holds", `"type": "numeric", "ranges": [
			{"from": "-1.00", "to": "1.50", "weight": 9}, {"from": "7", "to": "7", "weight": 9}, {"from": "9007199254740993", "to": "9007199254741003", "weight": 9}]`,
			"-1.00", "-0.50", "0.00", "1.50", "7", "9007199254740993", "9007199254741003", "0", "-12.5", "0.0000000000000000000000000000001",
			"999999999999999999", "-999999999999999999", "1000000000000000000", "NaN").
			refusingNumber("19 digits", maxDigits+1, 0).
			refusingBits("an offset past its range", func(w *bitWriter, c *column) {
				c.code.write(w, c.firstRange)
				w.write(251, c.ranges[0].width())
			}),
		columnVectors(t, "dates", `"type": "date", "ranges": [{"from": "0099-12-30", "to": "0100-01-02", "weight": 9}]`,
			"0099-12-30", "0100-01-02", "0001-01-01", "1969-12-31", "1970-01-01", "2024-02-29", "9999-12-31", "10000-01-01", "0044-03-15 BC", "infinity").
			refusingNumber("the year 10000", endSecond/secondsInDay, 0).refusingNumber("a date with a scale", 1, 1),
		columnVectors(t, "times", `"type": "time without time zone", "ranges": [{"from": "09:00:00.0", "to": "17:00:00.0", "weight": 9}]`,
			"09:30:00.5", "00:00:00", "24:00:00", "12:34:56.000007").
			refusingNumber("past 24:00:00", secondsInDay+1, 0).refusingNumber("before midnight", -1, 0),
		columnVectors(t, "timestamps, under a type name in other case and spacing",
			`"type": " Timestamp  WITHOUT time zone", "ranges": [{"from": "1969-12-31 23:59:00.00", "to": "1970-01-01 00:01:00.00", "weight": 9}]`,
			"1969-12-31 23:59:59.25", "1970-01-01 00:00:00.01", "0001-01-01 00:00:00", "1969-12-31 23:59:59.999999", "9999-12-31 23:59:59.999999", "-infinity").
			refusingNumber("a scale of 7", 1, 7).refusingNumber("before the year 1", firstSecond-1, 0),
		columnVectors(t, "timestamps with a zone",
			`"type": "timestamp with time zone", "ranges": [{"from": "2024-01-01 00:00:00+00", "to": "2024-12-31 23:59:59+00", "weight": 9}]`,
			"2024-01-06 09:30:00+00", "2024-01-06 09:30:00.25+00"),
	}
}

func rowVectors(t *testing.T) []*vectorSet {
	return []*vectorSet{
		vectorsOf(t, "the example in docs/packed-rows.md", `{"format": 1, "version": 3, "key": ["id"], "columns": [
			{"name": "id", "type": "bigint"},
			{"name": "active", "type": "boolean", "values": {"f": 10, "t": 90}},
			{"name": "joined", "type": "date", "weights": {"null": 20}, "ranges": [{"from": "2024-01-01", "to": "2024-12-31", "weight": 80}]},
			{"name": "name", "type": "text", "weights": {"text": 100, "end": 40}, "symbols": {"An": 30, "a": 60, "n": 50}},
			{"name": "handle", "type": "text", "same": {"name": 70}}]}`,
			[]string{"7", "t", "2024-01-06", "Anna", "Anna"}, []string{"8", "f", `\N`, `\N`, `\N`}).
			refusing("no bytes", "").refusing("another version", "0400af20").refusing("bits that run out", "0300af").
			refusing("padding that is not zero", "0300af21").refusing("a byte left over", "0300af2000"),
		vectorsOf(t, "a key of two columns out of order, two columns to repeat, and the greatest version",
			`{"format": 1, "version": 2147483647, "key": ["day", "who"], "columns": [
			{"name": "z", "type": "text"}, {"name": "who", "type": "text"}, {"name": "a", "type": "text"}, {"name": "day", "type": "date"},
			{"name": "copy", "type": "text", "same": {"z": 9, "a": 9}}]}`,
			[]string{"first", "ann", "second", "2024-01-06", "first"}, []string{"first", "", "second", "2024-01-06", "second"}),
		vectorsOf(t, "a repeat", `{"format": 1, "version": 1, "key": ["id"], "columns": [
			{"name": "id", "type": "integer"}, {"name": "a", "type": "text"}, {"name": "b", "type": "text", "same": {"a": 1}}]}`, []string{"1", "", ""}).
			refusingBits("a repeat of NULL", func(w *bitWriter, a *column) {
				a.code.write(w, wayNull)
				b := newPrefixCode([]int{1, 1, 1, 1, 1, 1})
				b.write(w, firstSame)
			}),
		vectorsOf(t, "no column outside the key", `{"format": 1, "version": 128, "key": ["id"], "columns": [{"name": "id", "type": "integer"}]}`, []string{"1"}),
	}
}

// waysOf names how each cell of a value is written. Numbers and ranges go with their column's kind.
func waysOf(p *Pattern, value []byte) (ways []string) {
	_, packed, _ := cutVersion(value)
	r, u := bitReader{bytes: packed}, unpacker{cells: make([]cell, len(p.columns)), spans: make([]span, len(p.columns))}
	for i := range p.columns {
		c, ahead := &p.columns[i], r
		if c.inKey {
			continue
		}
		switch way := c.code.read(&ahead); {
		case way >= c.firstValue:
			ways = append(ways, "value")
		case way >= c.firstRange:
			ways = append(ways, fmt.Sprint("range ", c.kind))
		case way == wayNumber:
			ways = append(ways, fmt.Sprint("number ", c.kind))
		default:
			ways = append(ways, fmt.Sprint(min(way, firstSame)))
		}
		u.read(&r, c, i)
	}
	return ways
}

func TestVectors(t *testing.T) {
	sets := append(append(rowVectors(t), textVectors(t)...), numberVectors(t)...)
	seen := map[string]bool{}
	for _, set := range sets {
		for _, row := range set.Rows {
			value, _ := hex.DecodeString(row.Value)
			for _, way := range waysOf(set.Pattern, value) {
				seen[way] = true
			}
		}
		for _, refused := range set.Refused {
			value, _ := hex.DecodeString(refused.Value)
			if _, err := set.Pattern.Decode(refused.Key, value); !errors.Is(err, ErrDamaged) && !errors.Is(err, ErrVersion) {
				t.Errorf("%s: %s gave %v, want it refused", set.About, refused.About, err)
			}
		}
	}
	wanted := []string{"value"}
	for _, way := range []int{wayNull, wayRaw, wayText, wayUUID, firstSame} {
		wanted = append(wanted, fmt.Sprint(way))
	}
	for _, k := range []kind{kindNumeric, kindDate, kindTime, kindTimestamp, kindTimestampTZ} {
		wanted = append(wanted, fmt.Sprint("number ", k), fmt.Sprint("range ", k))
	}
	for _, way := range wanted {
		if !seen[way] {
			t.Errorf("no vector has a cell that is written in the way %v", way)
		}
	}

	made, err := json.MarshalIndent(sets, "", " ")
	must(t, err)
	if made = append(made, '\n'); *update {
		must(t, os.WriteFile(vectorsFile, made, 0o644))
	}
	stored, err := os.ReadFile(vectorsFile)
	must(t, err)
	if !bytes.Equal(made, stored) {
		t.Errorf("%s differs from what is packed now. If the old values still read the same, run: go test ./codec -run Vectors -update", vectorsFile)
	}
}
