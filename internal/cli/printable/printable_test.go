package printable

import (
	"encoding/json"
	"io"
	"strings"
	"testing"
)

func TestEscaping(t *testing.T) {
	const harmless = "Zo\u00eb \u65e5\u672c \u05e9\u05dc\u05d5\u05dd \U0001f469\u200d\U0001f4bb \ufffd \\d \"a\""
	for _, c := range []struct{ given, line, text string }{
		{harmless, harmless, harmless},
		{"a\n\tb", `a\n\tb`, "a\n\tb"},
		{"\x1b[2J\a\r\x00\x7f", `\x1b[2J\a\r\x00\x7f`, `\x1b[2J\a\r\x00\x7f`},
		{"\u009b\u0085\u2028\u2029", `\u009b\u0085\u2028\u2029`, `\u009b\u0085\u2028\u2029`},
		{"\u202e\u2066\u200f", `\u202e\u2066\u200f`, `\u202e\u2066\u200f`},
		{"\x9b\xff\xe2\x80", `\x9b\xff\xe2\x80`, `\x9b\xff\xe2\x80`},
	} {
		if got := Line(c.given); got != c.line {
			t.Errorf("Line(%q) = %q, want %q", c.given, got, c.line)
		}
		var text strings.Builder
		if n, err := io.WriteString(Text(&text), c.given); err != nil || n != len(c.given) || text.String() != c.text {
			t.Errorf("Text made %q of %q, and returned %d, %v; want %q", &text, c.given, n, err, c.text)
		}
	}
}

func TestJSONKeepsItsValues(t *testing.T) {
	var every strings.Builder
	for r := range rune(0x2100) {
		every.WriteString(`\` + string(r))
	}
	var document strings.Builder
	encoder := json.NewEncoder(JSON(&document))
	encoder.SetIndent("", "\t")
	if err := encoder.Encode([]string{every.String()}); err != nil {
		t.Fatal(err)
	}
	var got []string
	if err := json.Unmarshal([]byte(document.String()), &got); err != nil || got[0] != every.String() {
		t.Errorf("the value did not come back: %v", err)
	}
	if strings.ContainsAny(document.String(), "\x1b\x7f\u009b\u202e") {
		t.Error("the document has a control character")
	}
}
