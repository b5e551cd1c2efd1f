package sql

import (
	"slices"
	"strings"
	"testing"
)

func TestSplitting(t *testing.T) {
	s := begin(t)
	for _, c := range []struct {
		function, text string
		want           []string
	}{
		{"tokens", "", nil},
		{"tokens", "a+b1", []string{"a", "+", "b1"}},
		{"tokens", `s."T ""x""".ü$`, []string{`s."T ""x""".ü$`}},
		{"tokens", "a -- it's\n /* , */\tb", []string{"a", " ", "b"}},
		{"tokens", "a/* x /* y */ 'z */b", []string{"a", " ", "b"}},
		{"tokens", "/* /* */a", []string{"/", "*", " ", "a"}},
		{"tokens", `'it''s -- \'x`, []string{`'it''s -- \'`, "x"}},
		{"tokens", `E'\'  'U&'\0041'`, []string{`E'\'  '`, `U&'\0041'`}},
		{"tokens", `date'1'`, []string{"date", "'1'"}},
		{"tokens", `$$a,  '$$||$q$$1$q$`, []string{`$$a,  '$$`, "|", "|", `$q$$1$q$`}},
		{"tokens", `$a$ $$  ü $b$ $a$,x`, []string{`$a$ $$  ü $b$ $a$`, ",", "x"}},
		{"tokens", `$$x$a$$`, []string{`$$x$a$$`}},

		{"phrases", "f(a, (b)) + c[1]", []string{"f", "(a, (b))", " ", "+", " ", "c", "[1]"}},
		{"phrases", `(')', ";")`, []string{`(')', ";")`}},

		{"list_items", " , ", nil},
		{"list_items", "a DESC ,b,", []string{"a DESC", "b"}},
		{"list_items", `f(a, b), ARRAY[1, 2], ',', "," /* , */`, []string{"f(a, b)", "ARRAY[1, 2]", "','", `","`}},
	} {
		if got := value[[]string](s, "SELECT pgrank."+c.function+"($1)", c.text); !slices.Equal(got, c.want) {
			t.Errorf("%s(%q) = %q, want %q", c.function, c.text, got, c.want)
		}
	}
}

func TestPhrasesRefuseWhatIsNotOneExpression(t *testing.T) {
	s := begin(t)
	for _, text := range []string{"(a", "a) + (b", "a[1", "'a", `"a`, `E'\'`, "e'a"} {
		s.expectRefusal(refusal{"42601", "without its partner", "Close each one"}, `SELECT pgrank.phrases($1)`, text)
	}
	s.expectRefusal(refusal{"42601", "semicolon", "one expression"}, `SELECT pgrank.phrases($1)`, "(a; b)")
}

func TestConformingMarksStringsThatHaveEscapes(t *testing.T) {
	s := begin(t)
	const query = `SELECT pgrank.conforming('{"settings": {"standard_conforming_strings": "off"}}', $1)`
	for text, want := range map[string]string{
		`a='it\'s'||'b'`:       `a= E'it\'s'||'b'`,
		`E'\t' /* '\t' */`:     `E'\t' /* '\t' */`,
		`$a$ $$ '\t' $a$ '\t'`: `$a$ $$ '\t' $a$  E'\t'`,
	} {
		if got := value[string](s, query, text); got != want {
			t.Errorf("%s became %s, want %s", text, got, want)
		}
	}
}

func TestNames(t *testing.T) {
	s := begin(t)
	for typed, want := range map[string]string{
		"Board": "board", ` "Board" `: "Board", `"a""b"`: `a"b`, "ünï": "ünï", " Two words ": "Two words", "A.b": "A.b", `""`: `""`,
	} {
		if got := value[string](s, `SELECT pgrank.parse_name($1)`, typed); got != want {
			t.Errorf("parse_name(%q) = %q, want %q", typed, got, want)
		}
	}

	long := strings.Repeat("é", 31)
	taken := []string{"n", "n_", long + "x"}
	for wanted, want := range map[string]string{"m": "m", "n": "n__", long + "x": long + "_"} {
		if got := value[string](s, `SELECT pgrank.unused_name($1, $2)`, wanted, taken); got != want {
			t.Errorf("unused_name(%q) = %q, want %q", wanted, got, want)
		}
	}
}
