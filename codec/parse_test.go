package codec

import (
	_ "embed"
	"encoding/binary"
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"
)

//go:embed testdata/players.json
var playersJSON string

// The example in docs/packed-rows.md. Values in users' caches depend on these bytes.
var (
	anna       = row("7", "t", "2024-01-06", "Anna", "Anna")
	packedAnna = "\x03\x00\xaf\x20"
)

func TestPatternAsPeopleSaveIt(t *testing.T) {
	wide, err := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\ufeff"+playersJSON)))
	must(t, err)
	for name, text := range map[string]string{
		"as printed": playersJSON,
		"BOM":        "\ufeff" + playersJSON,
		"UTF-16":     string(wide),
		"CRLF":       strings.ReplaceAll(playersJSON, "\n", "\r\n"),
		"case":       strings.NewReplacer(`"type"`, `"Type"`, `"columns"`, `"COLUMNS"`, `"date"`, `"DATE"`).Replace(playersJSON),
		"spaces":     strings.NewReplacer(`"date"`, `" date "`, `"2024-01-01"`, `"2024-01-01 "`, ",", "\t, ").Replace(playersJSON),
		"order":      strings.Replace(playersJSON, `"An": 30, "a": 60`, `"a": 60, "An": 30`, 1),
	} {
		p := mustParse(t, text)
		must(t, p.Check(mustParse(t, playersJSON)))
		if value := roundTrip(t, p, p, anna); string(value) != packedAnna {
			t.Errorf("%s: got % x, want % x", name, value, packedAnna)
		}
	}
}

func TestPatternRefusals(t *testing.T) {
	many := func(count int, entry string) string {
		var text strings.Builder
		for i := range count {
			text.WriteString(strings.ReplaceAll(entry, "#", fmt.Sprint(i)) + ",")
		}
		return text.String()
	}
	// Each of these replaces the first place in the example that has its old text.
	for _, c := range []struct{ old, text, want string }{
		{playersJSON, "", "line 1: unexpected end of JSON input"},
		{playersJSON, "[]", "the pattern is not an object"},
		{playersJSON, `{"format": 1}`, `there are no "columns"`},
		{"]\n}", "]\n}}", "line 14: invalid character '}' after top-level value"},
		{"90}", "90,}", "line 7: invalid character '}'"},
		{"An", "\xe9", "Save it as UTF-8"},
		{"{", "{" + strings.Repeat(" ", maxPatternBytes), "larger than 8 MiB"},
		{`"format": 1,`, "", `Write "format": 1`},
		{`"format": 1,`, `"format": 2, "novelty": 1,`, "Upgrade pgrank"},
		{`"version": 3`, `"version": -3`, `"version" is -3`},
		{`"version": 3`, `"version": "3"`, `line 3: "version" is not a whole number`},
		{`"version": 3`, `"version": 3, "Version": 4`, `the pattern has "version" twice`},
		{`["id"]`, `"id"`, `line 4: "key" is not a list`},
		{`["id"]`, `["ID"]`, `"key" has "ID"`},
		{`["id"]`, `["id", "id"]`, `"key" has "id"`},
		{`"values"`, `"value"`, `line 7: "value" means nothing here. Use one of: name, type, weights,`},
		{`"f": 10`, `"t": 10`, `line 7: "values" has "t" twice`},
		{`"f": 10`, `"f": 0.5`, `"f" is not a whole number`},
		{`"f": 10`, `"f": -1`, `column "active": a weight is -1`},
		{`"a": 60`, `"a": 1000001`, `column "name": a weight is 1000001`},
		{`"bigint"`, `null`, `"type" is not a string`},
		{`"handle"`, `"active"`, `column 5 has the "name" "active"`},
		{`"2024-12-31"`, `"31/12/2024"`, `Write both as PostgreSQL prints them, such as "2024-10-04"`},
		{`"2024-12-31"`, `"2023-12-31"`, "put the lesser first"},
		{`"An"`, `""`, "from 1 to 64 bytes"},
		{`{"name": 70}`, `{"id": 70}`, `"same" has "id"`},
		{`{"name": 70}`, `{"handle": 70}`, `"same" has "handle"`},
		{`"key"`, `"types": {"text": {"kind": "list"}}, "key"`, `has the "kind" "list"`},
		{`"key"`, `"types": {"text": {"kind": "array"}}, "key"`, `lacks its "element"`},
		{`"key"`, `"types": {"text": {"kind": "array", "element": "text"}}, "key"`, "is within itself"},
		{`"key"`, `"types": {"text": {"kind": "array", "delimiter": "||"}}, "key"`, "one ASCII character"},
		{`"key"`, `"types": {"a": {}, "A": {}}, "key"`, `defines "a" twice`},
		{`{"name": "id"`, many(maxColumns, `{"name": "#", "type": "text"}`) + `{"name": "id"`, `"columns" has more than 1600 items`},
		{`"f"`, many(maxValues, `"#": 1`) + `"f"`, `"values" has more than 65536 entries`},
		{`"An"`, many(maxSymbols, `"#": 1`) + `"An"`, "Keep at most 4096"},
		{`{"from"`, many(maxRanges, `{}`) + `{"from"`, "Keep at most 256"},
	} {
		_, err := Parse([]byte(strings.Replace(playersJSON, c.old, c.text, 1)))
		wantError(t, err, c.want)
	}
}
